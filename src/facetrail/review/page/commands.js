// Everything that a key or a button can do. The help panel is drawn from this table.

import { toast } from "./dom.js";
import { exportResult } from "./exporting.js";
import { loadFrame } from "./frames.js";
import { showHelp } from "./help.js";
import { chosenChange, goToLargestChange, startJob } from "./jobs.js";
import { markAbsent, markRange, merge, remove, rename, split, visitNeighbour } from "./people.js";
import { goTo, here, step, togglePlay } from "./player.js";
import { isDragging } from "./pointer.js";
import { nudge, select, selectNeighbour, toggleHidden, uncorrect, unpin } from "./points.js";
import { acceptAndGoOn, moveInQueue } from "./queue.js";
import { save, unsaved } from "./saving.js";
import { ALL_POINTS, choosePerson, chosenFace, chosenPerson, editableFace, groupOf, personOf } from "./session.js";
import { session, update, video } from "./session.js";
import { commandLine } from "./turns.js";
import { showWholeFrame, toggleFollowing, zoom } from "./viewport.js";

const hasSelection = () => editableFace() && session.selection.size > 0;
const idle = () => !session.job?.running;
const toggle = (field) => ({ run: () => update({ [field]: !session[field] }), on: () => session[field] });

function nudging(key, direction, dx, dy) {
  const run = ({ shiftKey }) => nudge(dx * (shiftKey ? 2 : 0.25), dy * (shiftKey ? 2 : 0.25));
  return {
    keys: [key, `Shift+${key}`],
    text: `Nudge ${direction}, ¼ or 2 pixels`,
    run,
    when: hasSelection,
    edits: true,
    nudges: true,
    repeats: true,
  };
}

function goToCorrection(direction) {
  const [frame, { corrected }] = [here(), chosenPerson()];
  const next = direction > 0 ? corrected.find((one) => one > frame) : corrected.findLast((one) => one < frame);
  if (next !== undefined) goTo(next);
}

/** Undo or redo, and go to where it shows, unless the user has already gone on working on this frame. */
async function retrace(path, verb) {
  const answer = await save(path);
  if (!answer) return;
  toast(`${verb}: ${answer.label}`);
  if (answer.frame !== null) await loadFrame(answer.frame);
  if (commandLine.length > 1 || isDragging()) return;
  if (personOf(answer.person)) choosePerson(answer.person);
  if (answer.frame !== null) await goTo(answer.frame);
}

/**
 * `when` says if a command can run now, `on` if its switch is on, and `repeats` if a held key repeats it.
 * One that `edits` acts on a frame at rest. If it `mustBeSeen`, it is dropped while a frame is still on its way.
 */
export const SECTIONS = {
  Frames: {
    forward: { keys: ["→"], text: "Next frame", run: () => step(1), repeats: true },
    back: { keys: ["←"], text: "Previous frame", run: () => step(-1), repeats: true },
    leap: { keys: ["Shift+→"], text: "Ten frames on", run: () => step(10), repeats: true },
    leapBack: { keys: ["Shift+←"], text: "Ten frames back", run: () => step(-10), repeats: true },
    play: { keys: ["Space"], text: "Play or pause", run: togglePlay, on: () => session.playing },
    sound: { keys: ["K"], text: "Sound on or off", ...toggle("sound") },
    first: { keys: ["Home"], text: "First frame", run: () => goTo(video.first) },
    last: { keys: ["End"], text: "Last frame", run: () => goTo(video.last) },
    nextCorrection: { keys: ["."], text: "Next corrected frame", run: () => goToCorrection(1), when: chosenPerson },
    previousCorrection: {
      keys: [","],
      text: "Previous corrected frame",
      run: () => goToCorrection(-1),
      when: chosenPerson,
    },
  },
  Queue: {
    accept: {
      keys: ["Enter"],
      text: "Accept the face and go to the next",
      run: acceptAndGoOn,
      when: chosenPerson,
      edits: true,
      mustBeSeen: true,
    },
    skip: { keys: ["N"], text: "Skip to the next", run: () => moveInQueue(1), when: chosenPerson },
    previous: { keys: ["P"], text: "Back to the previous", run: () => moveInQueue(-1), when: chosenPerson },
  },
  Points: {
    up: nudging("W", "up", 0, -1),
    left: nudging("A", "left", -1, 0),
    down: nudging("S", "down", 0, 1),
    right: nudging("D", "right", 1, 0),
    nextPoint: { keys: ["E"], text: "Select the next point", run: () => selectNeighbour(1), repeats: true },
    previousPoint: { keys: ["Q"], text: "Select the previous point", run: () => selectNeighbour(-1), repeats: true },
    group: { keys: ["G"], text: "Select the whole group", run: () => select([...session.selection].flatMap(groupOf)) },
    all: { keys: ["Ctrl+A"], text: "Select all", run: () => select(ALL_POINTS) },
    none: {
      keys: ["Esc"],
      text: "Select nothing; cancel",
      run: () => update({ selection: new Set(), range: null, boxing: false }),
    },
    hide: { keys: ["H"], text: "Mark the selected points hidden, or not", run: toggleHidden, when: hasSelection, edits: true },
    unpin: {
      keys: ["U"],
      text: "Unpin the selected points, or all",
      run: unpin,
      edits: true,
      when: () => editableFace()?.pinned.length,
    },
    uncorrect: {
      keys: ["Del", "Backspace"],
      text: "Take back this frame's correction",
      run: uncorrect,
      edits: true,
      when: () => chosenPerson()?.corrected.includes(session.shown.frame),
    },
    assist: { keys: ["M"], text: "Let the model move unpinned points", ...toggle("assist") },
  },
  People: {
    nextPerson: { keys: ["↓"], text: "Next person", run: () => visitNeighbour(1), when: chosenPerson },
    previousPerson: { keys: ["↑"], text: "Previous person", run: () => visitNeighbour(-1), when: chosenPerson },
    box: { keys: ["B"], text: "Draw a box around a missed face", ...toggle("boxing") },
    rangeFirst: { keys: ["I"], text: "Begin a range here", run: () => markRange("first") },
    rangeLast: { keys: ["O"], text: "End the range here", run: () => markRange("last") },
    absent: {
      keys: ["X"],
      text: "Mark absent in the range, or this frame",
      run: markAbsent,
      edits: true,
      when: () => chosenPerson() && (session.range || chosenFace()),
    },
    rename: { keys: ["F2"], text: "Name this person", run: rename, when: chosenPerson, edits: true },
    merge: { button: "Merge…", text: "Join two ids that are one person", run: merge, edits: true, when: () => session.overview.people.length > 1 },
    split: {
      button: "Split here",
      text: "From this frame on, a new person",
      run: split,
      edits: true,
      when: () => chosenPerson()?.first < session.shown.frame && session.shown.frame <= chosenPerson().last,
    },
    delete: { button: "Delete", text: "Leave this person out", run: remove, edits: true, when: chosenPerson },
  },
  View: {
    follow: { keys: ["F"], text: "Keep the face in the middle", run: toggleFollowing, on: () => session.following },
    fit: { keys: ["0"], text: "Show the whole frame", run: showWholeFrame },
    zoomIn: { keys: ["+", "="], text: "Zoom in", run: () => zoom(1.25), repeats: true },
    zoomOut: { keys: ["-"], text: "Zoom out", run: () => zoom(0.8), repeats: true },
    peek: { keys: ["V"], text: "Hold to see the bare picture", run: () => update({ peeking: true }) },
    numbers: { keys: ["L"], text: "Show the points' numbers", ...toggle("numbers") },
    compare: { keys: ["C"], text: "Show the points before the last refit", ...toggle("comparing") },
    largestChange: { button: "Largest change", text: "Go to where the refit changed most", run: goToLargestChange, when: chosenChange },
  },
  Result: {
    undo: {
      keys: ["Ctrl+Z"],
      text: "Undo",
      run: () => retrace("undo", "Undone"),
      when: () => session.overview.undo || unsaved(),
      edits: true,
      retraces: true,
    },
    redo: {
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      text: "Redo",
      run: () => retrace("redo", "Redone"),
      when: () => session.overview.redo,
      edits: true,
      retraces: true,
    },
    refit: { keys: ["R"], text: "Learn from the corrections and refit", run: () => startJob("refit"), when: idle, edits: true },
    export: { keys: ["Ctrl+E"], text: "Export", run: () => exportResult(), when: idle, edits: true },
    help: { keys: ["?"], text: "This help", run: () => showHelp(SECTIONS) },
  },
};
