// The pictures and faces of frames, fetched once and a little ahead of need.

import { get, request } from "./api.js";
import { video } from "./session.js";

const FRAMES_A_CHUNK = 25;
const KEPT_CHUNKS = 40;
const KEPT_PICTURES = Math.max(8, Math.min(64, Math.floor(60e6 / video.pixels)));
const AHEAD = Math.min(10, KEPT_PICTURES / 2 - 1);

const pictures = new Map();
const chunks = new Map();
let lookout = 0;

/** The promise under `key`, made if need be. The least recently used go first, and failures are not kept. */
function remember(cache, limit, key, make) {
  const promise = cache.get(key) ?? make();
  if (!cache.delete(key)) promise.catch(() => cache.delete(key));
  cache.set(key, promise);
  if (cache.size > limit) cache.delete(cache.keys().next().value);
  return promise;
}

async function getPicture(frame) {
  const response = await request(`frames/${frame}`);
  const fault = decodeURIComponent(response.headers.get("X-Fault") ?? "");
  return { picture: await createImageBitmap(await response.blob()), fault };
}

/** What `session.shown` holds, for any frame. */
export async function loadFrame(frame) {
  const start = frame - ((frame - video.first) % FRAMES_A_CHUNK);
  const [picture, chunk] = await Promise.all([
    remember(pictures, KEPT_PICTURES, frame, () => getPicture(frame)),
    remember(chunks, KEPT_CHUNKS, start, () => get(`faces/${start}/${start + FRAMES_A_CHUNK}`)),
  ]);
  const faces = chunk.faces.filter((face) => face.frame === frame);
  return { frame, ...picture, aspect: chunk.aspects[frame - start], faces };
}

export function forgetFaces() {
  chunks.clear();
}

export function stopLookingAhead() {
  lookout += 1;
}

/** Both neighbours, then on by `stride`. One frame at a time, so that a jump never waits behind more than one. */
export async function lookAhead(frame, stride) {
  const own = ++lookout;
  const further = Array.from({ length: AHEAD - 1 }, (_, count) => frame + (count + 2) * stride);
  for (const next of [frame + stride, frame - stride, ...further]) {
    if (own !== lookout) return;
    if (next < video.first || next > video.last) continue;
    await loadFrame(next).catch(() => {}); // the failure is told if that frame is asked for
  }
}
