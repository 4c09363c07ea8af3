import "./controls.js";
import "./hints.js";
import "./inspector.js";
import "./overlay.js";
import "./timeline.js";
import { byId, toast } from "./dom.js";
import { goTo, here } from "./player.js";
import { keep, personOf, session, update, video } from "./session.js";

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, "error"));

document.title = `${video.name} · facetrail`;
byId("video-name").textContent = video.name;
document.querySelector("[data-command=sound]").hidden = !video.hasSound;

const { overview, view } = session;
const person = personOf(keep("person", () => session.personId)) ?? overview.people[0];
update({ overview, view, personId: person?.id ?? null });
await goTo(keep("frame", here) ?? person?.first ?? video.first);
