// Turns the pointer's events on the picture into gestures.

import { byId } from "./dom.js";
import { gestureFor } from "./gestures.js";
import { isOnItsWay, pause } from "./player.js";
import { select } from "./points.js";
import { groupOf, session, update, watch } from "./session.js";
import { targetAt } from "./targets.js";
import { distance, zoom } from "./viewport.js";

const canvas = byId("picture");
const CURSORS = {
  point: "crosshair",
  group: "move",
  face: "move",
  corner: "nwse-resize",
  person: "pointer",
  picture: "grab",
};
const CLICK_SLACK = 2;

let press = null;

export const isDragging = () => press !== null;

export function cancelGesture() {
  press?.gesture.cancel?.();
  press = null;
}

function placeOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

canvas.addEventListener("pointerdown", (event) => {
  pause();
  if (press || isOnItsWay()) return; // the frame that was aimed at is about to go
  const from = placeOf(event);
  canvas.setPointerCapture(event.pointerId);
  press = { from, dragged: false, gesture: gestureFor(targetAt(from), from, event) };
});

canvas.addEventListener("pointermove", (event) => {
  const at = placeOf(event);
  if (press) {
    press.dragged ||= distance(at, press.from) > CLICK_SLACK;
    if (press.dragged) press.gesture.move(at);
    return;
  }
  const { kind, point = null } = targetAt(at);
  canvas.style.cursor = session.boxing || event.shiftKey ? "crosshair" : CURSORS[kind];
  if (point !== session.hovered) update({ hovered: point });
});

canvas.addEventListener("pointerup", () => {
  const ended = press;
  press = null;
  (ended?.dragged ? ended.gesture.finish : ended?.gesture.click)?.();
});

canvas.addEventListener("dblclick", (event) => {
  const { point } = targetAt(placeOf(event));
  if (point !== undefined) select(groupOf(point));
});

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (!press) zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), placeOf(event));
});

canvas.addEventListener("pointercancel", cancelGesture);
canvas.addEventListener("pointerleave", () => update({ hovered: null }));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
watch(["shown"], () => session.hovered !== null && update({ hovered: null }));
watch(["boxing"], () => (canvas.style.cursor = session.boxing ? "crosshair" : ""));
