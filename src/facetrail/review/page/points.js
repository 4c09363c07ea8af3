// Edits of the chosen face. Each first shows as a draft, which goes when the server has stored it.

import { post } from "./api.js";
import { save } from "./saving.js";
import { ALL_POINTS, choosePerson, draftKey, editableFace, session, update, watch } from "./session.js";

const NUDGE_PAUSE = 400; // ms without a key before a run of nudges is saved, as one edit

let nudged = null;

const union = (these, those) => [...new Set([...these, ...those])];
const without = (these, those) => these.filter((point) => !those.includes(point));
const selectedOrAll = () => (session.selection.size ? [...session.selection] : ALL_POINTS);

export const select = (points) => update({ selection: new Set(points) });

export function selectNeighbour(direction) {
  const from = [...session.selection].at(-1) ?? (direction > 0 ? -1 : 0);
  select([(from + direction + ALL_POINTS.length) % ALL_POINTS.length]);
}

export function showDraft(face) {
  update({ drafts: session.drafts.set(draftKey(face), face) });
  return face;
}

export function dropDraft(face) {
  if (session.drafts.get(draftKey(face)) === face) session.drafts.delete(draftKey(face));
  update({ drafts: session.drafts });
}

/** What an edit that begins now is based on. The server applies only what the edit changes in the face as `seen`. */
export const begin = () => ({ seen: editableFace(), basis: session.basis });

/** Save a face. If it is about to become `final`, that keeps its turn, so that edits stay in order. */
export async function saveFace(face, { seen, basis } = begin(), final = face) {
  const marks = ({ points, pinned, hidden }) => ({ points, pinned, hidden });
  const { person, frame } = showDraft(face);
  const edit = (done) => ({ edit: { kind: "correct", person, frame, ...marks(done), seen: marks(seen) } });
  const answer = await save("edits", Promise.resolve(final).then(edit), basis).finally(() => dropDraft(face));
  if (answer && answer.person !== person && session.shown.frame === frame) choosePerson(answer.person); // as after a split
}

/** The face with some points put where `place` says, and pinned there. */
export function withMoved(face, moved, place) {
  const points = face.points.map((point, number) => (moved.includes(number) ? place(point) : point));
  return { ...face, points, pinned: union(face.pinned, moved) };
}

/** `moved`, with its free points placed by the person's model to go with the change from `start`. */
export async function assisted(start, moved) {
  if (!session.assist || moved.pinned.length === ALL_POINTS.length) return moved;
  const { person, points, pinned } = moved;
  const answer = await post("complete", { person, start: start.points, points, pinned }).catch(() => moved);
  return { ...moved, points: points.map((point, number) => (pinned.includes(number) ? point : answer.points[number])) };
}

export function nudge(dx, dy) {
  const begun = nudged?.begun ?? begin();
  const face = showDraft(withMoved(editableFace(), [...session.selection], ([x, y]) => [x + dx, y + dy]));
  const own = (nudged = { face, begun });
  setTimeout(() => nudged === own && saveNudges(), NUDGE_PAUSE);
}

export function saveNudges() {
  const run = nudged;
  nudged = null;
  if (run) saveFace(run.face, run.begun);
}

/** The points that the model takes for hidden, and about which the user has said nothing. */
export const coveredPoints = (face) => without(face.covered ?? [], [...face.pinned, ...face.hidden]);

/** Agree with the face as it shows: its visible points are pinned, and the others are hidden. */
export function accept() {
  const face = editableFace();
  const hidden = union(face.hidden, coveredPoints(face));
  saveFace({ ...face, hidden, pinned: union(face.pinned, without(ALL_POINTS, hidden)) });
}

export function toggleHidden() {
  const [face, points] = [editableFace(), [...session.selection]];
  const others = without(points, face.hidden);
  if (without(others, coveredPoints(face)).length) saveFace({ ...face, hidden: union(face.hidden, points) });
  else saveFace({ ...face, hidden: without(face.hidden, points), pinned: union(face.pinned, others) });
}

export function unpin() {
  const face = editableFace();
  saveFace({ ...face, pinned: without(face.pinned, selectedOrAll()) });
}

export function uncorrect() {
  return save("edits", { edit: { kind: "uncorrect", person: session.personId, frame: session.shown.frame } });
}

watch(["personId", "shown"], () => {
  if (nudged && draftKey(nudged.face) !== draftKey({ frame: session.shown.frame, person: session.personId }))
    saveNudges();
});
