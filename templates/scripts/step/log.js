// The textbook's table, for the steps just before the present one.

const LOG_ROWS = 8;

/**
 * @param {Recording} recording
 * @param {number} step
 * @returns {Record<string, string | number | Node>}
 */
function logRow(recording, step) {
  const {steps, caches, addresses} = recording, at = step - 1;
  const outcome = outcomeBadge(outcomeOfStep(recording, step));
  if (recording.ofBranches) {
    const goes = steps.kind[at] ? "taken" : "not taken";
    return {branch: `0x${addresses[steps.address[at]]}`, goes, guess: outcome};
  }
  const {address, tag, set, offset} = fieldsOf(recording, caches[0], steps.address[at]);
  const core = caches[0].core === null ? "" : `${steps.core[at]}: `;
  return {access: `${core}${"RWM"[steps.kind[at]]} ${address}`, tag, set, offset, outcome};
}

/**
 * @param {HTMLElement} root
 * @param {Replay} replay
 * @param {(step: number) => void} goTo
 */
function logView(root, replay, goTo) {
  const {recording} = replay, body = make("tbody");
  const titles = ["#", ...Object.keys(logRow(recording, 1))].map(each => make("th", {}, each));
  root.append(make("table", {}, make("thead", {}, make("tr", {}, ...titles)), body));
  return () => {
    body.textContent = "";
    for (const step of numbersFrom(Math.max(replay.step - LOG_ROWS + 1, 1), replay.step + 1)) {
      const cells = [count(recording.first + step - 1), ...Object.values(logRow(recording, step))];
      const row = make("tr", step === replay.step ? {class: "is-now"} : {},
        ...cells.map(each => make("td", {}, each instanceof Node ? each : String(each))));
      row.addEventListener("click", () => goTo(step));
      body.append(row);
    }
  };
}
