// Says what a point is: its counts, and the command that gives them again.

/**
 * @param {Sweep} sweep
 * @param {SweepPoint} point
 */
function pointName(sweep, point) {
  const traits = sweep.dimensions.flatMap((dimension, at) => (
    dimension.isInMachineName ? [] : [dimension.labels[point.place[at]]]
  ));
  return [point.machine.name, ...traits].join("; ");
}

/**
 * @param {HTMLElement} root
 * @param {Sweep} sweep
 * @param {SweepView} view
 */
function showChosen(root, sweep, { chosen, figure }) {
  const part = (/** @type {string} */ selector) => findOne(root, selector, HTMLElement);
  part(".sweep-name").textContent = pointName(sweep, chosen);
  part(".sweep-value").textContent = figureText(figureAt(sweep, chosen, figure), figure);
  part(".sweep-sum").textContent = figureCounts(sweep, chosen, figure);
  const table = part(".sweep-counts tbody");
  table.textContent = "";
  sweep.events.forEach(([name, meaning], at) => {
    const found = chosen.counts[at];
    if (found === null) return;
    const cells = [meaning, count(found)].map(text => make("td", {}, text));
    table.append(make("tr", { title: name }, ...cells));
  });

  const { variant, machine } = chosen;
  const obstacle = variant.obstacle || machine.obstacle;
  const words = obstacle ? [] : [variant.start, machine.options, variant.end];
  part(".sweep-command").hidden = Boolean(obstacle);
  part(".sweep-command pre").textContent = words.filter(Boolean).join(" ");
  part(".sweep-command button").textContent = "Copy";
  part(".sweep-remark").textContent = obstacle
    ? `No exact command is known for this point: ${obstacle}.`
    : `This command measures the chosen point again. ${variant.remark}`;
}

/**
 * @param {HTMLElement} tip
 * @param {Sweep} sweep
 * @param {SweepFigure} figure
 * @param {SweepSpot} spot
 * @param {number} width of the plot
 */
function showSweepTip(tip, sweep, figure, { point, x, y }, width) {
  const value = figureText(figureAt(sweep, point, figure), figure);
  tip.textContent = `${pointName(sweep, point)}\n`;
  tip.append(make("b", {}, value), ` ${figureCounts(sweep, point, figure)}`);
  tip.hidden = false;
  const above = y - tip.offsetHeight - 14;
  tip.style.left = `${Math.max(0, Math.min(x - tip.offsetWidth / 2, width - tip.offsetWidth))}px`;
  tip.style.top = `${above < 0 ? y + 14 : above}px`;
}
