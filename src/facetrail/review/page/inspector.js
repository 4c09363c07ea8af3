// The facts of the chosen face, a diagram in which a click selects a group of points, and the hint on the picture.

import { byId, element } from "./dom.js";
import { select } from "./points.js";
import { chosenFace, chosenPerson, nameOf, session, video, watch } from "./session.js";

const SOURCES = {
  1: "generic model",
  2: "own detector",
  3: "own model",
  4: "updated model",
  5: "nose tracker",
  6: "corrected",
};
const dots = [];

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

byId("diagram").setAttribute("viewBox", "12 12 104 104");
for (const [name, points] of Object.entries(video.groups)) {
  for (const point of points)
    dots[point] = shape("circle", { cx: video.meanFace[point][0], cy: video.meanFace[point][1], r: 1.7 });
  const reach = shape("path", { d: `M${points.map((point) => video.meanFace[point]).join("L")}` });
  const group = shape(
    "g",
    {},
    shape("title", {}, name.replace("_", " ")),
    reach,
    ...points.map((point) => dots[point]),
  );
  group.addEventListener("click", (event) => select(event.shiftKey ? [...session.selection, ...points] : points));
  byId("diagram").append(group);
}

function facts(face) {
  const degrees = (axis) => (face?.pose ? `${Math.round((face.pose[axis] * 180) / Math.PI)}°` : "–");
  return {
    Confidence: face?.confidence?.toFixed(2) ?? "–",
    Yaw: degrees(4),
    Pitch: degrees(3),
    Roll: degrees(5),
    Pinned: face?.points ? face.pinned.length : "–",
    Hidden: face?.points ? face.hidden.length : "–",
  };
}

function hint(face) {
  if (session.boxing) return "Drag a box around the face, from the brows to the chin. Esc cancels.";
  if (session.playing || !chosenPerson() || face?.points) return "";
  const name = nameOf(session.personId);
  if (face) return `Only the head of ${name} was followed here. Press B and draw a box to add the points.`;
  const absent = chosenPerson().absent.some(
    ([start, stop]) => start <= session.shown.frame && session.shown.frame < stop,
  );
  return absent
    ? `${name} is marked absent here.`
    : `${name} has no face in this frame. If it was missed, press B and draw a box.`;
}

watch(["shown", "drafts", "personId", "selection", "boxing", "playing", "overview"], () => {
  const face = chosenFace();
  dots.forEach((dot, point) => {
    dot.classList.toggle("selected", session.selection.has(point));
    for (const mark of ["pinned", "hidden"]) dot.classList.toggle(mark, Boolean(face?.[mark].includes(point)));
  });
  const rows = Object.entries(facts(face)).flatMap(([term, value]) => [
    element("dt", {}, term),
    element("dd", {}, value),
  ]);
  byId("face-facts").replaceChildren(...rows);
  byId("face-source").textContent = face ? (SOURCES[face.step] ?? "") : "none";
  Object.assign(byId("hint"), { textContent: hint(face), hidden: !hint(face) });
});
