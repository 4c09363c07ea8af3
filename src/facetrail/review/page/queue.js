// The frames to look at next, for the chosen person.

import { get } from "./api.js";
import { byId, counted, element, toast } from "./dom.js";
import { goTo, here } from "./player.js";
import { accept } from "./points.js";
import { chosenPerson, editableFace, isAbsent, keep, session, update, video, watch } from "./session.js";

const [mode, every] = [byId("queue-mode"), byId("queue-every")];
const LISTED = 40; // rows on either side of the current one

/** By person, their queue: `looks`, the `edition` that it was drawn up for, and the `place` that work has reached. */
const queues = keep("queues", () => queues) ?? {};
[mode.value, every.value] = keep("queueMode", () => [mode.value, every.value]) ?? [mode.value, every.value];

const stride = () => (mode.value === "every" ? Math.max(1, Math.round(every.value)) : 0);

/** Whether the user has decided on a frame. */
function doneTest(person) {
  const corrected = new Set(person?.corrected);
  return ({ frame }) => corrected.has(frame) || isAbsent(person, frame);
}

function everyNth({ runs, absent }) {
  const spans = [...runs.map(([start, levels]) => [start, start + levels.length]), ...absent];
  const frames = new Set(spans.flatMap(([start, stop]) => Array.from({ length: stop - start }, (_, at) => start + at)));
  const due = [...frames].filter((frame) => (frame - video.first) % stride() === 0).sort((a, b) => a - b);
  return due.map((frame) => ({ frame, reason: "" }));
}

/** A queue stays as it is while its frames are worked on. A refit, a split or a merge draws up a new one. */
async function choose() {
  const person = chosenPerson();
  every.hidden = !stride();
  if (document.activeElement !== every) every.defaultValue = every.value; // what Esc returns to
  if (!person || stride()) return update({ queue: person ? everyNth(person) : [] });
  const edition = `${session.overview.refits}.${person.regrouped}`;
  if (queues[person.id]?.edition !== edition) {
    update({ queue: [] });
    const queue = (queues[person.id] = { edition, looks: [], place: -1 });
    queue.looks = await get(`queue/${person.id}`).catch((error) => {
      queue.edition = null;
      throw error;
    });
  }
  if (person.id === session.personId && !stride()) update({ queue: queues[person.id].looks });
}

/** Every Nth frame goes on from the frame on screen. The other order moves only by its own keys and rows. */
function place(direction = 1) {
  if (!stride()) return queues[session.personId]?.place ?? -1;
  return session.queue.findLastIndex(({ frame }) => (direction > 0 ? frame <= here() : frame < here())) + (direction < 0);
}

function setPlace(index) {
  if (!stride()) queues[session.personId].place = index;
}

function visit(index) {
  setPlace(index);
  goTo(session.queue[index].frame);
}

/** Go to the next frame of the queue that is still open, or to the previous one. */
export function moveInQueue(direction) {
  const isDone = doneTest(chosenPerson());
  const isOpen = (look) => !isDone(look) && look.frame !== here();
  let next = place(direction) + direction;
  while (direction > 0 && session.queue[next] && !isOpen(session.queue[next])) next += 1;
  if (session.queue[next]) return visit(next);
  if (direction < 0) return toast("That is the start of the queue.");
  const open = session.queue.filter(isOpen).length;
  if (!open) return toast("That is the end of the queue. A refit draws up a new one.");
  setPlace(-1);
  toast(`That is the end of the queue, with ${counted(open, "frame")} skipped.${stride() ? "" : " N goes round again."}`);
}

export function acceptAndGoOn() {
  if (editableFace()) accept();
  moveInQueue(1);
}

function draw() {
  const [{ queue, shown }, isDone] = [session, doneTest(chosenPerson())];
  const from = Math.max(place() - LISTED, 0);
  const rows = queue.slice(from, from + 2 * LISTED).map((look, offset) => {
    const properties = { className: isDone(look) ? "done" : "", ariaCurrent: look.frame === shown.frame };
    const cells = [element("b", {}, look.frame + 1), element("span", {}, look.reason)];
    return element("li", { ...properties, onclick: () => visit(from + offset) }, ...cells);
  });
  byId("queue").replaceChildren(
    ...(rows.length ? rows : [element("li", { className: "empty" }, "Nothing to look at.")]),
  );
  if (queue[place()]?.frame === shown.frame) rows[place() - from].scrollIntoView({ block: "nearest" });
  byId("queue-count").textContent = rows.length ? `${queue.filter(isDone).length} of ${queue.length} done` : "";
}

for (const control of [mode, every]) control.addEventListener("change", choose);
watch(["overview", "personId"], choose);
watch(["queue", "overview", "shown", "playing"], () => session.playing || draw());
