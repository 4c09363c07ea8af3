// The help panel.

import { ask } from "./dialog.js";
import { element } from "./dom.js";

const POINTER = [
  ["Move and pin a point", "drag it"],
  ["Move a group", "drag its line"],
  ["Move the whole face", "drag its name", "Alt+drag"],
  ["Size and turn the face", "drag the ring"],
  ["Select several points", "Shift+drag", "Shift+click"],
  ["Pan; zoom", "drag", "wheel"],
  ["Timeline: scrub; zoom", "drag", "wheel"],
  ["Timeline: mark a range", "Shift+drag"],
];

function section(title, rows) {
  const row = ([text, ...keys]) =>
    element("div", {}, element("span", {}, text), element("span", {}, ...keys.map((key) => element("kbd", {}, key))));
  return element("section", {}, element("h2", {}, title), ...rows.map(row));
}

export function showHelp(sections) {
  const keyed = (commands) =>
    Object.values(commands)
      .filter(({ keys }) => keys)
      .map(({ text, keys }) => [text, ...keys]);
  const parts = Object.entries(sections).map(([title, commands]) => section(title, keyed(commands)));
  return ask({
    title: "Keys",
    text: "Work down the queue: put the points right, press Enter, and refit now and then. Yellow squares are pinned points, which never move.",
    content: [element("div", { className: "help" }, ...parts, section("Pointer", POINTER))],
    confirm: "Close",
    cancel: null,
  });
}
