// Draws a predictor's tables, and says what the present branch did to them.

const MOST_DRAWN_ENTRIES = 64;
const COUNTER_MEANINGS =
  ["surely not taken", "probably not taken", "probably taken", "surely taken"];
const CHOOSER_MEANINGS = ["surely global", "probably global", "probably local", "surely local"];

/** @param {StepTable} table */
function meaningsOf(table) {
  if (table.bits === 1) return ["not taken", "taken"];
  return table.name === "choosers" ? CHOOSER_MEANINGS : COUNTER_MEANINGS;
}

/**
 * @param {StepTable} table
 * @param {number} value
 */
function entryText(table, value) {
  return table.is_history ? value.toString(2).padStart(table.bits, "0") : String(value);
}

/**
 * Where the present branch looked in each table, and what was there before and after.
 * @param {Replay} replay
 */
function lookupsNow(replay) {
  const {lookups, tables} = replay.recording;
  return rowsOfStep(lookups, replay.step).map(at => ({
    table: tables[lookups.part[at]],
    entry: lookups.entry[at],
    was: lookups.value[at],
    is: replay.held(lookups.part[at], lookups.entry[at]).value,
  })).filter(each => each.table.bits);
}

/**
 * The states of the entry in use, with the move that it made.
 * @param {HTMLElement} root
 * @param {Replay} replay
 */
function counterView(root, replay) {
  return () => {
    root.textContent = "";
    for (const {table, entry, was, is} of lookupsNow(replay)) {
      if (table.is_history) continue;
      const states = meaningsOf(table).map((meaning, value) => {
        let mark = value === was ? "was" : "";
        if (value === is) mark = was === is ? "stays" : "now";
        return make("div", {class: `field counter-state ${mark && `is-${mark}`}`},
          make("span", {class: "bits"}, `${value} ${mark}`),
          make("span", {class: "meaning"}, meaning));
      });
      const which = ["Entry ", make("b", {}, String(entry)), ` of the ${table.name}`];
      root.append(make("p", {class: "heading"}, ...which),
        make("div", {class: "fields"}, ...states));
    }
  };
}

/**
 * @param {HTMLElement} root
 * @param {Replay} replay
 */
function branchStoryView(root, replay) {
  const {recording} = replay, {steps, addresses} = recording;
  return () => {
    root.textContent = "";
    if (!replay.step) return root.append(make("p", {class: "headline"}, "Before the first step"));
    const at = replay.step - 1, outcome = outcomeOfStep(recording, replay.step);
    const ways = ["not taken", "taken"], went = steps.kind[at];
    const moves = lookupsNow(replay).map(({table, entry, was, is}) => {
      const name = table.entries > 1 ? `Entry ${entry} of the ${table.name}` : `The ${table.name}`;
      const [from, to] = [was, is].map(value => entryText(table, value));
      return was === is ? `${name} stays at ${to}.` : `${name} goes from ${from} to ${to}.`;
    });
    if (replay.changesNow().some(each => !each.isOwn)) {
      moves.push("Just before, branches that are not steps changed the tables.");
    }
    root.append(
      make("p", {class: "headline"}, outcomeBadge(outcome),
        ` The branch at 0x${addresses[steps.address[at]]} is ${ways[went]}`),
      make("p", {}, `The guess was ${ways[outcome === "right" ? went : 1 - went]}.`),
      make("p", {}, moves.join(" ")));
  };
}

/**
 * @param {Replay} replay
 * @param {number} part
 */
function tableView(replay, part) {
  const {tables, changes} = replay.recording, table = tables[part];
  const entries = changes.slot.filter((_, at) => changes.part[at] === part && !changes.step[at]);
  const grid = make("div", {class: table.is_history ? "entries of-histories" : "entries"});
  const caption = make("p", {class: "note"});
  const size = `${table.entries > 1 ? `${count(table.entries)} × ` : ""}${table.bits} bits`;
  const root = make("div", {class: "panel", "data-table": table.name},
    make("p", {class: "heading"}, make("b", {}, capitalised(table.name)), ` ${size}`),
    grid, caption);
  root.hidden = !table.bits;

  function draw() {
    const used = lookupsNow(replay).find(each => each.table === table);
    const place = used ? countBelow(entries, used.entry) : 0;
    const first = place - place % MOST_DRAWN_ENTRIES;
    const drawn = entries.slice(first, first + MOST_DRAWN_ENTRIES);
    grid.textContent = "";
    for (const entry of drawn) {
      const {value} = replay.held(part, entry);
      const cell = make("div", {class: "entry", "data-entry": String(entry)},
        make("span", {}, table.entries > 1 ? String(entry) : "newest last"),
        make("b", {}, entryText(table, value)));
      if (!table.is_history) cell.classList.add(`leans-${table.bits === 1 ? 3 * value : value}`);
      cell.classList.toggle("is-used", used !== undefined && used.entry === entry);
      grid.append(cell);
    }
    const which = entries.length < table.entries ? " that these steps use" : "";
    caption.textContent = drawn.length === table.entries ? ""
      : `${drawn.length} of the ${count(entries.length)} entries${which}.`;
  }
  return {root, draw};
}

/**
 * @param {HTMLElement} root
 * @param {Replay} replay
 */
function predictorView(root, replay) {
  const views = replay.recording.tables.map((_, part) => tableView(replay, part));
  root.append(...views.map(each => each.root));
  if (!views.length) {
    root.append(make("p", {class: "note"},
      "This predictor has no plain table of counters to draw, so only its guesses are shown."));
  }
  return () => views.forEach(each => each.draw());
}
