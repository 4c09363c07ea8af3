// The facts of the chosen face, and a diagram in which a click selects a group of points.

import { byId, element } from "./dom.js";
import { coveredPoints, select } from "./points.js";
import { chosenFace, session, video, watch } from "./session.js";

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

const figure = (value) => value?.toFixed(Math.abs(value) < 10 ? 2 : 0) ?? "–";
const fact = (term, value, title = "") => [element("dt", { title }, term), element("dd", { title }, value)];

function facts(face) {
  return [
    fact("Confidence", figure(face?.confidence)),
    fact("Pinned", face?.points ? face.pinned.length : "–"),
    fact("Hidden", face?.points ? face.hidden.length + coveredPoints(face).length : "–"),
  ];
}

/** A line for each measure. Its series are named there if their names are short, and else under the pointer. */
function measures(face) {
  return video.measures.map(([name, title]) => {
    const series = face?.measures?.find(([own]) => own === name)?.[1] ?? [];
    const names = series.map(([own]) => own).join(", ");
    const term = series.length > 1 && names.length < 20 ? names[0].toUpperCase() + names.slice(1) : title.split(",")[0];
    return fact(term, series.map(([, value]) => figure(value)).join(" · ") || "–", `${title}: ${names}`);
  });
}

watch(["shown", "drafts", "personId", "selection"], () => {
  const face = chosenFace();
  dots.forEach((dot, point) => {
    dot.classList.toggle("selected", session.selection.has(point));
    for (const mark of ["pinned", "hidden"]) dot.classList.toggle(mark, Boolean(face?.[mark].includes(point)));
  });
  byId("face-facts").replaceChildren(...facts(face).flat());
  byId("measures").replaceChildren(...measures(face).flat());
  byId("face-source").textContent = face ? (SOURCES[face.step] ?? "") : "none";
});
