// Adding a face that tracking missed, in a box that the user drew.

import { post } from "./api.js";
import { ask, choice, field } from "./dialog.js";
import { toast } from "./dom.js";
import { dropDraft, showDraft } from "./points.js";
import { save } from "./saving.js";
import { choosePerson, isAbsent, nameOf, personOf, session, shownFaces } from "./session.js";
import { commandLine } from "./turns.js";

/** Fit a face in the box between two corners, and ask whose it is. Keys wait meanwhile, so the frame stays. */
export function addFace([[x0, y0], [x1, y1]]) {
  const [{ frame }, { basis }] = [session.shown, session];
  const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  return commandLine.join(async () => {
    const { points, found } = await post("find", { frame, box });
    const draft = showDraft({ frame, points, pinned: [], hidden: [], person: session.overview.nextId });
    const text = found ? "" : "No face was recognised in the box, so these points are only a start.";
    const content = [field("Person", choice("person", possibleOwners(box)))];
    const answer = await ask({ title: "Whose face is this?", text, content, confirm: "Add face" });
    dropDraft(draft);
    const person = answer?.person ? Number(answer.person) : null;
    const saved = answer && (await save("edits", { edit: { kind: "draw", person, frame, points } }, basis));
    if (!saved) return;
    choosePerson(saved.person);
    if (!found) toast("No face was recognised. A refit follows it only once you have placed and accepted its points.");
    else if (isAbsent(personOf(saved.person), frame)) toast("Face added. The other frames of the absence stay empty.");
    else toast("Face added. A refit follows it into the frames around.");
  });
}

/** Who a face in this box may be, the likeliest first. */
function possibleOwners(box) {
  const { people } = session.overview;
  const faceOf = (id) => shownFaces().find((face) => face.person === id && face.points);
  const here = people.filter(({ id }) => faceOf(id) && overlaps(faceOf(id), box));
  const missing = people
    .filter(({ id }) => !faceOf(id))
    .sort((a, b) => (b.id === session.personId) - (a.id === session.personId));
  const elsewhere = people.filter(
    (person) => person.id === session.personId && faceOf(person.id) && !here.includes(person),
  );
  const option = ({ id }) => [id, nameOf(id) + (faceOf(id) ? " (replaces their face in this frame)" : "")];
  return [...here.map(option), ...missing.map(option), ["", "A new person"], ...elsewhere.map(option)];
}

function overlaps({ points }, [left, top, width, height]) {
  const inside = points.filter(([x, y]) => x >= left && x <= left + width && y >= top && y <= top + height);
  return inside.length > points.length / 2;
}
