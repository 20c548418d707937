// The state at any step: recorded changes are applied going on, and taken back going back.

/** @typedef {{value: number, flags: number, turn: number}} Held */

/** @type {Held} */
const NOTHING_HELD = {value: 0, flags: 0, turn: 0};

class Replay {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    this.length = recording.steps.address.length;
    this.step = 0;
    this.applied = 0;
    /** @type {Map<number, number>[]} for each part and slot, the change that holds now */
    this.latest = [...recording.caches, ...recording.tables].map(() => new Map());
    /** For each change, the one that it replaced, or -1. */
    this.replaced = new Int32Array(recording.changes.step.length);
    this.goTo(0);
  }

  /** @param {number} step */
  goTo(step) {
    const {part, slot, step: steps} = this.recording.changes;
    this.step = Math.max(0, Math.min(step, this.length));
    const wanted = countBelow(steps, this.step + 1);
    for (; this.applied < wanted; this.applied++) {
      const at = this.applied;
      this.replaced[at] = this.changeAt(part[at], slot[at]);
      this.latest[part[at]].set(slot[at], at);
    }
    while (this.applied > wanted) {
      const at = --this.applied;
      this.latest[part[at]].set(slot[at], this.replaced[at]);
    }
  }

  /**
   * @param {number} part
   * @param {number} slot
   */
  changeAt(part, slot) {
    const change = this.latest[part].get(slot);
    return change === undefined ? -1 : change;
  }

  /**
   * @param {number} change
   * @returns {Held}
   */
  heldAfter(change) {
    const {value, flags, turn} = this.recording.changes;
    if (change < 0) return NOTHING_HELD;
    return {value: value[change], flags: flags[change], turn: turn[change]};
  }

  /**
   * @param {number} part
   * @param {number} slot
   */
  held(part, slot) {
    return this.heldAfter(this.changeAt(part, slot));
  }

  /**
   * @param {number} part
   * @param {number} set
   */
  waysOf(part, set) {
    const {ways} = this.recording.caches[part];
    return numbersFrom(0, ways).map(way => this.held(part, set * ways + way));
  }

  /** What the present step changed, and what changed on the way to it. */
  changesNow() {
    const {changes} = this.recording;
    return (this.step ? rowsOfStep(changes, this.step) : []).map(at => ({
      part: changes.part[at],
      slot: changes.slot[at],
      isOwn: changes.by_step[at] === 1,
      was: this.heldAfter(this.replaced[at]),
      is: this.heldAfter(at),
    }));
  }

  /** The lines that the present step asked of each cache. */
  visitsNow() {
    const {visits} = this.recording;
    return rowsOfStep(visits, this.step).map(at => ({
      part: visits.part[at],
      origin: visits.origin[at],
      isDemand: visits.origin[at] <= VISIT_ORIGINS.write,
      line: visits.line[at],
      answer: visits.answer[at],
      evicted: visits.evicted[at],
      wasDirty: visits.evicted_was_dirty[at] === 1,
    }));
  }

  /**
   * The earlier step that last took a line out of a cache, or 0 if no step did.
   * @param {number} part
   * @param {number} line
   */
  stepThatRemoved(part, line) {
    const {changes} = this.recording;
    for (let at = countBelow(changes.step, this.step) - 1; at >= 0; at--) {
      if (changes.part[at] !== part) continue;
      if (changes.value[at] === line) return 0;
      const before = this.replaced[at];
      if (before >= 0 && changes.value[before] === line) {
        return changes.by_step[at] ? changes.step[at] : 0;
      }
    }
    return 0;
  }
}
