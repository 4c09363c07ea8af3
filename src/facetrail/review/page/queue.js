// The frames to look at next, for the chosen person.

import { get } from "./api.js";
import { byId, element, toast } from "./dom.js";
import { goTo, isOnItsWay } from "./player.js";
import { accept } from "./points.js";
import { chosenPerson, editableFace, session, update, video, watch } from "./session.js";

const [mode, every] = [byId("queue-mode"), byId("queue-every")];
const LISTED = 40; // rows on either side of the current one

let place = -1;
let builtFor = null;

function everyNth({ runs }, stride) {
  const frames = runs.flatMap(([start, levels]) => Array.from(levels, (_, offset) => start + offset));
  return frames.filter((frame) => (frame - video.first) % stride === 0).map((frame) => ({ frame, reason: "" }));
}

/** The queue stays as it is while frames are corrected, and is drawn up anew when the faces change. */
async function rebuild() {
  const person = chosenPerson();
  const stride = mode.value === "every" ? Math.max(1, Math.round(every.value)) : 0;
  const key = (builtFor = JSON.stringify([person?.id, person?.faces, session.overview.refits, stride]));
  if (key === session.queue.key) return;
  const queue = !person ? [] : stride ? everyNth(person, stride) : await get(`queue/${person.id}`);
  if (key !== builtFor) return;
  place = stride ? queue.findLastIndex(({ frame }) => frame <= session.shown.frame) : -1;
  update({ queue: Object.assign(queue, { key }) });
}

/** Go to the next frame of the queue that is not corrected yet, or to the previous one. */
export function moveInQueue(direction) {
  const done = new Set(direction > 0 ? [...chosenPerson().corrected, session.shown.frame] : []);
  let next = place + direction;
  while (done.has(session.queue[next]?.frame)) next += direction;
  if (session.queue[next]) return visit(next);
  return toast(
    direction > 0 ? "That is the end of the queue. A refit draws up a new one." : "That is the start of the queue.",
  );
}

function visit(index) {
  place = index;
  return goTo(session.queue[index].frame);
}

export function acceptAndGoOn() {
  if (isOnItsWay()) return; // what has not been seen is neither accepted nor skipped
  if (editableFace()) accept();
  moveInQueue(1);
}

function draw() {
  const [{ queue, shown }, done] = [session, new Set(chosenPerson()?.corrected)];
  const here = queue.findIndex(({ frame }) => frame === shown.frame);
  if (here >= 0) place = here;
  const from = Math.max(place - LISTED, 0);
  const rows = queue.slice(from, from + 2 * LISTED).map(({ frame, reason }, offset) => {
    const properties = { className: done.has(frame) ? "done" : "", ariaCurrent: frame === shown.frame };
    const cells = [element("b", {}, frame + 1), element("span", {}, reason)];
    return element("li", { ...properties, onclick: () => visit(from + offset) }, ...cells);
  });
  byId("queue").replaceChildren(
    ...(rows.length ? rows : [element("li", { className: "empty" }, "Nothing to look at.")]),
  );
  rows[here - from]?.scrollIntoView({ block: "nearest" });
  byId("queue-count").textContent = rows.length
    ? `${queue.filter(({ frame }) => done.has(frame)).length} of ${queue.length} done`
    : "";
}

for (const control of [mode, every]) {
  control.addEventListener("change", () => {
    every.hidden = mode.value !== "every";
    rebuild();
  });
}
watch(["overview", "personId"], rebuild);
watch(["queue", "overview", "shown", "playing"], () => session.playing || draw());
