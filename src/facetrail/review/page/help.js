// The help panel.

import { ask } from "./dialog.js";
import { element } from "./dom.js";
import { LANE_MARKS } from "./lanes.js";

const INTRODUCTION =
  "Press N for the next frame of the queue, drag the points right, and press Enter to accept the face. After a few " +
  "frames, press R: the refit carries your corrections to the other frames. Every edit is saved at once.";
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
const PICTURE_MARKS = {
  tracked: "A tracked point",
  shaky: "A doubtful point",
  covered: "Hidden, as the model sees it; its place is a guess",
  crossed: "Hidden, as you marked it",
  pinned: "Pinned by you; it never moves",
  boxed: "Only the head was followed",
};

const row = (text, ...signs) => element("div", {}, element("span", {}, text), element("span", {}, ...signs));
const keyRow = ([text, ...keys]) => row(text, ...keys.map((key) => element("kbd", {}, key)));
const markRow = ([className, text]) => row(text, element("i", { className }));
const section = (title, rows) => element("section", {}, element("h2", {}, title), ...rows);

export function showHelp(sections) {
  const rows = (commands) => Object.values(commands).map(({ text, keys, button }) => [text, ...(keys ?? [button])]);
  const parts = [
    section("On the picture", Object.entries(PICTURE_MARKS).map(markRow)),
    section("On the timeline", Object.entries(LANE_MARKS).map(([name, { text }]) => markRow([name, text]))),
    section("Pointer", POINTER.map(keyRow)),
    ...Object.entries(sections).map(([title, commands]) => section(title, rows(commands).map(keyRow))),
  ];
  const content = [element("div", { className: "help legend" }, ...parts)];
  return ask({ title: "Help", text: INTRODUCTION, content, confirm: "Close", cancel: null });
}
