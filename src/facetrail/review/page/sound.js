// The video's sound during playback. It sets the pace, since a skipped frame is less of a loss than a skipped word.

import { byId } from "./dom.js";
import { session, timeOf, video, watch } from "./session.js";

const audio = byId("sound");
let started = false;
let heard = null;

/** Start the sound at `time` of the video, as soon as it is ready. Returns its own time whenever that has moved. */
export function followSound(time, speed) {
  if (!video.hasSound || !session.sound) return null;
  if (!audio.src) audio.src = "api/sound";
  if (audio.readyState < audio.HAVE_METADATA) return null;
  if (audio.playbackRate !== speed) audio.playbackRate = speed;
  if (!started && time - timeOf(video.first) < audio.duration) {
    started = true;
    audio.currentTime = time - timeOf(video.first);
    heard = audio.currentTime;
    audio.play().catch(() => {}); // as when it is paused again at once
  }
  if (!started || audio.currentTime === heard) return null;
  heard = audio.currentTime;
  return timeOf(video.first) + heard;
}

watch(["playing", "sound"], () => {
  audio.pause();
  started = false;
  if (audio.error) audio.removeAttribute("src"); // so that it is asked for again, as after a restart of the server
});
