// Draws one person's lane of the timeline. `span` maps frames to the canvas.

import { theme } from "./dom.js";
import { colourOf, nameOf, session, video } from "./session.js";

export const LANE_HEIGHT = 34;
const [TOP, BAR] = [9, 21];

/** For each pixel column that has frames, the share that `pick` prefers. Runs hold a letter a frame: a to z for 0 to 1. */
export function columns(runs, span, pick) {
  const shares = new Map();
  for (const [start, letters] of runs) {
    const stop = Math.min(start + letters.length, Math.ceil(span.stop));
    for (let frame = Math.max(start, Math.floor(span.start)); frame < stop; frame += 1) {
      if (letters[frame - start] === "-") continue;
      const [x, share] = [Math.floor(span.x(frame)), (letters.charCodeAt(frame - start) - 97) / 25];
      shares.set(x, pick(share, shares.get(x) ?? share));
    }
  }
  return shares;
}

function drawConfidence(context, { runs }, span) {
  const width = Math.ceil(span.frameWidth);
  for (const [x, confidence] of columns(runs, span, Math.min)) {
    const height = Math.round(4 + (BAR - 4) * confidence);
    context.fillRect(x, TOP + BAR - height, width > 8 ? width - 2 : width, height);
  }
}

function drawChange(context, person, span) {
  const runs = session.changes?.find(({ id }) => id === person.id)?.runs ?? [];
  for (const [x, moved] of columns(runs, span, Math.max)) {
    if (moved > 0) context.fillRect(x, TOP + (BAR - 2) * (1 - moved), Math.ceil(span.frameWidth), 2);
  }
}

/** Draws a band over each [start, stop] that `spansOf` gives for a person, wide enough to see at any zoom. */
const bands = (spansOf, height) => (context, person, span) => {
  for (const [start, stop] of spansOf(person)) {
    context.fillRect(span.x(start), TOP + BAR - height, Math.max((stop - start) * span.frameWidth, 1.5), height);
  }
};

/** Draws a shape at each frame that `framesOf` gives for a person. `outline` is a path's text after its first x. */
const signs = (framesOf, outline) => (context, person, span) => {
  const path = new Path2D();
  for (const frame of framesOf(person)) {
    if (frame + 1 > span.start && frame < span.stop) path.addPath(new Path2D(`M${span.x(frame + 0.5)} ${outline}z`));
  }
  Object.assign(context, { strokeStyle: theme("panel"), lineWidth: 2 }).stroke(path);
  context.fill(path);
};

const cuts = () => video.cuts.map((cut) => [cut, cut]);
const queued = ({ id }) => (id === session.personId ? session.queue.map(({ frame }) => frame) : []);

/** What a lane shows, bottom layer first. Each name is also a colour of the theme, and a sign in the help's legend. */
export const LANE_MARKS = {
  absent: { text: "Marked absent", draw: bands((person) => person.absent, BAR) },
  sure: { text: "Tracked; the taller, the surer", draw: drawConfidence },
  head: { text: "Only the head was followed", draw: bands((person) => person.headOnly, 5) },
  unsure: { text: "Doubtful; the report lists these", draw: bands((person) => person.doubtful, BAR) },
  blink: { text: "A blink", draw: bands((person) => person.blinks, 8) },
  moved: { text: "How far the refit moved it", draw: drawChange },
  cut: { text: "A cut to another shot", draw: bands(cuts, BAR) },
  queued: { text: "In the queue", draw: signs(queued, "8l-3.5-6h7") },
  corrected: { text: "Corrected", draw: signs((person) => person.corrected, "1l4.5 5-4.5 5-4.5-5") },
};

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
  for (const [name, { draw }] of Object.entries(LANE_MARKS)) {
    draw(Object.assign(context, { fillStyle: theme(name) }), person, span);
  }
}
