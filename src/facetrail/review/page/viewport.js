// Zoom and pan. `session.view` holds the picture's point at the middle of the canvas, and the zoom.

import { byId, clamp } from "./dom.js";
import { ALL_POINTS, boxOf, chosenFace, groupOf, keep, session, update, watch } from "./session.js";

const canvas = byId("picture");
const [LEAST_SCALE, MOST_SCALE] = [0.02, 80];
const CENTRED = { group: null, offset: [0, 0] };

/** How a followed face is held: the share of the canvas that it fills, and where on it one of its parts stays. */
let grip = keep("grip", () => grip) ?? { share: 0.66, ...CENTRED };
let wholeFrame = keep("wholeFrame", () => wholeFrame) ?? true;
let lastFollowed = null;

const middle = () => [canvas.clientWidth / 2, canvas.clientHeight / 2];
export const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

export function toScreen([x, y]) {
  const [{ view, shown }, [cx, cy]] = [session, middle()];
  return [cx + (x - view.x) * view.scale * shown.aspect, cy + (y - view.y) * view.scale];
}

export function toPicture([x, y]) {
  const [{ view, shown }, [cx, cy]] = [session, middle()];
  return [view.x + (x - cx) / (view.scale * shown.aspect), view.y + (y - cy) / view.scale];
}

function scaleToFit([, , width, height]) {
  return Math.min(canvas.clientWidth / (width * session.shown.aspect), canvas.clientHeight / height);
}

function middleOf(face, group) {
  const [left, top, width, height] = boxOf(face.points && group ? { points: group.map((one) => face.points[one]) } : face);
  return [left + width / 2, top + height / 2];
}

function hold(face, { share, group, offset }) {
  const [[x, y], scale] = [middleOf(face, group), clamp(share * scaleToFit(boxOf(face)), LEAST_SCALE, MOST_SCALE)];
  update({ view: { x: x - offset[0] / (scale * session.shown.aspect), y: y - offset[1] / scale, scale } });
}

export function showWholeFrame() {
  wholeFrame = true;
  update({ following: false });
}

export function toggleFollowing() {
  [wholeFrame, grip] = [false, { ...grip, ...CENTRED }];
  update({ following: !session.following });
}

export function pan(dx, dy) {
  const [x, y] = toPicture([middle()[0] - dx, middle()[1] - dy]);
  wholeFrame = false;
  update({ following: false, view: { ...session.view, x, y } });
}

/** Zoom about a place on the canvas. Following goes on, at the new size, with the part of the face that is there. */
export function zoom(factor, about = middle()) {
  const [{ view }, face] = [session, chosenFace()];
  const [scale, [x, y]] = [clamp(view.scale * factor, LEAST_SCALE, MOST_SCALE), toPicture(about)];
  const kept = view.scale / scale;
  wholeFrame = false;
  update({ view: { x: x + (view.x - x) * kept, y: y + (view.y - y) * kept, scale } });
  if (!session.following) return;
  if (face ?? lastFollowed) grip = { ...grip, share: scale / scaleToFit(boxOf(face ?? lastFollowed)) };
  if (!face) return;
  const away = ALL_POINTS.map((point) => (face.points ? distance(face.points[point], [x, y]) : 0));
  const group = face.points && groupOf(away.indexOf(Math.min(...away)));
  grip = { ...grip, group, offset: toScreen(middleOf(face, group)).map((at, axis) => at - middle()[axis]) };
}

/** In a frame without the face, the view stays as it is. */
function settle() {
  const [{ picture }, face] = [session.shown, chosenFace()];
  if (session.following && face) {
    [wholeFrame, lastFollowed] = [false, face];
    hold(face, grip);
  } else if (picture && wholeFrame) {
    hold({ box: [-0.5, -0.5, picture.width, picture.height] }, { share: 0.97, ...CENTRED });
  }
}

// Saving an edit reloads the frame; the view must not shift under the pointer then.
let settledOn = null;
watch(["shown"], () => {
  if (settledOn !== session.shown.frame) settle();
  settledOn = session.shown.frame;
});
watch(["following"], settle);
watch(["personId"], () => {
  wholeFrame ||= session.following;
  lastFollowed = null;
  settle();
});
watch(["view"], () => (byId("zoom").textContent = `${Math.round(100 * session.view.scale)}%`));
new ResizeObserver(() => {
  settle();
  update({ view: session.view });
}).observe(canvas);
