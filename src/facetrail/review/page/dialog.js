// The one modal dialog.

import { byId, element } from "./dom.js";
import { Line } from "./turns.js";

const dialog = byId("dialog");
const line = new Line();

export const field = (label, control) => element("label", {}, label, control);

export function choice(name, options) {
  return element("select", { name }, ...options.map(([value, text]) => element("option", { value }, text)));
}

/**
 * Resolves to the values of the named controls in `content`, or to null if cancelled. Dialogs wait their turn.
 * A `weighty` one takes only its buttons for an answer: neither Esc, nor an Enter that was meant for the editor.
 */
export const ask = (question) => line.join(() => open(question));

async function open({ title, text, content = [], confirm = "OK", cancel = "Cancel", weighty = false }) {
  const buttons = [element("button", { className: "primary", value: "yes" }, confirm)];
  if (cancel) buttons.push(element("button", { formNoValidate: true, value: "no" }, cancel));
  const heading = element("h1", {}, title);
  // With nothing to fill in, the focus would go to a button, and scroll a long text to its end.
  if (weighty || (content.length && !cancel)) Object.assign(heading, { tabIndex: -1, autofocus: true });
  const parts = [heading, text ? element("p", {}, text) : "", ...content, element("menu", {}, ...buttons)];
  const form = element("form", { method: "dialog" }, ...parts);
  dialog.replaceChildren(form);
  do {
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((resolve) => (dialog.onclose = resolve));
  } while (weighty && !dialog.returnValue);
  return dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null;
}
