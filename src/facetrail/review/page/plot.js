// A plot of one measure of the chosen person, under the lanes and on their time axis.

import { get } from "./api.js";
import { byId, element, theme } from "./dom.js";
import { columns } from "./lanes.js";
import { chosenPerson, keep, session, update, video, watch } from "./session.js";

const menu = byId("plotted");
const COLOURS = ["#ff9d5c", "#4cc38a", "#6cb6ff", "#e3a8ff", "#e4e7ec"];
const MARGIN = 5;
let asked = 0;

menu.append(...video.plots.map(([value, title]) => element("option", { value }, title)));
menu.value = keep("plotted", () => menu.value) ?? "";

async function fetchPlot() {
  const own = ++asked;
  const plot = menu.value && chosenPerson() ? await get(`series/${session.personId}/${menu.value}`) : null;
  if (own !== asked) return;
  byId("plot").hidden = !menu.value;
  update({ plot });
}

/** Each pixel column shows its lowest and highest value, so that a blink still shows in an hour. */
export function drawPlot(context, span, height) {
  const { low, high, series } = session.plot;
  const y = (share) => MARGIN + (1 - share) * (height - 2 * MARGIN);
  Object.assign(context, { fillStyle: theme("stage") }).fillRect(span.left, 2, span.right - span.left, height - 4);
  series.forEach(([name, runs], index) => {
    Object.assign(context, { fillStyle: COLOURS[index % COLOURS.length], font: "11px system-ui, sans-serif" });
    context.fillText(name.replaceAll("_", " "), 14, 14 + 13 * index, span.left - 20);
    const [lows, highs] = [Math.min, Math.max].map((pick) => columns(runs, span, pick));
    for (const [x, share] of highs) {
      const left = Math.max(x, span.left);
      const width = Math.min(x + Math.ceil(span.frameWidth), span.right) - left;
      context.fillRect(left, y(share) - 1, width, y(lows.get(x)) - y(share) + 2);
    }
  });
  context.fillStyle = theme("quiet");
  context.fillText(high, span.left + 4, 14);
  context.fillText(low, span.left + 4, height - 6);
}

menu.addEventListener("change", fetchPlot);
watch(["overview", "personId"], fetchPlot);
