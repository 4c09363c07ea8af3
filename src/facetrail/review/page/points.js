// Edits of the chosen face. Each first shows as a draft, which goes when the server has stored it.

import { post } from "./api.js";
import { ask, choice, field } from "./dialog.js";
import { toast } from "./dom.js";
import { save } from "./saving.js";
import { ALL_POINTS, choosePerson, draftKey, editableFace, nameOf, session, shownFaces } from "./session.js";
import { update, video, watch } from "./session.js";

const NUDGE_PAUSE = 400; // ms without a key before a run of nudges is saved, as one edit

let nudged = null;

const union = (these, those) => [...new Set([...these, ...those])];
const without = (these, those) => these.filter((point) => !those.includes(point));
export const groupOf = (point) => Object.values(video.groups).find((group) => group.includes(point));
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

/** Save a face. If it is about to become `final`, that keeps its turn, so that edits stay in order. */
export async function saveFace(face, final = face) {
  if (nudged && draftKey(nudged.face) === draftKey(face)) nudged = null; // this face includes them
  showDraft(face);
  const body = Promise.resolve(final).then(({ person, frame, points, pinned, hidden }) => ({
    edit: { kind: "correct", person, frame, points, pinned, hidden },
  }));
  const answer = await save("edits", body);
  dropDraft(face);
  return answer;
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
  const face = showDraft(withMoved(editableFace(), [...session.selection], ([x, y]) => [x + dx, y + dy]));
  if (nudged && draftKey(nudged.face) !== draftKey(face)) saveNudges();
  const own = (nudged = { face });
  setTimeout(() => nudged === own && saveNudges(), NUDGE_PAUSE);
}

export function saveNudges() {
  if (nudged) saveFace(nudged.face);
}

export function accept() {
  const face = editableFace();
  const pinned = union(face.pinned, without(ALL_POINTS, face.hidden));
  return pinned.length > face.pinned.length ? saveFace({ ...face, pinned }) : saveNudges();
}

export function toggleHidden() {
  const [face, points] = [editableFace(), [...session.selection]];
  const allHidden = points.every((point) => face.hidden.includes(point));
  return saveFace({ ...face, hidden: (allHidden ? without : union)(face.hidden, points) });
}

export function unpin() {
  const face = editableFace();
  return saveFace({ ...face, pinned: without(face.pinned, selectedOrAll()) });
}

export function uncorrect() {
  return save("edits", { edit: { kind: "uncorrect", person: session.personId, frame: session.shown.frame } });
}

/** Fit a face in the box between two corners, and ask whose it is. */
export async function addFace([[x0, y0], [x1, y1]]) {
  const { frame } = session.shown;
  const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  const { points, found } = await post("find", { frame, box });
  const face = { frame, points, pinned: [], hidden: [], person: session.overview.nextId };
  showDraft(face);
  const content = [field("Person", choice("person", possibleOwners(box)))];
  const answer = await ask({ title: "Whose face is this?", content, confirm: "Add face" });
  dropDraft(face);
  if (!answer || !(await saveFace({ ...face, person: Number(answer.person) }))) return;
  choosePerson(Number(answer.person));
  toast(
    found
      ? "Face added. A refit follows it into the frames around."
      : "No face was recognised here. Drag the points into place.",
  );
}

/** Who a face in this box may be, the likeliest first. */
function possibleOwners(box) {
  const { people, nextId } = session.overview;
  const faceOf = (id) => shownFaces().find((face) => face.person === id && face.points);
  const here = people.filter(({ id }) => faceOf(id) && overlaps(faceOf(id), box));
  const missing = people
    .filter(({ id }) => !faceOf(id))
    .sort((a, b) => (b.id === session.personId) - (a.id === session.personId));
  const elsewhere = people.filter(
    (person) => person.id === session.personId && faceOf(person.id) && !here.includes(person),
  );
  const option = ({ id }) => [id, nameOf(id) + (faceOf(id) ? " (replaces their face in this frame)" : "")];
  return [...here.map(option), ...missing.map(option), [nextId, "A new person"], ...elsewhere.map(option)];
}

function overlaps({ points }, [left, top, width, height]) {
  const inside = points.filter(([x, y]) => x >= left && x <= left + width && y >= top && y <= top + height);
  return inside.length > points.length / 2;
}

watch(["personId", "shown"], () => {
  if (nudged && draftKey(nudged.face) !== draftKey({ frame: session.shown.frame, person: session.personId }))
    saveNudges();
});
