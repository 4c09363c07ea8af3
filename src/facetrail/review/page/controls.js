// Binds the commands to keys and buttons, and decides who has the keys.
//
// They are the editor's, except in a dialog, in a field that is being typed in, and on a control reached with Tab.

import { SECTIONS } from "./commands.js";
import { byId, element } from "./dom.js";
import { arrival, isOnItsWay, pause } from "./player.js";
import { cancelGesture, isDragging } from "./pointer.js";
import { saveNudges } from "./points.js";
import { session, update, watch } from "./session.js";
import { commandLine } from "./turns.js";

const commands = Object.assign({}, ...Object.values(SECTIONS));
const byKey = new Map(Object.values(commands).flatMap((command) => (command.keys ?? []).map((key) => [key, command])));
const buttons = [...document.querySelectorAll("[data-command]")];
const KEY_NAMES = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  " ": "Space",
  Escape: "Esc",
  Delete: "Del",
};

let tabbing = false;

function nameOfKey({ key, code, ctrlKey, metaKey, shiftKey }) {
  const isLetter = key.toLowerCase() !== key.toUpperCase() && key.length === 1;
  const latin = isLetter && !/[a-z]/i.test(key) ? code.replace("Key", "") : key; // on other scripts, go by position
  const name = KEY_NAMES[key] ?? (isLetter ? latin.toUpperCase() : key);
  const shifted = shiftKey && (isLetter || key.length > 1); // for "?" or "+", Shift is part of the sign
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${name}`;
}

/** An edit stops playback, waits for a frame that was asked for, and keeps its turn until its effect is on screen. */
function run(command, event) {
  return commandLine.join(async () => {
    if (!command.nudges) saveNudges();
    if (command.edits) pause();
    if (command.edits && isOnItsWay() && (command.mustBeSeen || !(await arrival()))) return;
    if (command.when && !command.when()) return;
    const done = command.run(event);
    if (command.edits) await done;
  });
}

/** Take the keys back, which enters what was typed. Returns false if that was no proper value. */
function leaveControl() {
  const control = document.activeElement;
  const valid = control.validity?.valid ?? true;
  control.blur();
  return valid;
}

function controlTakes({ target, key }) {
  if (target.matches("input")) return true;
  return tabbing && (target.matches("select") || (target.matches("button") && ["Enter", " "].includes(key)));
}

addEventListener("keydown", (event) => {
  if (byId("dialog").open) return;
  tabbing ||= event.key === "Tab";
  if (controlTakes(event)) {
    if (event.key === "Escape" && event.target.matches("input")) event.target.value = event.target.defaultValue;
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("input"))) leaveControl();
    return;
  }
  const command = byKey.get(nameOfKey(event));
  if (!command || event.altKey) return;
  event.preventDefault();
  if (event.target.matches("select")) leaveControl();
  if (command === commands.peek) command.run();
  else if (isDragging()) command === commands.none && cancelGesture();
  else if (!event.repeat || (command.repeats && !commandLine.length)) run(command, event);
});

for (const ending of ["keyup", "blur"]) addEventListener(ending, () => session.peeking && update({ peeking: false }));

function pressed({ target }) {
  tabbing = false;
  if (!target.closest("dialog, input, select, [data-command]")) leaveControl();
}

addEventListener("pointerdown", pressed, { capture: true });
addEventListener("change", ({ target }) => tabbing || target.closest("dialog") || target.blur());

for (const button of buttons) {
  const command = commands[button.dataset.command];
  const key = command.keys?.[0];
  button.title = key ? `${command.text} (${key})` : command.text;
  if (key && !button.ariaLabel && !key.startsWith("Ctrl")) button.append(element("kbd", {}, key));
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", (event) => {
    const doubled = event.detail > 1 && command.edits && !command.retraces;
    if ((tabbing || leaveControl()) && !doubled) run(command, event);
  });
}

// Not `disabled`: a click must still take its turn, by when the command may have become possible.
watch(Object.keys(session), () => {
  for (const button of buttons) {
    const { when, on } = commands[button.dataset.command];
    button.ariaDisabled = Boolean(when && !when());
    if (on) button.ariaPressed = Boolean(on());
  }
});

watch(["overview"], () => {
  const button = (name) => buttons.find(({ dataset }) => dataset.command === name);
  for (const name of ["undo", "redo"])
    button(name).title = `${commands[name].text} ${session.overview[name] ?? ""} (${commands[name].keys[0]})`;
  button("refit").classList.toggle("primary", session.overview.refitDue);
});
