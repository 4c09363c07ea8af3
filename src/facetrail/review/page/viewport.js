// Zoom and pan. `session.view` holds the picture's point at the middle of the canvas, and the zoom.

import { byId, clamp } from "./dom.js";
import { boxOf, chosenFace, session, update, watch } from "./session.js";

const canvas = byId("picture");
const LIFT = 14; // screen pixels by which the middle lies lower, to clear the tools
let faceShare = 0.62; // of the canvas, that a followed face fills
let wholeFrame = true;

const middle = () => [canvas.clientWidth / 2, canvas.clientHeight / 2 + LIFT];

export function toScreen([x, y]) {
  const [{ view, shown }, [cx, cy]] = [session, middle()];
  return [cx + (x - view.x) * view.scale * shown.aspect, cy + (y - view.y) * view.scale];
}

export function toPicture([x, y]) {
  const [{ view, shown }, [cx, cy]] = [session, middle()];
  return [view.x + (x - cx) / (view.scale * shown.aspect), view.y + (y - cy) / view.scale];
}

function frameBox([left, top, width, height], share) {
  const across = canvas.clientWidth / (width * session.shown.aspect);
  const scale = clamp(share * Math.min(across, (canvas.clientHeight - 2 * LIFT) / height), 0.02, 80);
  update({ view: { x: left + width / 2, y: top + height / 2, scale } });
}

export function showWholeFrame() {
  wholeFrame = true;
  update({ following: false });
}

export function toggleFollowing() {
  wholeFrame = false;
  update({ following: !session.following });
}

export function pan(dx, dy) {
  const [x, y] = toPicture([middle()[0] - dx, middle()[1] - dy]);
  wholeFrame = false;
  update({ following: false, view: { ...session.view, x, y } });
}

/** Zoom about a place on the canvas. Following goes on, at the new size. */
export function zoom(factor, about = middle()) {
  const { view } = session;
  const [scale, [x, y]] = [clamp(view.scale * factor, 0.02, 80), toPicture(about)];
  const kept = view.scale / scale;
  if (session.following) faceShare = clamp(faceShare / kept, 0.05, 4);
  wholeFrame = false;
  update({ view: { x: x + (view.x - x) * kept, y: y + (view.y - y) * kept, scale } });
}

function settle() {
  const { picture } = session.shown;
  if (session.following && chosenFace()) {
    wholeFrame = false;
    frameBox(boxOf(chosenFace()), faceShare);
  } else if (picture && (wholeFrame || session.following)) {
    frameBox([-0.5, -0.5, picture.width, picture.height], 0.94);
  }
}

// Saving an edit reloads the frame; the view must not shift under the pointer then.
let settledOn = null;
watch(["shown"], () => {
  if (settledOn !== session.shown.frame) settle();
  settledOn = session.shown.frame;
});
watch(["following", "personId"], settle);
watch(["view"], () => (byId("zoom").textContent = `${Math.round(100 * session.view.scale)}%`));
new ResizeObserver(() => {
  settle();
  update({ view: session.view });
}).observe(canvas);
