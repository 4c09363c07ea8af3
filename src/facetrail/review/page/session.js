// What the page shows and has selected. Modules change it through `update`, and redraw through `watch`.

import { get } from "./api.js";

export const video = await get("video");
video.last = video.first + video.timestamps.length - 1;
export const timeOf = (frame) => video.timestamps[frame - video.first];
export const ALL_POINTS = video.meanFace.map((_, point) => point);

export const session = {
  overview: await get("overview"),
  /** The frame on screen: its number, picture, pixel aspect and saved faces. These always change together. */
  shown: { frame: video.first, picture: null, aspect: 1, faces: [] },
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
  job: null,
  playing: false,
  boxing: false,
  assist: true,
  following: true,
  numbers: false,
  comparing: false,
  peeking: false,
  view: { x: 0, y: 0, scale: 1 },
};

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
