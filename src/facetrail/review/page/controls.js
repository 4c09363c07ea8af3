// Binds the commands to keys and buttons.

import { SECTIONS } from "./commands.js";
import { byId, element } from "./dom.js";
import { cancelGesture, isDragging } from "./pointer.js";
import { saveNudges } from "./points.js";
import { session, update, watch } from "./session.js";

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
const NUDGES = [commands.up, commands.left, commands.down, commands.right];

function nameOfKey({ key, code, ctrlKey, metaKey, shiftKey }) {
  const isLetter = key.toLowerCase() !== key.toUpperCase() && key.length === 1;
  const latin = isLetter && !/[a-z]/i.test(key) ? code.replace("Key", "") : key; // on other scripts, go by position
  const name = KEY_NAMES[key] ?? (isLetter ? latin.toUpperCase() : key);
  const shifted = shiftKey && (isLetter || key.length > 1); // for "?" or "+", Shift is part of the sign
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${name}`;
}

function run(command, event) {
  if (!NUDGES.includes(command)) saveNudges();
  if (!command.when || command.when()) command.run(event);
}

addEventListener("keydown", (event) => {
  const command = byKey.get(nameOfKey(event));
  if (!command || event.altKey || byId("dialog").open || event.target.matches("input, select")) return;
  if (event.target.matches("button") && ["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  if (isDragging() && command === commands.none) cancelGesture();
  else if ((!isDragging() || command === commands.peek) && (!event.repeat || command.repeats)) run(command, event);
});

for (const ending of ["keyup", "blur"]) addEventListener(ending, () => session.peeking && update({ peeking: false }));

// After a click or a choice, the keys belong to the editor again.
addEventListener("change", ({ target }) => target.closest("dialog") || target.blur());

for (const button of buttons) {
  const command = commands[button.dataset.command];
  const key = command.keys?.[0];
  button.title = key ? `${command.text} (${key})` : command.text;
  if (key && !button.ariaLabel && !key.startsWith("Ctrl")) button.append(element("kbd", {}, key));
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", (event) => run(command, event));
}

watch(Object.keys(session), () => {
  for (const button of buttons) {
    const { when, on } = commands[button.dataset.command];
    button.disabled = Boolean(when && !when());
    if (on) button.ariaPressed = Boolean(on());
  }
});

watch(["overview"], () => {
  const button = (name) => buttons.find(({ dataset }) => dataset.command === name);
  for (const name of ["undo", "redo"])
    button(name).title = `${commands[name].text} ${session.overview[name] ?? ""} (${commands[name].keys[0]})`;
  button("refit").classList.toggle("primary", session.overview.refitDue);
});
