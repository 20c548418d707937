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
  const menus = listings.map(listing => {
    const menu = make("select", {}, ...countsOf(listing).map(name => make("option", {}, name)));
    const frame = listing.parentElement || listing;
    frame.before(make("div", { class: "controls" }, make("label", {}, "Shade lines by ", menu)));
    menu.addEventListener("change", () => choose(menu.value));
    return menu;
  });

  /** @param {string} name */
  function choose(name) {
    const cells = listings.flatMap(listing => cellsOf(listing, name).slice(1));
    const highest = cells.reduce((most, cell) => Math.max(most, numberIn(cell) || 0), 0);
    listings.forEach((listing, at) => {
      if (!countsOf(listing).includes(name)) return;
      menus[at].value = name;
      shadeLines(listing, name, highest);
    });
  }

  choose(listings[0].dataset.shade || "");
}
