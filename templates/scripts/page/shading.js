// Shades source lines by the count that the reader chooses.

/** @param {HTMLTableElement} listing */
function countsOf(listing) {
  return findAll(listing, "th:not(.line):not(.code)", HTMLElement).map(th => th.textContent || "");
}

/**
 * @param {HTMLTableElement} listing
 * @param {string} name
 */
function cellsOf(listing, name) {
  const column = countsOf(listing).indexOf(name);
  return column < 0 ? [] : [...listing.rows].map(row => row.cells[column]);
}

/**
 * @param {HTMLTableElement} listing
 * @param {string} name
 * @param {number} highest the count that gets the darkest shade
 */
function shadeLines(listing, name, highest) {
  for (const cell of findAll(listing, ".chosen", HTMLElement)) cell.classList.remove("chosen");
  const codes = findAll(listing, ".code", HTMLElement);
  cellsOf(listing, name).forEach((cell, at) => {
    cell.classList.add("chosen");
    if (at === 0) return;
    codes[at].style.setProperty("--heat", (0.4 * (numberIn(cell) / highest || 0)).toFixed(2));
  });
  listing.classList.add("shaded");
}

/**
 * The files of one run share the choice and the scale.
 * @param {HTMLTableElement[]} listings
 */
function offerShading(listings) {
  const highest = new Map();
  let chosen = listings[0].dataset.shade || "";
  const menus = listings.map(listing => {
    const menu = make("select", {}, ...countsOf(listing).map(name => make("option", {}, name)));
    const frame = listing.parentElement || listing;
    frame.before(make("div", { class: "controls" }, make("label", {}, "Shade lines by ", menu)));
    menu.addEventListener("change", () => {
      chosen = menu.value;
      draw();
    });
    return menu;
  });

  /** Folded listings wait until they are opened. */
  function draw() {
    listings.forEach((listing, at) => {
      const isDone = listing.classList.contains("shaded") && listing.dataset.shade === chosen;
      if (isDone || listing.closest("details:not([open])")) return;
      listing.dataset.shade = chosen;
      menus[at].value = countsOf(listing).includes(chosen) ? chosen : countsOf(listing)[0];
      shadeLines(listing, menus[at].value, highestOf(menus[at].value));
    });
  }

  /** @param {string} name */
  function highestOf(name) {
    if (!highest.has(name)) {
      const cells = listings.flatMap(listing => cellsOf(listing, name).slice(1));
      highest.set(name, cells.reduce((most, cell) => Math.max(most, numberIn(cell) || 0), 0));
    }
    return highest.get(name);
  }

  addEventListener("toggle", draw, { capture: true });
  draw();
}
