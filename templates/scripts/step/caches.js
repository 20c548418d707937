// Draws each cache as sets and ways. Of a large one it draws the part that is in use, and a map.

const MOST_DRAWN_WAYS = 32, MOST_DRAWN_CORES = 8;

class CacheView {
  /**
   * @param {Replay} replay
   * @param {DataNames} names
   * @param {number} part
   */
  constructor(replay, names, part) {
    this.replay = replay;
    this.names = names;
    this.part = part;
    const cache = this.cache = replay.recording.caches[part];
    let room = cache.level === "D1" ? 32 : 16;
    if (cache.core !== null) room = 8;
    const fitting = 2 ** Math.floor(Math.log2(Math.max(room / cache.ways, 1)));
    this.setsAtOnce = Math.min(cache.sets, fitting);
    this.sets = make("div", {class: `sets of-${Math.min(cache.ways, 3)}`});
    this.sets.classList.toggle("is-tall", cache.ways === 1 && this.setsAtOnce > 8);
    const hasRoom = cache.core === null && (cache.ways === 1 || replay.recording.typed !== "");
    this.sets.classList.toggle("is-small", hasRoom && cache.sets * cache.ways <= 8);
    this.map = fitting < cache.sets ? new CacheMap(replay, part, set => this.drawSets(set)) : null;
    const lines = cache.ways > 1 ? `${cache.ways} lines` : "1 line";
    const shape = cache.isVictimBuffer ? lines : cache.shape;
    this.root = make("div", {class: "cache panel", "data-cache": cache.name},
      make("p", {class: "heading"}, make("b", {}, capitalised(cache.name)), ` ${shape}`),
      ...(this.map ? [this.map.root] : []), this.sets);
  }

  /** It stays with the set that it was last asked for, or else the one that it will be. */
  draw() {
    const {recording, step} = this.replay, {visits} = recording;
    if (this.cache.core !== null) {
      // Every core shows what it has of the line.
      const address = recording.steps.address[Math.max(step - 1, 0)];
      return this.drawSets(fieldsOf(recording, this.cache, address).set);
    }
    let visit = rowsOfStep(visits, step).find(at => visits.part[at] === this.part);
    const changed = this.replay.changesNow().find(each => each.part === this.part && each.isOwn);
    if (visit === undefined && changed) {
      return this.drawSets(Math.floor(changed.slot / this.cache.ways));
    }
    const before = countBelow(visits.step, step + 1);
    if (visit === undefined) visit = before ? visits.part.lastIndexOf(this.part, before - 1) : -1;
    if (visit < 0) visit = visits.part.indexOf(this.part);
    this.drawSets(visit < 0 ? 0 : fieldsOf(recording, this.cache, visits.line[visit]).set);
  }

  /** @param {number} near */
  drawSets(near) {
    const first = near - near % this.setsAtOnce;
    this.sets.textContent = "";
    const visits = this.replay.visitsNow().filter(each => each.part === this.part);
    const changes = this.replay.changesNow().filter(each => each.part === this.part && each.isOwn);
    for (const set of numbersFrom(first, first + this.setsAtOnce)) {
      this.sets.append(this.drawSet(set, visits, changes));
    }
    if (this.map) this.map.draw(first, this.setsAtOnce);
  }

  /**
   * @param {number} set
   * @param {ReturnType<Replay["visitsNow"]>} visits
   * @param {ReturnType<Replay["changesNow"]>} changes
   */
  drawSet(set, visits, changes) {
    const {cache, replay} = this, {recording} = replay;
    const row = make("div", {class: "set", "data-set": String(set)});
    const number = make("span", {class: "set-number"}, make("span", {}, "set "), String(set));
    if (!cache.isVictimBuffer) row.append(number);
    if (this.map && !this.map.isRecorded(set)) {
      row.append(make("span", {class: "unused"}, "unchanged by these steps; not recorded"));
      return row;
    }
    const demands = visits.filter(
      v => v.isDemand && fieldsOf(recording, cache, v.line).set === set);
    row.classList.toggle("is-asked", demands.length > 0);
    const ways = replay.waysOf(this.part, set);
    const turns = ways.filter(each => each.value).map(each => each.turn).sort((a, b) => a - b);
    const isFull = turns.length === ways.length;
    const hasOrder = cache.order === "always" || (cache.order === "full" && isFull);
    const used = Math.max(ways.findIndex(each => demands.some(v => v.line === each.value)), 0);
    const first = used - used % MOST_DRAWN_WAYS;
    const end = Math.min(first + MOST_DRAWN_WAYS, ways.length);
    const cells = numbersFrom(first, end).map(way => {
      const held = ways[way], change = changes.find(each => each.slot === set * cache.ways + way);
      const cell = this.drawWay(way, held, hasOrder ? turns.indexOf(held.turn) + 1 : 0);
      const demand = demands.find(each => each.line === held.value);
      if (demand) cell.classList.add("is-used", `is-${this.colourOf(demand.answer)}`);
      else if (change && (change.was.value !== held.value || change.was.flags !== held.flags)) {
        cell.classList.add("is-changed");
      }
      return cell;
    });
    row.append(make("div", {class: "ways"}, ...cells));
    if (end - first < ways.length) {
      row.append(make("span", {class: "unused"}, `ways ${first} to ${end - 1} of ${ways.length}`));
    }
    return row;
  }

  /** @param {number} answer */
  colourOf(answer) {
    if (answer === VISIT_ANSWERS.hit) return "good";
    if (this.cache.level !== "D1") return "bad";
    return STEP_OUTCOMES[outcomeOfStep(this.replay.recording, this.replay.step)].colour;
  }

  /**
   * @param {number} way
   * @param {Held} held
   * @param {number} place in the order of leaving, or 0 if there is none
   */
  drawWay(way, held, place) {
    const {cache} = this, state = LINE_STATES[held.flags >> LINE_FLAGS.stateShift];
    /** @type {(letter: string, isSet: number, title: string) => HTMLElement} */
    const bit = (letter, isSet, title) =>
      make("span", {class: isSet ? "bit is-set" : "bit", title}, `${letter}:${isSet ? 1 : 0}`);
    const cell = make("div", {class: held.value ? "way" : "way is-empty", title: `way ${way}`});
    if (cache.core !== null) {
      cell.append(make("span", {class: `state state-${state[0]}`, title: state}, state[0]));
    } else {
      cell.append(bit("V", held.value, "valid"));
      if (cache.knowsDirty) cell.append(bit("D", held.flags & LINE_FLAGS.dirty, "dirty"));
    }
    if (!held.value) return cell;
    const holds = this.names.ofLine(cache, held.value, this.replay.step);
    if (held.flags & LINE_FLAGS.prefetched) {
      cell.append(make("span", {class: "bit is-set", title: "prefetched"}, "P"));
    }
    cell.append(
      make("span", {class: "tag"}, fieldsOf(this.replay.recording, cache, held.value).tag),
      make("span", {class: "holds", title: holds}, holds));
    if (place) {
      cell.append(make("span", {class: place === 1 ? "turn is-next" : "turn"}, String(place)));
    }
    return cell;
  }
}

/** @param {Recording} recording */
function cacheLegend({caches, changes, protocol}) {
  const states = [...protocol.toUpperCase()].map(
    letter => LINE_STATES.find(state => state[0] === letter));
  const said = [caches[0].core === null
    ? "V is the valid bit and D the dirty bit; then comes the tag."
    : `A line is ${states.slice(0, -1).join(", ")} or Invalid; then comes its tag.`];
  if (caches.some(cache => (cache.core || 0) >= MOST_DRAWN_CORES)) {
    said.push(`Cores are drawn ${MOST_DRAWN_CORES} at a time, always with the one that acts.`);
  }
  if (changes.flags.some(flags => flags & LINE_FLAGS.prefetched)) {
    said.push("P marks a line that was prefetched and is not yet used.");
  }
  if (caches.some(each => each.order !== "never")) {
    said.push("The ringed number is the order of replacement: 1 leaves next.");
  }
  if (caches.some(each => each.order === "full")) {
    said.push("Tree-PLRU has such an order only in a full set.");
  }
  if (caches.some(each => each.order === "never" && each.ways > 1)) {
    said.push("A random policy, or your own, has no order that can be shown.");
  }
  if (caches.some(each => !each.knowsDirty)) {
    said.push("Lower levels have no dirty bits unless --pass-writes tells them of writes.");
  }
  return make("p", {class: "note"}, said.join(" "));
}

/**
 * @param {HTMLElement} root
 * @param {Replay} replay
 * @param {DataNames} names
 */
function cachesView(root, replay, names) {
  const {caches, steps} = replay.recording;
  const views = caches.map((_, part) => new CacheView(replay, names, part));
  for (const view of views) view.root.classList.toggle("is-private", view.cache.core !== null);
  root.append(...views.map(each => each.root), cacheLegend(replay.recording));
  return () => {
    const active = steps.core[Math.max(replay.step - 1, 0)];
    for (const view of views) {
      const {core} = view.cache;
      view.root.hidden = core !== null &&
        Math.floor(core / MOST_DRAWN_CORES) !== Math.floor(active / MOST_DRAWN_CORES);
      view.root.classList.toggle("is-active", core === active && replay.step > 0);
    }
    for (const view of views) if (!view.root.hidden) view.draw();
  };
}
