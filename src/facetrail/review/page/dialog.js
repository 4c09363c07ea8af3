// The one modal dialog.

import { byId, element } from "./dom.js";

const dialog = byId("dialog");
let line = Promise.resolve();

export const field = (label, control) => element("label", {}, label, control);

export function choice(name, options) {
  return element("select", { name }, ...options.map(([value, text]) => element("option", { value }, text)));
}

/** Resolves to the values of the named controls in `content`, or to null if cancelled. Dialogs wait their turn. */
export function ask(question) {
  line = line.then(() => open(question));
  return line;
}

function open({ title, text, content = [], confirm = "OK", cancel = "Cancel" }) {
  const buttons = [element("button", { className: "primary", value: "yes" }, confirm)];
  if (cancel) buttons.push(element("button", { formNoValidate: true }, cancel));
  const lead = [element("h1", {}, title), text ? element("p", {}, text) : ""];
  const form = element("form", { method: "dialog" }, ...lead, ...content, element("menu", {}, ...buttons));
  dialog.replaceChildren(form);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null);
  });
}
