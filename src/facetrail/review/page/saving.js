// Sends changes one at a time, in order, and calls them saved only when the server says that they are on disk.

import { get, post } from "./api.js";
import { ask } from "./dialog.js";
import { byId, toast } from "./dom.js";
import { forgetFaces } from "./frames.js";
import { refresh } from "./player.js";
import { choosePerson, chosenPerson, session, update, watch } from "./session.js";

const CONFLICT = 409;
const REFUSED = 400;

let line = Promise.resolve();
let waiting = 0;
let trouble = "";
let conflicts = 0;

const unsaved = () => waiting > 0 || session.drafts.size > 0;

function showState() {
  const [className, textContent] = trouble ? ["failed", trouble] : unsaved() ? ["saving", "Saving…"] : ["", "Saved"];
  Object.assign(byId("save-state"), { className, textContent });
}

export function reportTrouble(text) {
  trouble = text;
  showState();
}

/** Run `work` once every earlier change has been dealt with. */
export function afterSaving(work) {
  const done = line.then(work);
  line = done.catch(() => {});
  return done;
}

/** The new revision counts only once its faces are on screen: an edit must never be made on older ones. */
async function adopt(overview, wanted = () => true) {
  forgetFaces();
  await refresh();
  if (!wanted()) return;
  update({ overview });
  if (!chosenPerson()) choosePerson(overview.people[0]?.id ?? null);
}

/** Catch up with changes made elsewhere, unless that would hide a conflict with one that is being made here. */
export function catchUp() {
  return afterSaving(async () => unsaved() || adopt(await get("overview"), () => !unsaved()));
}

/** Resolves to the server's answer once the change is on disk, or to null if it was not made. */
export async function save(path, body = {}) {
  // A change that waits behind a conflict was made without seeing the other side either, so it too must ask.
  const [conflictsSeen, seen] = [conflicts, session.overview];
  waiting += 1;
  showState();
  try {
    return await afterSaving(async () => send(path, await body, conflicts === conflictsSeen ? session.overview : seen));
  } finally {
    waiting -= 1;
    showState();
  }
}

/** `basis` is the overview on which the change was made. */
async function send(path, body, basis) {
  try {
    const answer = await post(path, { ...body, revision: basis.revision });
    reportTrouble("");
    await adopt(answer.overview);
    return answer;
  } catch (error) {
    if (error.status === REFUSED) {
      toast(error.message, "error");
      return null;
    }
    reportTrouble("Not saved");
    const again = await (error.status === CONFLICT ? askAfterConflict(body, basis) : askAfterFailure(error));
    reportTrouble("");
    return again ? send(path, body, session.overview) : null;
  }
}

async function askAfterConflict(body, { tracking }) {
  await adopt(await get("overview"));
  conflicts += 1;
  const title = "The result was changed elsewhere";
  const text = "Another tab or program changed it first, so your last change is not saved.";
  // Undo would now take back someone else's edit, and after a new tracking an id may mean someone else.
  if (!body.edit || tracking !== session.overview.tracking) {
    await ask({ title, text: `${text} Look at it again, and repeat the change.`, cancel: null });
    return false;
  }
  const latest = session.overview.undo ? ` The latest edit is: ${session.overview.undo}.` : "";
  return ask({ title, text: text + latest, confirm: "Save mine on top", cancel: "Drop mine" });
}

function askAfterFailure(error) {
  return ask({ title: "Your last change is not saved", text: error.message, confirm: "Try again", cancel: "Drop it" });
}

watch(["drafts", "overview"], showState);
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
