// The line under the picture, which says why a frame has nothing to edit, and the warning of a damaged video.

import { ask } from "./dialog.js";
import { byId } from "./dom.js";
import { chosenFace, chosenPerson, isAbsent, nameOf, session, video, watch } from "./session.js";

function hint() {
  const [{ frame, fault }, face, name] = [session.shown, chosenFace(), nameOf(session.personId)];
  if (fault) return `This picture cannot be read, so it shows as black: ${fault}`;
  if (session.boxing) return "Drag a box around the face, from the brows to the chin. Esc cancels.";
  if (video.damage && frame === video.last) return `This is the last frame. The video is not whole: ${video.damage}`;
  if (session.playing || !chosenPerson() || face?.points) return "";
  if (face) return `Only the head of ${name} was followed here. Press B and draw a box to add the points.`;
  if (isAbsent(chosenPerson(), frame)) return `${name} is marked absent here.`;
  return `${name} has no face in this frame. If it was missed, press B and draw a box.`;
}

watch(["shown", "drafts", "personId", "boxing", "playing", "overview"], () => {
  byId("hint").textContent = byId("hint").title = hint();
});

Object.assign(byId("damage"), {
  hidden: !video.damage,
  title: video.damage,
  onclick: () => ask({ title: "The video is not whole", text: video.damage, cancel: null }),
});
