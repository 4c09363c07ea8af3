// Stepping, jumping and playing.

import { byId, clamp, clock, toast } from "./dom.js";
import { loadFrame, lookAhead, stopLookingAhead } from "./frames.js";
import { session, timeOf, update, video, watch } from "./session.js";

let wanted = video.first;
let loading = null;

/** Show a frame. While one is on its way, only the latest wish is kept, so that scrubbing never falls behind. */
function show(frame) {
  wanted = clamp(Math.round(frame), video.first, video.last);
  stopLookingAhead();
  loading ??= catchUp().finally(() => (loading = null));
  return loading;
}

async function catchUp() {
  const from = session.shown.frame;
  try {
    do update({ shown: await loadFrame(wanted) });
    while (session.shown.frame !== wanted);
    lookAhead(wanted, wanted < from && wanted >= from - 10 ? -1 : 1);
  } catch (error) {
    wanted = session.shown.frame;
    update({ playing: false });
    toast(error.message, "error");
  }
}

export function goTo(frame) {
  if (session.playing) update({ playing: false });
  return show(frame);
}

export const isOnItsWay = () => wanted !== session.shown.frame;
export const step = (count) => goTo(wanted + count);

/** Load the frame on screen again, after its faces have changed. */
export async function refresh() {
  await loading;
  await show(wanted);
}

export async function togglePlay() {
  update({ playing: session.playing ? false : Symbol("this run") });
  const run = session.playing;
  if (run && wanted === video.last) await show(video.first);
  let [time, then] = [timeOf(wanted), performance.now()];
  while (run && session.playing === run) {
    await new Promise(requestAnimationFrame);
    const now = performance.now();
    time += (Math.min(now - then, 100) / 1000) * byId("speed").value; // a slow frame delays the rest, and skips few
    then = now;
    let due = wanted;
    while (due < video.last && timeOf(due + 1) <= time) due += 1;
    if (due !== wanted && session.playing === run) await show(due);
    if (wanted === video.last) update({ playing: false });
  }
}

const number = Object.assign(byId("frame-number"), { min: video.first + 1, max: video.last + 1 });
number.addEventListener("change", () => {
  goTo(number.value ? number.value - 1 : wanted);
  number.blur();
});

watch(["shown"], () => {
  const { frame } = session.shown;
  if (document.activeElement !== number) number.value = frame + 1;
  const name = video.fileNames[frame - video.first];
  byId("frame-time").textContent = `of ${video.last + 1} · ${clock(timeOf(frame))}${name ? ` · ${name}` : ""}`;
});
