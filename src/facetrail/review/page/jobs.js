// Refit and export, which run on the server in the background, and the watch on changes made elsewhere.

import { get, post } from "./api.js";
import { ask, choice, field } from "./dialog.js";
import { byId, counted, element, toast } from "./dom.js";
import { goTo } from "./player.js";
import { afterSaving, catchUp, reportTrouble } from "./saving.js";
import { nameOf, session, update, video, watch } from "./session.js";

const [BUSY_POLL, IDLE_POLL] = [200, 1500];
let timer = null;
let awaited = null;
let changesFor = null;

export const chosenChange = () => session.changes?.find(({ id }) => id === session.personId);
export const goToLargestChange = () => goTo(chosenChange().largestAt);

async function start(kind, options) {
  const job = await afterSaving(() => post(kind, options));
  awaited = job.number;
  update({ job });
  schedule();
}

export const refit = () => start("refit");

export async function exportResult() {
  const people = session.overview.people.map(({ id }) => [id, nameOf(id)]);
  const content = [
    field(
      "Format",
      choice(
        "format",
        video.formats.map((format) => [format, format]),
      ),
    ),
    field("People", choice("person", [["", "Everyone"], ...people])),
    field(
      "Write the frames too, for formats that refer to images",
      element("input", { type: "checkbox", name: "frames" }),
    ),
  ];
  const note = session.overview.refitDue ? " The latest edits have not been through a refit yet." : "";
  const answer = await ask({
    title: "Export",
    text: `Files go to ${video.exportFolder}.${note}`,
    content,
    confirm: "Export",
  });
  if (!answer) return;
  await start("export", {
    format: answer.format,
    person: answer.person ? Number(answer.person) : null,
    frames: "frames" in answer,
  });
}

function announce({ kind, message, failed }) {
  if (failed) toast(message, "error");
  else if (kind === "export") ask({ title: "Exported", text: message, cancel: null });
  else {
    toast(message);
    update({ comparing: true });
  }
}

async function poll() {
  try {
    const { stamp, job } = await get("status");
    reportTrouble("");
    if (stamp !== session.overview.stamp) await catchUp();
    update({ job });
    if (job && !job.running && job.number === awaited) {
      awaited = null;
      announce(job);
    }
  } catch (error) {
    reportTrouble(error.status ? error.message : "The server has stopped");
  }
  schedule();
}

function schedule() {
  clearTimeout(timer);
  timer = setTimeout(poll, session.job?.running || awaited ? BUSY_POLL : IDLE_POLL);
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

schedule();
