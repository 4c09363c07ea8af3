// The list of people, and the edits of a whole person or a range of frames.

import { REFUSED } from "./api.js";
import { ask, choice, field } from "./dialog.js";
import { byId, counted, element, toast } from "./dom.js";
import { goTo, here } from "./player.js";
import { save } from "./saving.js";
import { choosePerson, chosenFace, chosenPerson, colourOf, nameOf, personOf, session, update, watch } from "./session.js";

/** Begin an edit of the chosen person. It stays theirs, whatever happens while a dialog is open. */
function beginEdit(kind) {
  const { personId: person, basis } = session;
  return (details) => save("edits", { edit: { kind, person, ...details } }, basis);
}

/** Choose a person, and go to where they are if they are not in this frame. */
export function visit(id) {
  choosePerson(id);
  if (!chosenFace()) goTo(chosenPerson().best);
}

export function visitNeighbour(direction) {
  const { people } = session.overview;
  visit(people.at((people.indexOf(chosenPerson()) + direction) % people.length).id);
}

export async function rename() {
  const [edit, title] = [beginEdit("rename"), `Name ${nameOf(session.personId)}`];
  const input = element("input", { name: "name", value: chosenPerson().name, onfocus: () => input.select() });
  async function askName(text) {
    const answer = await ask({ title, text, content: [field("Name", input)], confirm: "Save" });
    if (!answer) return;
    await edit({ name: answer.name.replace(/\s+/g, " ").trim() }).catch((error) => {
      if (error.status !== REFUSED) throw error;
      return askName(error.message);
    });
  }
  await askName();
}

export async function merge() {
  const edit = beginEdit("merge");
  const others = session.overview.people.filter(({ id }) => id !== session.personId);
  const options = others.map(({ id, first, last }) => [id, `${nameOf(id)}, frames ${first + 1} to ${last + 1}`]);
  const content = [field("is the same person as", choice("into", options))];
  const answer = await ask({ title: `Merge ${nameOf(session.personId)}`, content, confirm: "Merge" });
  if (answer && (await edit({ into: Number(answer.into) }))) choosePerson(Number(answer.into));
}

export async function split() {
  const { frame } = session.shown;
  const answer = await beginEdit("split")({ frame });
  if (!answer) return;
  choosePerson(answer.person);
  toast(`From frame ${frame + 1} on, this is now ${nameOf(answer.person)}.`);
}

export async function remove() {
  const edit = beginEdit("delete");
  const text =
    `Their ${counted(chosenPerson().faces, "face")} will be left out of every export. So that Undo can bring them ` +
    "back, the result file still holds their points, name and portrait. To share the result without them, export it " +
    "in the format facetrail, or run facetrail export --format facetrail.";
  if (await ask({ title: `Delete ${nameOf(session.personId)}?`, text, confirm: "Delete" })) await edit();
}

/** Put one end of the range at this frame. */
export function markRange(end) {
  const frame = here();
  const [first, last] = session.range ?? [frame, frame];
  update({ range: end === "first" ? [frame, Math.max(last, frame)] : [Math.min(first, frame), frame] });
}

export async function markAbsent() {
  const [first, last] = session.range ?? [session.shown.frame, session.shown.frame];
  const name = nameOf(session.personId);
  if (!(await beginEdit("absent")({ start: first, stop: last + 1 }))) return;
  update({ range: null });
  toast(`${name} is marked absent in ${first === last ? `frame ${first + 1}` : `frames ${first + 1} to ${last + 1}`}.`);
}

const portraits = new Map(); // kept, so that they do not blink at every edit

const portraitAddress = (id) => `api/portraits/${id}?${session.basis.tracking}-${personOf(id).best}`;

/** Two who tracking thinks may be one. The shorter joins the longer. */
function suggestion({ one, other, probability }) {
  const [into, person] = [one, other].sort((a, b) => personOf(b).faces - personOf(a).faces);
  const pictures = [into, person].map((id) => {
    const [src, name] = [portraitAddress(id), nameOf(id)];
    const picture = element("img", { src, alt: name, title: name, loading: "lazy", onclick: () => visit(id) });
    picture.style.setProperty("--person", colourOf(id));
    return picture;
  });
  async function onclick(event) {
    if (event.detail > 1) return; // the second half of a double click would land on the next pair
    try {
      if (await save("edits", { edit: { kind: "merge", person, into } })) choosePerson(into);
    } catch (error) {
      toast(error.message, "error");
    }
  }
  const title = `Merge ${nameOf(person)} into ${nameOf(into)}: about ${Math.round(100 * probability)}% likely`;
  return element("li", {}, ...pictures, element("button", { title, onclick }, "Merge"));
}

watch(["overview"], () => {
  const { likelyMerges } = session.overview;
  byId("suggestions").hidden = !likelyMerges.length;
  byId("likely").replaceChildren(...likelyMerges.map(suggestion));
});

function row({ id, faces, corrected }) {
  const src = portraitAddress(id);
  if (!portraits.has(src)) portraits.set(src, element("img", { src, alt: "", loading: "lazy", draggable: false }));
  const facts = `${counted(faces, "frame")}${corrected.length ? ` · ${corrected.length} corrected` : ""}`;
  const text = element("div", {}, element("b", {}, nameOf(id)), element("small", {}, facts));
  const properties = { title: `${nameOf(id)} (face_id ${id})`, ariaCurrent: id === session.personId };
  const node = element("li", { ...properties, onclick: () => visit(id) }, portraits.get(src), text);
  node.style.setProperty("--person", colourOf(id));
  return node;
}

watch(["overview", "personId"], () => {
  const { people } = session.overview;
  const empty = element("li", { className: "empty" }, "Nobody was found. Add a face by drawing a box around it.");
  byId("people").replaceChildren(...(people.length ? people.map(row) : [empty]));
  byId("people").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  byId("people-count").textContent = people.length;
});

watch(["range"], () => {
  const [first, last] = session.range ?? [];
  byId("range").textContent = session.range ? `Range ${first + 1} to ${last + 1}` : "";
});
