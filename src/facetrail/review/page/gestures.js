// What dragging on the picture does. A gesture has `move`, and may have `click`, `finish` and `cancel`.

import { addFace } from "./adding.js";
import { assisted, begin, dropDraft, saveFace, saveNudges, select, showDraft, withMoved } from "./points.js";
import { ALL_POINTS, boxOf, choosePerson, editableFace, session, update } from "./session.js";
import { pan, toPicture } from "./viewport.js";

const SMALLEST_BOX = 8; // pixels of the picture

/** Move some points; `placing(at)` gives the function that places each. The model's answers trail the pointer. */
function reshaping(points, placing) {
  saveNudges();
  const begun = begin();
  const start = begun.seen;
  let [draft, moved, helped, asking, over] = [null, null, start, false, false];
  const show = () => {
    const mixed = moved.points.map((point, number) => (moved.pinned.includes(number) ? point : helped.points[number]));
    draft = showDraft({ ...moved, points: mixed });
  };
  async function keepAsking() {
    asking = true;
    for (let asked = null; asked !== moved && !over;) {
      helped = await assisted(start, (asked = moved));
      if (!over) show();
    }
    asking = false;
  }
  return {
    move(at) {
      moved = withMoved(start, points, placing(toPicture(at)));
      show();
      if (!asking) keepAsking();
    },
    finish() {
      over = true;
      saveFace(draft, begun, assisted(start, moved));
    },
    cancel() {
      over = true;
      if (draft) dropDraft(draft);
    },
  };
}

function shifting(points, [x0, y0]) {
  return reshaping(points, ([x1, y1]) => ([x, y]) => [x + x1 - x0, y + y1 - y0]);
}

/** Size and turn the face about its middle, as on screen even where pixels are not square. */
function turning([x0, y0]) {
  const [[left, top, width, height], { aspect }] = [boxOf(editableFace()), session.shown];
  const [cx, cy] = [left + width / 2, top + height / 2];
  const [u0, v0] = [(x0 - cx) * aspect, y0 - cy];
  return reshaping(ALL_POINTS, ([x1, y1]) => {
    const [u1, v1, norm] = [(x1 - cx) * aspect, y1 - cy, u0 * u0 + v0 * v0];
    const [a, b] = [(u1 * u0 + v1 * v0) / norm, (v1 * u0 - u1 * v0) / norm];
    return ([x, y]) => [cx + a * (x - cx) - (b * (y - cy)) / aspect, cy + b * (x - cx) * aspect + a * (y - cy)];
  });
}

function outlining(from, use) {
  const cancel = () => update({ outline: null });
  return {
    move: (at) => update({ outline: [from, toPicture(at)] }),
    finish() {
      use(session.outline);
      cancel();
    },
    cancel,
  };
}

function selectWithin([[x0, y0], [x1, y1]]) {
  const inside = ([x, y]) => (x - x0) * (x - x1) <= 0 && (y - y0) * (y - y1) <= 0;
  select([...session.selection, ...ALL_POINTS.filter((point) => inside(editableFace().points[point]))]);
}

function addBox(corners) {
  if (corners[0].some((value, axis) => Math.abs(value - corners[1][axis]) < SMALLEST_BOX)) return;
  update({ boxing: false });
  addFace(corners);
}

function toggleSelected({ point, points = point === undefined ? [] : [point] }) {
  const all = points.every((one) => session.selection.has(one));
  select(all ? [...session.selection].filter((one) => !points.includes(one)) : [...session.selection, ...points]);
}

function panning(last, click) {
  return {
    move(at) {
      pan(at[0] - last[0], at[1] - last[1]);
      last = at;
    },
    click,
  };
}

export function gestureFor(target, at, { button, shiftKey, altKey }) {
  const from = toPicture(at);
  if (button !== 0) return panning(at);
  if (session.boxing) return outlining(from, addBox);
  if (shiftKey && editableFace()) return { ...outlining(from, selectWithin), click: () => toggleSelected(target) };
  if (target.kind === "face" || (altKey && editableFace())) return shifting(ALL_POINTS, from);
  if (target.kind === "corner") return turning(from);
  if (target.kind === "person") return panning(at, () => choosePerson(target.person));
  if (target.kind === "picture") return panning(at, () => select([]));
  const points = target.points ?? [target.point];
  if (target.points || !session.selection.has(target.point)) select(points);
  return { ...shifting([...session.selection], from), click: () => select(points) };
}
