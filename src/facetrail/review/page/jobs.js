// Refit and export, which run on the server in the background, and the watch on changes made elsewhere.

import { get, post } from "./api.js";
import { ask } from "./dialog.js";
import { byId, counted, element, toast } from "./dom.js";
import { goTo } from "./player.js";
import { afterSaving, catchUp } from "./saving.js";
import { keep, session, update, watch } from "./session.js";

const [BUSY_POLL, IDLE_POLL] = [200, 1500];
let timer = null;
/** The job that this tab started, until its end has been told. */
let awaited = keep("job", () => awaited) ?? null;
let changesFor = null;

export const chosenChange = () => session.changes?.find(({ id }) => id === session.personId);
export const goToLargestChange = () => goTo(chosenChange().largestAt);

export async function startJob(kind, body = {}) {
  awaited = { ...(await afterSaving(() => post(kind, body))), body };
  update({ job: awaited });
  schedule();
}

async function offerToReplace(message, body) {
  const text = `${message} Replace it, or cancel and export to another folder.`;
  if (await ask({ title: "A file is in the way", text, confirm: "Replace", weighty: true })) {
    await startJob("export", { ...body, options: { ...body.options, overwrite: true } });
  }
}

function announce({ kind, message, failed, in_the_way }, body) {
  if (in_the_way && !body.options.overwrite) offerToReplace(message, body);
  else if (failed) ask({ title: `The ${kind} failed`, text: message, cancel: null });
  else if (kind === "export") ask({ title: "Exported", text: message, cancel: null });
  else {
    toast(message);
    update({ comparing: true });
  }
}

async function poll() {
  const asked = awaited;
  try {
    const { stamp, job, ended, warning } = await get(`status?job=${asked?.id ?? ""}`);
    if (stamp !== session.overview.stamp) await catchUp();
    update({ trouble: "" });
    Object.assign(byId("warning"), { hidden: !warning, title: warning });
    if (asked === awaited) update({ job }); // or else the answer is older than the job
    if (asked && asked === awaited && (ended || job?.id !== asked.id)) {
      awaited = null;
      announce(ended ?? { kind: asked.kind, failed: true, message: "The server was stopped first. Please repeat it." }, asked.body);
    }
  } catch (error) {
    update({ trouble: error.status ? error.message : "The server has stopped" });
  }
  schedule();
}

function schedule() {
  clearTimeout(timer);
  timer = setTimeout(poll, !session.trouble && (session.job?.running || awaited) ? BUSY_POLL : IDLE_POLL);
}

watch(["job"], () => {
  const { running, stage, done, total } = session.job ?? {};
  byId("job").hidden = !running;
  byId("job-stage").textContent = stage;
  if (total) byId("job-progress").value = done / total;
  else byId("job-progress").removeAttribute("value");
});

watch(["overview"], async () => {
  const { refits, people } = session.overview;
  const key = JSON.stringify([refits, people.map(({ id, faces }) => [id, faces])]);
  if (key === changesFor) return;
  changesFor = key;
  update({ changes: await get("changes") });
});

watch(["changes", "personId"], () => {
  const change = chosenChange();
  byId("changes").hidden = !change;
  if (!change) return;
  const bold = (text) => element("b", {}, text);
  const added = change.added ? [" It added ", bold(counted(change.added, "face")), "."] : [];
  const moved = [
    bold(`${change.median.toFixed(1)} px`),
    " in a typical frame, and ",
    bold(`${change.largest.toFixed(1)} px`),
  ];
  byId("changes-text").replaceChildren("Points moved ", ...moved, ` in frame ${change.largestAt + 1}.`, ...added);
});

byId("warning").onclick = ({ target }) => ask({ title: target.textContent, text: target.title, cancel: null });
timer = setTimeout(poll);
