// Stepping, jumping and playing.

import { byId, clamp, clock, toast } from "./dom.js";
import { loadFrame, lookAhead, stopLookingAhead } from "./frames.js";
import { session, timeOf, update, video, watch } from "./session.js";
import { followSound } from "./sound.js";

const number = Object.assign(byId("frame-number"), { min: video.first + 1, max: video.last + 1 });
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
    for (let shown = null; shown?.frame !== wanted; ) {
      const { playing } = session;
      shown = await loadFrame(wanted);
      if (playing === session.playing || shown.frame === wanted) update({ shown }); // a pause leaves no frame to come
    }
    lookAhead(wanted, wanted < from && wanted >= from - 10 ? -1 : 1);
    return true;
  } catch (error) {
    wanted = session.shown.frame;
    update({ playing: false });
    toast(error.message, "error");
    return false;
  }
}

/** Stop playback at the frame that is on screen. */
export function pause() {
  if (!session.playing) return;
  wanted = session.shown.frame;
  update({ playing: false });
}

export function goTo(frame) {
  pause();
  return show(frame);
}

/** The frame that the user means by "here": the one on screen, or the one that they have just asked for. */
export const here = () => (session.playing ? session.shown.frame : wanted);
export const isOnItsWay = () => wanted !== session.shown.frame;
/** Resolves to whether the frame that is on its way has come. */
export const arrival = () => loading;
export const step = (count) => goTo(here() + count);

/** Load the frame on screen again, after its faces have changed. */
export async function refresh() {
  await loading;
  await show(wanted);
}

export async function togglePlay() {
  if (session.playing) return pause();
  const run = Symbol("this run");
  update({ playing: run });
  if (wanted === video.last) await show(video.first);
  let [time, then] = [timeOf(wanted), performance.now()];
  while (session.playing === run) {
    const [now, speed] = [performance.now(), Number(byId("speed").value)];
    // Without sound to keep up with, a slow frame delays the rest, and skips few.
    time = followSound(time, speed) ?? time + (Math.min(now - then, 100) / 1000) * speed;
    then = now;
    let due = wanted;
    while (due < video.last && timeOf(due + 1) <= time) due += 1;
    if (due !== wanted) await show(due);
    if (session.shown.frame === video.last) pause();
    await new Promise(requestAnimationFrame);
  }
}

function showNumber(frame) {
  number.value = number.defaultValue = frame + 1;
}

number.addEventListener("focus", () => {
  pause();
  number.select();
});
number.addEventListener("change", () => {
  if (!number.validity.valid) toast(`The frames are numbered from ${number.min} to ${number.max}.`, "error");
  goTo(number.value ? number.value - 1 : wanted);
  showNumber(wanted);
});

watch(["shown"], () => {
  const { frame } = session.shown;
  if (number.value === number.defaultValue) showNumber(frame); // or else the user is typing
  const name = video.fileNames[frame - video.first];
  byId("frame-time").textContent = `of ${video.last + 1} · ${clock(timeOf(frame))}${name ? ` · ${name}` : ""}`;
});
