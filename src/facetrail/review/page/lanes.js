// Draws one person's lane of the timeline. `span` maps frames to the canvas.

import { theme } from "./dom.js";
import { colourOf, nameOf, session, video } from "./session.js";

export const LANE_HEIGHT = 34;
const [TOP, BAR] = [9, 21];
const HEAD_ONLY = -1;
const DOUBTFUL = 0.8 ** 4; // the letters hold the fourth power of confidence

/** For each pixel column that has frames, the value that `pick` prefers. Runs hold one letter a frame. */
function columns(runs, span, valueOf, pick) {
  const values = new Map();
  for (const [start, letters] of runs) {
    const stop = Math.min(start + letters.length, Math.ceil(span.stop));
    for (let frame = Math.max(start, Math.floor(span.start)); frame < stop; frame += 1) {
      const [x, value] = [Math.floor(span.x(frame)), valueOf(letters[frame - start])];
      values.set(x, pick(value, values.get(x) ?? value));
    }
  }
  return values;
}

/** The letters a to z stand for 0 to 1. */
const shareOf = (letter) => (letter === "-" ? HEAD_ONLY : (letter.charCodeAt(0) - 97) / 25);

function drawConfidence(context, person, span) {
  const [width, colours] = [Math.ceil(span.frameWidth), ["head", "unsure", "sure"].map(theme)];
  for (const [x, confidence] of columns(person.runs, span, shareOf, Math.min)) {
    const height = confidence === HEAD_ONLY ? 5 : Math.round(4 + (BAR - 4) * confidence);
    context.fillStyle = colours[(confidence !== HEAD_ONLY) + (confidence >= DOUBTFUL)];
    context.fillRect(x, TOP + BAR - height, width > 8 ? width - 2 : width, height);
  }
}

function drawChange(context, { runs }, span) {
  const width = Math.ceil(span.frameWidth);
  context.fillStyle = theme("moved");
  for (const [x, moved] of columns(runs, span, shareOf, Math.max)) {
    if (moved > 0) context.fillRect(x, TOP + (BAR - 2) * (1 - moved), width, 2);
  }
}

function drawMarks(context, frames, span, colour, outline) {
  const path = new Path2D();
  for (const frame of frames) {
    if (frame + 1 > span.start && frame < span.stop) path.addPath(new Path2D(`M${span.x(frame + 0.5)} ${outline}z`));
  }
  Object.assign(context, { strokeStyle: theme("panel"), lineWidth: 2 }).stroke(path);
  Object.assign(context, { fillStyle: theme(colour) }).fill(path);
}

export function drawLane(context, person, span) {
  const chosen = person.id === session.personId;
  if (chosen) Object.assign(context, { fillStyle: "#21365e70" }).fillRect(0, 0, span.right + 20, LANE_HEIGHT);
  Object.assign(context, { fillStyle: colourOf(person.id) }).fillRect(14, TOP + 3, 4, 14);
  context.save();
  context.clip(new Path2D(`M0 0h${span.left - 10}v${LANE_HEIGHT}H0z`));
  Object.assign(context, { fillStyle: theme(chosen ? "text" : "quiet") }).fillText(nameOf(person.id), 26, TOP + 14);
  context.restore();

  context.clip(new Path2D(`M${span.left} 0H${span.right}v${LANE_HEIGHT}H${span.left}z`));
  Object.assign(context, { fillStyle: theme("stage") }).fillRect(span.left, TOP, span.right, BAR);
  context.fillStyle = "#ff7b7230";
  for (const [start, stop] of person.absent)
    context.fillRect(span.x(start), TOP, (stop - start) * span.frameWidth, BAR);
  drawConfidence(context, person, span);
  const change = session.changes?.find(({ id }) => id === person.id);
  if (change) drawChange(context, change, span);
  context.fillStyle = "#ffffff50";
  for (const cut of video.cuts) context.fillRect(Math.round(span.x(cut)), TOP, 1, BAR);
  const corrected = new Set(person.corrected);
  const queued = chosen ? session.queue.map(({ frame }) => frame).filter((frame) => !corrected.has(frame)) : [];
  drawMarks(context, queued, span, "queued", "8l-3.5-6h7");
  drawMarks(context, corrected, span, "corrected", "1l4.5 5-4.5 5-4.5-5");
}
