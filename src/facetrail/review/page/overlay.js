// Draws the frame and its faces.

import { byId, freshContext, oncePerPaint, theme } from "./dom.js";
import { coveredPoints } from "./points.js";
import { boxOf, colourOf, nameOf, session, shownFaces, video, watch } from "./session.js";
import { toScreen } from "./viewport.js";

const canvas = byId("picture");
const SHADOW = "#000000b0";
const DOUBTFUL = 0.4;

/** Where, on the canvas, a face has its box, its name tag and the handle that sizes and turns it. */
export function handlesOf(face) {
  const [x, y, width, height] = boxOf(face);
  const [[left, top], [right, bottom]] = [toScreen([x, y]), toScreen([x + width, y + height])];
  const name = nameOf(face.person);
  const text = name.length > 28 ? `${name.slice(0, 27)}…` : name;
  const tagWidth = canvas.getContext("2d").measureText(text).width + 14;
  const tag = [(left + right - tagWidth) / 2, top - 20 - Math.min(26, (bottom - top) / 5), tagWidth, 20];
  return { box: [left, top, right - left, bottom - top], text, tag, corner: [right + 8, bottom + 8] };
}

/** Lines that end at one of the `unseen` points are dotted. */
export function strokeOutlines(context, points, colour, width, unseen = []) {
  const [solid, dotted] = [new Path2D(), new Path2D()];
  for (const outline of video.outlines) {
    outline.slice(1).forEach((end, before) => {
      const path = unseen.includes(end) || unseen.includes(outline[before]) ? dotted : solid;
      path.moveTo(...points[outline[before]]);
      path.lineTo(...points[end]);
    });
  }
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke(solid);
  context.setLineDash([2, 3]);
  context.stroke(dotted);
  context.setLineDash([]);
}

export function dot(context, [x, y], radius, fillStyle, strokeStyle = SHADOW, lineWidth = 1) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle, strokeStyle, lineWidth }).fill();
  context.stroke();
}

function square(context, [x, y], half) {
  Object.assign(context, { fillStyle: theme("corrected") }).fillRect(x - half, y - half, 2 * half, 2 * half);
  Object.assign(context, { strokeStyle: SHADOW, lineWidth: 1.5 }).strokeRect(x - half, y - half, 2 * half, 2 * half);
}

function cross(context, [x, y], size, colour) {
  const path = new Path2D(`M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`);
  Object.assign(context, { strokeStyle: SHADOW, lineWidth: 3.5 }).stroke(path);
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.6 }).stroke(path);
}

function drawPoints(context, face, points, radius) {
  const covered = coveredPoints(face);
  context.save();
  context.font = `${Math.round(3.3 * radius + 1)}px system-ui, sans-serif`;
  points.forEach((point, number) => {
    const [selected, hovered] = [session.selection.has(number), session.hovered === number];
    if (selected || hovered) dot(context, point, radius + 4, "#0000", selected ? "#fff" : "#fff9", 1.5);
    if (face.hidden.includes(number)) cross(context, point, radius, theme("danger"));
    else if (covered.includes(number)) cross(context, point, radius, theme("covered"));
    else if (face.pinned.includes(number)) square(context, point, radius + 0.5);
    else if (face.pointConfidence?.[number] < DOUBTFUL) dot(context, point, radius, SHADOW, theme("unsure"), 1.5);
    else dot(context, point, radius, colourOf(face.person));
    if (session.numbers || hovered) {
      const at = [point[0] + radius + 4, point[1] - radius - 3];
      Object.assign(context, { strokeStyle: SHADOW, lineWidth: 3 }).strokeText(number, ...at);
      Object.assign(context, { fillStyle: "#fff" }).fillText(number, ...at);
    }
  });
  context.restore();
}

function drawBefore(context, before, points) {
  strokeOutlines(context, before, theme("moved"), 1.2);
  context.beginPath();
  before.forEach((point, number) => {
    context.moveTo(...point);
    context.lineTo(...points[number]);
  });
  context.stroke();
}

function drawFace(context, face) {
  const [chosen, colour] = [face.person === session.personId, colourOf(face.person)];
  const { box, tag, text, corner } = handlesOf(face);
  context.globalAlpha = chosen ? 1 : 0.7;
  if (face.points) {
    const points = face.points.map(toScreen);
    if (session.comparing && face.before) drawBefore(context, face.before.map(toScreen), points);
    const unseen = [...face.hidden, ...coveredPoints(face)];
    strokeOutlines(context, points, "#0005", 2.6, unseen);
    strokeOutlines(context, points, colour, 1.1, unseen);
    if (chosen) drawPoints(context, face, points, Math.min(3.4, 1 + box[2] / 130));
    if (chosen && !session.playing) dot(context, corner, 5, SHADOW, colour, 1.5);
  } else {
    context.setLineDash([6, 4]);
    Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 }).strokeRect(...box);
    context.setLineDash([]);
  }
  context.beginPath();
  context.roundRect(...tag, 5);
  Object.assign(context, { fillStyle: colour }).fill();
  Object.assign(context, { fillStyle: "#101216" }).fillText(text, tag[0] + 7, tag[1] + 14);
}

function draw() {
  const [context, { picture }] = [freshContext(canvas), session.shown];
  if (!picture) return;
  // The first pixel's centre is at 0, so the picture's corner is at -0.5.
  const [[left, top], [right, bottom]] = [
    [0, 0],
    [picture.width, picture.height],
  ].map(([x, y]) => toScreen([x - 0.5, y - 0.5]));
  context.imageSmoothingEnabled = session.view.scale < 14;
  context.drawImage(picture, left, top, right - left, bottom - top);
  if (session.peeking) return;
  const faces = shownFaces().sort((a, b) => (a.person === session.personId) - (b.person === session.personId));
  for (const face of faces) drawFace(context, face);
  if (session.outline) {
    const [[x0, y0], [x1, y1]] = session.outline.map(toScreen);
    Object.assign(context, { globalAlpha: 1, fillStyle: "#3574f022", strokeStyle: theme("queued"), lineWidth: 1.5 });
    context.fillRect(x0, y0, x1 - x0, y1 - y0);
    context.strokeRect(x0, y0, x1 - x0, y1 - y0);
  }
}

const DRAWN_FROM = "shown drafts view overview personId selection hovered outline numbers comparing peeking playing";
watch(DRAWN_FROM.split(" "), oncePerPaint(draw));
