// The export dialog. The server says which formats there are, and which options each has.

import { ask, choice, field } from "./dialog.js";
import { element } from "./dom.js";
import { startJob } from "./jobs.js";
import { keep, nameOf, session, video } from "./session.js";

const { formats, options, folder } = video.exporting;
let last = keep("export", () => last) ?? { format: formats[0].name, folder };

/** Of the columns of the CSV, only a point's confidence shows that the user hid it. */
function optionField({ name, text, choices, kind }) {
  const input = () => element("input", { name, type: kind, step: "any" });
  const control = choices ? choice(name, choices.map((one) => [one, one])) : input();
  if (kind === "checkbox") control.checked = last[name] ?? (name === "point_confidence" && session.overview.hasHidden);
  else if (last[name] !== undefined) control.value = last[name];
  return field(text, control);
}

/** The options that apply to the chosen format, as the server takes them. */
function chosenOptions(answer) {
  const given = options.filter(({ name }) => answer[name]);
  const typed = (kind, text) => (kind === "checkbox" ? true : kind === "number" ? Number(text) : text);
  return Object.fromEntries(given.map(({ name, kind }) => [name, typed(kind, answer[name])]));
}

export async function exportResult(refusal) {
  const format = choice("format", formats.map(({ name, title }) => [name, title]));
  const [about, own] = [element("p"), element("div")];
  format.onchange = () => {
    about.textContent = formats.find(({ name }) => name === format.value).text;
    own.replaceChildren(...options.filter((option) => option.formats.includes(format.value)).map(optionField));
  };
  format.value = last.format;
  format.onchange();
  const people = session.overview.people.map(({ id }) => [id, nameOf(id)]);
  const content = [
    field("Format", format),
    about,
    field("People", choice("person", [["", "Everyone"], ...people])),
    field("Folder", element("input", { name: "folder", value: last.folder, required: true })),
    own,
  ];
  const text = refusal ?? (session.overview.refitDue && "The latest corrections have not been through a refit yet.");
  const answer = await ask({ title: "Export", text, content, confirm: "Export" });
  if (!answer) return;
  const person = answer.person ? Number(answer.person) : null;
  last = { format: answer.format, folder: answer.folder, ...chosenOptions(answer) };
  const body = { format: answer.format, folder: answer.folder, person, options: chosenOptions(answer) };
  await startJob("export", body).catch((error) => exportResult(error.message));
}
