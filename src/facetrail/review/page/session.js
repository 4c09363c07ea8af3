// What the page shows and has selected. Modules change it through `update`, and redraw through `watch`.

import { get, holdKey } from "./api.js";

const { key, ...described } = await get("video");
await holdKey(key);

export const video = described;
video.last = video.first + video.timestamps.length - 1;
export const timeOf = (frame) => video.timestamps[frame - video.first];
export const ALL_POINTS = video.meanFace.map((_, point) => point);

export const groupOf = (point) => Object.values(video.groups).find((group) => group.includes(point));

const overview = await get("overview");
const storageName = `place in ${overview.basis.tracking}`;
const [earlier, kept] = [JSON.parse(sessionStorage.getItem(storageName)) ?? {}, new Map()];

/** Keep what `current` returns through a reload of this tab. Returns what it gave before the last one. */
export function keep(name, current) {
  kept.set(name, current);
  return earlier[name];
}

addEventListener("pagehide", () => {
  const values = Object.fromEntries([...kept].map(([name, current]) => [name, current()]));
  sessionStorage.setItem(storageName, JSON.stringify(values));
});

export const session = {
  overview,
  /** Names the state of the result that is on screen. An edit takes it along from its first key or press. */
  basis: { ...overview.basis },
  /** Why the server cannot be used at present. */
  trouble: "",
  /** The frame on screen: its number, picture, fault, pixel aspect and saved faces. These change together. */
  shown: { frame: video.first, picture: null, fault: "", aspect: 1, faces: [] },
  /** Faces that were changed here and are not on disk yet, by `draftKey`. */
  drafts: new Map(),
  personId: null,
  selection: new Set(),
  hovered: null,
  /** The rectangle being dragged out, as two corners in the picture. */
  outline: null,
  range: null,
  queue: [],
  changes: null,
  plot: null,
  job: null,
  playing: false,
  boxing: false,
  sound: true,
  assist: true,
  following: true,
  numbers: false,
  comparing: false,
  peeking: false,
  view: { x: 0, y: 0, scale: 1 },
};

for (const name of ["sound", "assist", "following", "numbers", "view"]) {
  session[name] = keep(name, () => session[name]) ?? session[name];
}

const watchers = [];

/** Call `react` whenever one of these fields is updated. */
export function watch(fields, react) {
  watchers.push({ fields, react });
}

export function update(changes) {
  Object.assign(session, changes);
  for (const { fields, react } of watchers) if (fields.some((field) => field in changes)) react();
}

export const draftKey = (face) => `${face.frame}/${face.person}`;
export const personOf = (id) => session.overview.people.find((person) => person.id === id);
export const chosenPerson = () => personOf(session.personId);
export const nameOf = (id) => personOf(id)?.name || `Person ${id}`;
export const isAbsent = (person, frame) => person?.absent.some(([start, stop]) => start <= frame && frame < stop);
export const colourOf = (id) => video.colours[id % video.colours.length];

export function shownFaces() {
  const { frame, faces } = session.shown;
  const drafts = [...session.drafts.values()].filter((draft) => draft.frame === frame);
  return [...faces.filter((face) => !session.drafts.has(draftKey(face))), ...drafts];
}

export const chosenFace = () => shownFaces().find((face) => face.person === session.personId);
export const editableFace = () => (chosenFace()?.points ? chosenFace() : undefined);

export function choosePerson(personId) {
  if (personId !== session.personId) update({ personId, selection: new Set(), hovered: null });
}

export function boxOf({ points, box }) {
  if (!points) return box;
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [left, top, Math.max(...xs) - left, Math.max(...ys) - top];
}
