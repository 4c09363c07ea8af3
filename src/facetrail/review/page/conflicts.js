// Shows a change that clashes with one made elsewhere, and asks which of them holds.

import { ask } from "./dialog.js";
import { element, theme } from "./dom.js";
import { loadFrame } from "./frames.js";
import { dot, strokeOutlines } from "./overlay.js";
import { boxOf } from "./session.js";

const [WIDTH, HEIGHT] = [380, 240];

/** Resolves to the body to send now, or to null. */
export async function askAboutConflict(body, { error: text, mayInsist, disputed }) {
  const title = "The result was changed elsewhere";
  if (!mayInsist) return ask({ title, text, cancel: null, weighty: true }).then(() => null);
  const content = disputed ? await bothVersions(body.edit, disputed) : [];
  if (await ask({ title, text, content, confirm: "Keep mine", cancel: "Keep theirs", weighty: true })) return body;
  return disputed ? { edit: { ...body.edit, spared: disputed.numbers } } : null;
}

/** The face, with the disputed points where each side has them. */
async function bothVersions(mine, theirs) {
  const { picture, aspect } = await loadFrame(mine.frame);
  const [left, top, width, height] = boxOf({ points: [...mine.points, ...theirs.points] });
  const scale = 0.85 * Math.min(WIDTH / (width * aspect), HEIGHT / height);
  const place = ([x, y]) => [
    WIDTH / 2 + (x - left - width / 2) * scale * aspect,
    HEIGHT / 2 + (y - top - height / 2) * scale,
  ];
  const canvas = element("canvas", { width: 2 * WIDTH, height: 2 * HEIGHT });
  const context = canvas.getContext("2d");
  context.scale(2, 2);
  context.drawImage(picture, ...place([-0.5, -0.5]), picture.width * scale * aspect, picture.height * scale);
  const sides = [
    ["theirs", theirs.points.map(place), theme("queued")],
    ["mine", mine.points.map(place), theme("corrected")],
  ];
  for (const [, points, colour] of sides) {
    strokeOutlines(context, points, colour, 0.7);
    for (const number of theirs.numbers) dot(context, points[number], 3.5, colour);
  }
  const keys = sides.flatMap(([name]) => [element("i", { className: name }), name]);
  return [canvas, element("p", { className: "legend" }, ...keys)];
}
