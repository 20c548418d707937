// Sorts and searches a table's rows, and shows a few at a time.

const MORE_ROWS = 200;

/**
 * A cell's number, or NaN where there is none: a dash is never 0.
 * @param {Element} cell
 */
function numberIn(cell) {
  return parseFloat((cell.textContent || "").replace(/[,<]/g, ""));
}

/**
 * Rows without a number go last, in either direction.
 * @param {HTMLTableRowElement[]} rows
 * @param {HTMLTableCellElement} heading
 * @param {number} sign 1 to ascend, -1 to descend
 */
function sortedRows(rows, heading, sign) {
  const column = heading.cellIndex;
  const keyed = rows.map(row => ({
    row, text: row.cells[column].textContent || "", number: numberIn(row.cells[column]),
  }));
  if (heading.classList.contains("text")) {
    const collator = new Intl.Collator("en", { numeric: true });
    keyed.sort((a, b) => sign * collator.compare(a.text, b.text));
    return keyed.map(each => each.row);
  }
  const known = keyed.filter(each => !isNaN(each.number));
  known.sort((a, b) => sign * (a.number - b.number));
  return [...known, ...keyed.filter(each => isNaN(each.number))].map(each => each.row);
}

/**
 * Its words, and the whole names behind shortened ones.
 * @param {HTMLTableRowElement} row
 */
function searchedText(row) {
  const cells = findAll(row, ".text", HTMLElement);
  return cells.map(cell => `${cell.textContent} ${cell.title}`).join(" ").toLowerCase();
}

/** @param {HTMLElement} frame */
function makeSortable(frame) {
  const body = findOne(frame, "tbody", HTMLTableSectionElement);
  const headings = findAll(frame, "th", HTMLTableCellElement);
  const all = findAll(frame, "tbody tr", HTMLTableRowElement);
  const search = make("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  const status = make("span", { role: "status", tabindex: "-1" });
  const more = make("button", { type: "button" }, "Show more");
  const atFirst = Number(frame.dataset.rows);
  let ordered = all;
  let most = atFirst;

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = !words.length ? ordered : ordered.filter(row => {
      const text = searchedText(row);
      return words.every(word => text.includes(word));
    });
    const shown = found.slice(0, most);
    body.replaceChildren(...shown);
    more.hidden = shown.length === found.length;
    const whole = words.length ? `that match, among ${count(all.length)}` : "rows";
    status.textContent = `${count(shown.length)} of ${count(found.length)} ${whole}`;
  }

  /** @param {HTMLTableCellElement} heading */
  function sortBy(heading) {
    const usual = heading.classList.contains("text") ? "ascending" : "descending";
    const opposite = usual === "ascending" ? "descending" : "ascending";
    const order = heading.getAttribute("aria-sort") === usual ? opposite : usual;
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
    ordered = sortedRows(all, heading, order === "ascending" ? 1 : -1);
    draw();
  }

  if (all.length < 2) return;
  for (const heading of headings) {
    const button = make("button", { type: "button" }, ...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading));
    heading.append(button);
  }
  search.addEventListener("input", draw);
  more.addEventListener("click", () => {
    most += Math.max(MORE_ROWS, most);
    draw();
    // A hidden button cannot keep the focus.
    if (more.hidden) status.focus({ preventScroll: true });
  });
  if (all.length > atFirst || frame.querySelector(".text[title]")) {
    frame.before(make("div", { class: "controls" }, search));
    frame.after(make("div", { class: "controls tally" }, status, more));
  }
  draw();
}
