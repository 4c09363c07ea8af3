// What lies under the pointer.

import { handlesOf } from "./overlay.js";
import { editableFace, groupOf, session, shownFaces, video } from "./session.js";
import { distance, toScreen } from "./viewport.js";

const POINT_REACH = 9;
const LINE_REACH = 5;

const within = ([x, y], [left, top, width, height]) => x >= left && x <= left + width && y >= top && y <= top + height;

function distanceToLine(at, [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.min(Math.max(((at[0] - x0) * dx + (at[1] - y0) * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return distance(at, [x0 + along * dx, y0 + along * dy]);
}

function partOfFace(at, face) {
  const points = face.points.map(toScreen);
  // Closed lips put points on top of each other; the selected one wins.
  const distances = points.map((point, number) => distance(at, point) - (session.selection.has(number) ? 2 : 0));
  const point = distances.indexOf(Math.min(...distances));
  if (distances[point] < POINT_REACH) return { kind: "point", point };
  const { tag, corner } = handlesOf(face);
  if (within(at, tag)) return { kind: "face" };
  if (distance(at, corner) < POINT_REACH) return { kind: "corner" };
  const near = (line) => line.slice(1).some((end, i) => distanceToLine(at, points[line[i]], points[end]) < LINE_REACH);
  const outline = video.outlines.find(near);
  return outline && { kind: "group", points: groupOf(outline[0]) };
}

export function targetAt(at) {
  const part = editableFace() && partOfFace(at, editableFace());
  if (part) return part;
  const others = shownFaces().filter((face) => face.person !== session.personId);
  const other = others.find((face) => within(at, handlesOf(face).box) || within(at, handlesOf(face).tag));
  return other ? { kind: "person", person: other.person } : { kind: "picture" };
}
