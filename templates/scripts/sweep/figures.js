// Works a figure out from a point's counts, and writes it.

/**
 * @param {Sweep} sweep
 * @param {SweepPoint} point
 * @param {string[]} events
 */
function sumOfCounts(sweep, point, events) {
  let sum = 0;
  for (const event of events) {
    const found = point.counts[sweep.events.findIndex(([name]) => name === event)];
    if (found === null) return null;
    sum += found;
  }
  return sum;
}

/**
 * It is null where the point lacks a count, or has nothing to divide by.
 * @param {Sweep} sweep
 * @param {SweepPoint} point
 * @param {SweepFigure} figure
 */
function figureAt(sweep, point, figure) {
  const part = sumOfCounts(sweep, point, figure.part);
  const whole = figure.whole.length ? sumOfCounts(sweep, point, figure.whole) : 1;
  return part === null || !whole ? null : figure.times * part / whole;
}

/**
 * As in the tables, something is never rounded to nothing, nor nearly all to all.
 * @param {number | null} value
 * @param {SweepFigure} figure
 */
function figureText(value, figure) {
  if (value === null) return "n/a";
  if (!figure.whole.length) return count(value);
  const unit = figure.times === 100 ? "%" : "";
  if (value === 0 || value === figure.times) return value + unit;
  if (value < 0.001) return `<0.001${unit}`;
  if (unit && value > 99.99 && value < 100) return ">99.99%";
  return value.toFixed(unit && value >= 0.1 ? 2 : 3) + unit;
}

/**
 * The counts that a figure comes from.
 * @param {Sweep} sweep
 * @param {SweepPoint} point
 * @param {SweepFigure} figure
 */
function figureCounts(sweep, point, figure) {
  const part = sumOfCounts(sweep, point, figure.part);
  const whole = sumOfCounts(sweep, point, figure.whole);
  if (part === null || whole === null) return `${figure.name}: not counted`;
  if (!figure.whole.length) return figure.name;
  return `${figure.name}: ${count(part)} in ${count(whole)} ${figure.whole_noun}`;
}
