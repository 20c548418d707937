// The source around the present step's line.

const EXCERPT_LINES = 7;

/**
 * @param {HTMLElement} root
 * @param {Replay} replay
 */
function excerptView(root, replay) {
  const {places, sources, steps} = replay.recording;
  root.hidden = !places.some(Boolean);
  root.classList.add("panel");
  return () => {
    const place = places[steps.place[Math.max(replay.step - 1, 0)]];
    const source = place && place.line && sources.find(each => each.file === place.file);
    const code = make("div", {class: "lines"});
    root.textContent = "";
    root.append(make("p", {class: "heading"},
      make("b", {}, place ? place.function : "Unknown code"),
      place && place.line ? ` ${place.file}:${place.line}` : ""), code);
    if (!place || !source) return code.append("There is no source for this step.");
    // The lines stand still while the steps move among them.
    const first = Math.max(place.line - place.line % 4 - 2, 1);
    const lines = numbersFrom(first, first + EXCERPT_LINES).filter(line => line in source.lines);
    const indents = lines.map(line => source.lines[line].search(/\S/));
    const indent = Math.min(...indents.filter(each => each >= 0));
    for (const line of lines) {
      const isNow = line === place.line && replay.step > 0;
      code.append(make("div", isNow ? {class: "is-now", "aria-current": "true"} : {},
        make("span", {}, `${isNow ? "▶" : ""}${line}`), source.lines[line].slice(indent)));
    }
    // On a phone, the end of the line matters more than its indent.
    const spaces = (source.lines[place.line] || "").search(/\S/) - indent;
    const now = code.querySelector(".is-now");
    if (now && now.clientWidth > code.clientWidth) {
      code.scrollLeft = (spaces - 4) * now.clientWidth / (now.textContent || " ").length;
    }
  };
}
