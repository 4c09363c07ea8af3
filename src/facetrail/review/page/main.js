import "./controls.js";
import "./inspector.js";
import "./overlay.js";
import "./timeline.js";
import { byId, toast } from "./dom.js";
import { goTo } from "./player.js";
import { session, update, video } from "./session.js";

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, "error"));

document.title = `${video.name} · facetrail`;
byId("video-name").textContent = video.name;

const { overview } = session;
const [first] = overview.people;
update({ overview, personId: first?.id ?? null });
await goTo(first?.first ?? video.first);
