// The ruler and the lanes: scrubbing, marking a range, and zooming in time.

import { byId, clamp, clock, freshContext, oncePerPaint, theme } from "./dom.js";
import { drawLane, LANE_HEIGHT } from "./lanes.js";
import { goTo } from "./player.js";
import { drawPlot } from "./plot.js";
import { choosePerson, session, timeOf, update, video, watch } from "./session.js";

const [ruler, canvas, scroller] = [byId("ruler"), byId("lanes"), byId("lanes-window")];
const plotCanvas = byId("plot");
// These are redrawn only when more than the playhead has moved.
const [lanes, plot] = [new OffscreenCanvas(1, 1), new OffscreenCanvas(1, 1)];
const TOTAL = video.last + 1 - video.first;

const span = {
  start: video.first,
  stop: video.last + 1,
  left: 130,
  get right() {
    return canvas.clientWidth - 14;
  },
  get frameWidth() {
    return (this.right - this.left) / (this.stop - this.start);
  },
  x(frame) {
    return this.left + (frame - this.start) * this.frameWidth;
  },
  frameAt(x) {
    return this.start + (x - this.left) / this.frameWidth;
  },
};
let stale = true;

function showSpan(start, length) {
  span.start = clamp(start, video.first, video.last + 1 - length);
  span.stop = span.start + length;
  redrawAll();
}

function drawLanes() {
  Object.assign(lanes, { width: canvas.width, height: canvas.height });
  const context = Object.assign(lanes.getContext("2d"), { font: "12px system-ui, sans-serif" });
  session.overview.people.forEach((person, lane) => {
    const top = lane * LANE_HEIGHT - scroller.scrollTop;
    if (top < -LANE_HEIGHT || top > canvas.clientHeight) return;
    context.save();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, top * devicePixelRatio);
    drawLane(context, person, span);
    context.restore();
  });
}

function redrawPlot() {
  const context = freshContext(plotCanvas);
  if (stale) {
    const kept = Object.assign(plot, { width: plotCanvas.width, height: plotCanvas.height }).getContext("2d");
    kept.scale(devicePixelRatio, devicePixelRatio);
    if (session.plot) drawPlot(kept, span, plotCanvas.clientHeight);
  }
  context.drawImage(plot, 0, 0, plotCanvas.clientWidth, plotCanvas.clientHeight);
  drawPlayhead(context, plotCanvas.clientHeight);
}

function drawRuler(context) {
  const least = 110 / span.frameWidth;
  const stride = [1, 2, 5, 10]
    .map((digit) => digit * 10 ** Math.max(Math.floor(Math.log10(least)), 0))
    .find((one) => one >= least);
  for (let number = Math.ceil((span.start + 1) / stride) * stride; number <= span.stop; number += stride) {
    const x = Math.round(span.x(number - 0.5));
    Object.assign(context, { fillStyle: theme("hover") }).fillRect(x, 6, 1, 18);
    const label = `${number} · ${clock(timeOf(number - 1), stride < 4 * video.fps ? 1 : 0)}`;
    if (x + context.measureText(label).width > span.right) break;
    Object.assign(context, { fillStyle: theme("quiet") }).fillText(label, x + 5, 16);
  }
}

function drawPlayhead(context, height) {
  context.clip(new Path2D(`M${span.left} 0H${span.right}v${height}H${span.left}z`));
  if (session.range) {
    const [first, last] = session.range;
    context.fillStyle = "#8ab4ff48";
    context.fillRect(span.x(first), 0, Math.max((last + 1 - first) * span.frameWidth, 1), height);
  }
  Object.assign(context, { fillStyle: "#fff" }).fillRect(span.x(session.shown.frame + 0.5) - 1, 0, 2, height);
}

const redraw = oncePerPaint(() => {
  scroller.style.setProperty("--lanes", `${Math.max(session.overview.people.length, 1) * LANE_HEIGHT}px`);
  const [top, below] = [freshContext(ruler), freshContext(canvas)];
  if (stale) drawLanes();
  below.drawImage(lanes, 0, 0, canvas.clientWidth, canvas.clientHeight);
  drawRuler(top);
  drawPlayhead(top, ruler.clientHeight);
  drawPlayhead(below, canvas.clientHeight);
  if (!plotCanvas.hidden) redrawPlot();
  stale = false;
});

function redrawAll() {
  stale = true;
  redraw();
}

const frameUnder = (event) =>
  clamp(Math.floor(span.frameAt(event.offsetX)), Math.floor(span.start), Math.ceil(span.stop) - 1);

function press(event) {
  const lane = Math.floor((event.offsetY + scroller.scrollTop) / LANE_HEIGHT);
  const person = event.target === canvas && session.overview.people[lane];
  if (person) choosePerson(person.id);
  if (event.offsetX < span.left - 4) return;
  const [surface, anchor] = [event.target, event.shiftKey ? frameUnder(event) : null];
  surface.setPointerCapture(event.pointerId);
  surface.onlostpointercapture = () => (surface.onpointermove = null);
  surface.onpointermove = (move) => {
    const frame = frameUnder(move);
    if (anchor !== null) update({ range: [Math.min(anchor, frame), Math.max(anchor, frame)] });
    goTo(frame);
  };
  surface.onpointermove(event);
}

function wheel(event) {
  if (event.offsetX < span.left) return; // over the names, the wheel scrolls the lanes
  event.preventDefault();
  const length = span.stop - span.start;
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    showSpan(span.start + (event.deltaX || event.deltaY) / span.frameWidth, length);
  } else {
    const [about, wanted] = [
      span.frameAt(event.offsetX),
      clamp(length * Math.exp(event.deltaY * 0.003), Math.min(30, TOTAL), TOTAL),
    ];
    showSpan(about - ((about - span.start) * wanted) / length, wanted);
  }
}

for (const surface of [ruler, canvas, plotCanvas]) {
  surface.addEventListener("pointerdown", press);
  surface.addEventListener("wheel", wheel);
}
scroller.addEventListener("scroll", redrawAll);
new ResizeObserver(redrawAll).observe(canvas);
watch(["overview", "personId", "queue", "changes", "plot"], redrawAll);
watch(["range"], redraw);
watch(["shown"], () => {
  const [{ frame }, length] = [session.shown, span.stop - span.start];
  if (frame + 1 <= span.start || frame >= span.stop) showSpan(frame - length / 2, length);
  redraw();
});
watch(["personId"], () => {
  const top = session.overview.people.findIndex(({ id }) => id === session.personId) * LANE_HEIGHT;
  scroller.scrollTop = clamp(scroller.scrollTop, top + LANE_HEIGHT - scroller.clientHeight, top);
});
