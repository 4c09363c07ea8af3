// Lines of work that is done one piece at a time, in the order in which it was asked for.

export class Line {
  #last = Promise.resolve();
  /** The pieces that are under way or waiting. */
  length = 0;

  /** Run `work` once all before it has ended, well or not. */
  join(work) {
    this.length += 1;
    const done = this.#last.then(work).finally(() => (this.length -= 1));
    this.#last = done.catch(() => {});
    return done.then(); // a promise of its own, so that a failure that nobody handles is reported
  }
}

/** Keys and buttons take turns, so that each acts on what the one before has left on screen. */
export const commandLine = new Line();
