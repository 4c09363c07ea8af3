// Sends changes one at a time, in order, and calls them saved only when the server says that they are on disk.

import { CONFLICT, get, post, REFUSED, UNREACHABLE } from "./api.js";
import { askAboutConflict } from "./conflicts.js";
import { ask } from "./dialog.js";
import { byId, toast } from "./dom.js";
import { forgetFaces } from "./frames.js";
import { refresh } from "./player.js";
import { choosePerson, chosenPerson, session, update, watch } from "./session.js";
import { Line } from "./turns.js";

const line = new Line();
let waiting = 0;
let stuck = false;

export const unsaved = () => waiting > 0 || session.drafts.size > 0;

function showState() {
  const trouble = stuck ? "Not saved" : session.trouble;
  const [className, textContent] = trouble ? ["failed", trouble] : unsaved() ? ["saving", "Saving…"] : ["", "Saved"];
  Object.assign(byId("save-state"), { className, textContent });
}

/** Run `work` once every earlier change has been dealt with. */
export const afterSaving = (work) => line.join(work);

/**
 * Show a new state of the result. If this page alone made it, what the user has begun since is based on it too.
 * After a change from elsewhere it keeps its older basis, by which the server knows what the user had not seen.
 */
async function adopt(overview, own = false) {
  forgetFaces();
  await refresh();
  const same = own || overview.basis.revision === session.basis.revision;
  update({ overview, basis: same ? Object.assign(session.basis, overview.basis) : { ...overview.basis } });
  if (!chosenPerson()) choosePerson(overview.people[0]?.id ?? null);
}

/** Catch up with changes made elsewhere. */
export const catchUp = () => afterSaving(async () => adopt(await get("overview")));

/**
 * Resolves to the server's answer once the change is on disk, or to null if the user gave it up. It rejects if the
 * change makes no sense. `basis` is `session.basis` from the moment at which the user began it.
 */
export async function save(path, body = {}, basis = session.basis) {
  waiting += 1;
  showState();
  try {
    return await afterSaving(async () => send(path, await body, basis));
  } finally {
    waiting -= 1;
    showState();
  }
}

async function send(path, body, basis) {
  try {
    const answer = await post(path, { ...body, basis });
    update({ trouble: "" });
    await adopt(answer.overview, answer.alone && basis === session.basis);
    return answer;
  } catch (error) {
    if (error.status === REFUSED) throw error;
    if (error.status !== CONFLICT) return (await asking(askAfterFailure(error))) && send(path, body, basis);
    await adopt(error.answer.overview);
    const kept = await asking(askAboutConflict(body, error.answer));
    return kept && send(path, kept, session.basis);
  }
}

async function asking(question) {
  stuck = true;
  showState();
  const answer = await question;
  stuck = false;
  if (!answer) toast("Your change was left out.", "error");
  return answer;
}

function askAfterFailure({ message, status }) {
  const text = status === UNREACHABLE ? `${message} Then come back to this tab, and press Try again.` : message;
  return ask({ title: "Your last change is not saved", text, confirm: "Try again", cancel: "Drop it", weighty: true });
}

watch(["drafts", "overview", "trouble"], showState);
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
