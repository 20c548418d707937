// Says in sentences what the present access did.

/** @param {string} outcome */
function outcomeBadge(outcome) {
  const {sign, colour} = STEP_OUTCOMES[outcome];
  const name = ["hit", "right", "wrong"].includes(outcome) ? outcome : `${outcome} miss`;
  return make("span", {class: `outcome is-${colour}`}, `${sign} ${name}`);
}

/** @param {string} text */
function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

class Story {
  /**
   * @param {Replay} replay
   * @param {DataNames} names
   */
  constructor(replay, names) {
    this.replay = replay;
    this.recording = replay.recording;
    this.names = names;
  }

  headline() {
    const {steps, caches} = this.recording, at = this.replay.step - 1;
    const verb = ["read", "write", "read and write"][steps.kind[at]];
    const what = this.names.ofStep(at + 1) ||
      fieldsOf(this.recording, caches[0], steps.address[at]).address;
    const who = caches[0].core === null ? "" : `core ${steps.core[at]}: `;
    return capitalised(`${who}${verb} ${what}`);
  }

  /**
   * @param {number} part
   * @param {number} line
   */
  lineName(part, line) {
    const cache = this.recording.caches[part];
    const holds = this.names.ofLine(cache, line, this.replay.step);
    return `tag ${fieldsOf(this.recording, cache, line).tag}${holds ? ` (${holds})` : ""}`;
  }

  /** @param {ReturnType<Replay["visitsNow"]>[number]} visit */
  aboutVisit(visit) {
    const {caches} = this.recording, cache = caches[visit.part];
    const {set, tag} = fieldsOf(this.recording, cache, visit.line);
    const way = this.replay.waysOf(visit.part, set).findIndex(each => each.value === visit.line);
    const where = `set ${set}` + (caches.length > 1 ? ` of ${cache.name}` : "");
    const inWay = cache.ways > 1 && way >= 0 ? ` way ${way}` : "";
    if (visit.origin === VISIT_ORIGINS.prefetch) {
      if (visit.answer === VISIT_ANSWERS.hit) return "";
      const line = this.lineName(visit.part, visit.line);
      return `A prefetch asks for ${line}, in ${where}.${this.aboutVictim(visit)}`;
    }
    const start = visit.isDemand ? capitalised(where) : `For a write from above, ${where}`;
    if (visit.answer === VISIT_ANSWERS.hit) {
      return `${start} has tag ${tag}${inWay && ` in${inWay}`}.`;
    }
    const source = ["", "", " from the victim buffer", " from a stream buffer"][visit.answer];
    const loading = way < 0 && !visit.evicted ? "and does not keep the line"
      : `so the line is loaded${source}${inWay && ` into${inWay}`}`;
    return `${start} lacks tag ${tag}, ${loading}.${this.aboutVictim(visit)}`;
  }

  /** @param {ReturnType<Replay["visitsNow"]>[number]} visit */
  aboutVictim(visit) {
    if (!visit.evicted) return "";
    const cache = this.recording.caches[visit.part], next = this.recording.caches[visit.part + 1];
    let fate = visit.wasDirty && cache.knowsDirty ? ", which is dirty and is written back" : "";
    if (next && next.isVictimBuffer) fate = ", which moves to the victim buffer";
    return ` That evicts ${this.lineName(visit.part, visit.evicted)}${fate}.`;
  }

  /** Changes that no request to that cache accounts for. */
  aboutOtherChanges() {
    const visits = this.replay.visitsNow(), said = new Set();
    for (const {part, was, is, isOwn} of this.replay.changesNow()) {
      if (!isOwn) continue;
      const cache = this.recording.caches[part], name = capitalised(cache.name);
      const visited = visits.filter(each => each.part === part);
      const [from, to] = [was, is].map(each => each.flags >> LINE_FLAGS.stateShift);
      if (was.value === is.value) {
        if (from !== to) said.add(`${name} goes from ${LINE_STATES[from]} to ${LINE_STATES[to]}.`);
        continue;
      }
      const wasAsked = cache.isVictimBuffer && visits.some(each => each.line === was.value);
      if (was.value && !wasAsked && !visited.some(each => each.evicted === was.value)) {
        let fate = was.flags & LINE_FLAGS.dirty && cache.knowsDirty ? ", which is dirty" : "";
        if (fate && cache.level === "D1" && cache.core === null) fate += " and is written back";
        said.add(`${name} loses ${this.lineName(part, was.value)}${fate}.`);
      }
      if (is.value && !cache.isVictimBuffer && !visited.some(each => each.line === is.value)) {
        said.add(`${name} takes in ${this.lineName(part, is.value)} from above.`);
      }
    }
    return [...said];
  }

  aboutMeanwhile() {
    const changed = this.replay.changesNow().filter(each => !each.isOwn);
    const names = [...new Set(changed.map(each => this.recording.caches[each.part].name))];
    if (!names.length) return "";
    return `Just before, fetches or accesses that are not steps changed ${names.join(" and ")}.`;
  }

  /** @param {(step: number) => void} goTo */
  aboutCause(goTo) {
    const outcome = outcomeOfStep(this.recording, this.replay.step);
    const missed = this.replay.visitsNow().find(each => each.answer !== VISIT_ANSWERS.hit);
    if (outcome === "hit" || !missed) return [];
    const said = make("p", {}, `It is a${outcome[0] === "i" ? "n" : ""} ${outcome} miss: `,
      `${this.recording.meanings[outcome]}. `);
    const step = outcome === "cold" ? 0 : this.replay.stepThatRemoved(missed.part, missed.line);
    if (step) {
      const name = this.names.ofStep(step);
      const link = make("button", {type: "button", class: "culprit"},
        `access ${count(this.recording.first + step - 1)}${name && `, to ${name}`}`);
      link.addEventListener("click", () => goTo(step));
      said.append("The line was lost at ", link, ".");
    }
    return [said];
  }
}

/**
 * @param {HTMLElement} root
 * @param {Replay} replay
 * @param {DataNames} names
 * @param {(step: number) => void} goTo
 */
function storyView(root, replay, names, goTo) {
  const story = new Story(replay, names), {recording} = replay;
  return () => {
    root.textContent = "";
    if (!replay.step) {
      const state = replay.applied ? "as the run had left it" : "empty";
      root.append(make("p", {class: "headline"}, "Before the first step"),
        make("p", {}, `The cache starts ${state}. Press Step, or the right arrow.`));
      return;
    }
    const tally = recording.tallies[recording.steps.tally[replay.step - 1]];
    const [first, ...rest] = replay.visitsNow().map(each => story.aboutVisit(each));
    const more = [...tally.remarks, ...rest, ...story.aboutOtherChanges(), story.aboutMeanwhile()];
    root.append(
      make("p", {class: "headline"}, outcomeBadge(tally.outcome), " ", story.headline()),
      make("p", {}, first),
      ...story.aboutCause(goTo),
      make("p", {}, more.filter(Boolean).join(" ")));
  };
}
