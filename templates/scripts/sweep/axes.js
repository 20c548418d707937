// Where a value lies along an axis, from 0 to 1, and which values are named.

/** @typedef {{share: (value: number) => number, ticks: [number, string][]}} SweepAxis */

/** @param {number} value */
function tickText(value) {
  const rounded = (/** @type {number} */ each) => String(Number(each.toPrecision(4)));
  if (value >= 1e9) return `${rounded(value / 1e9)} billion`;
  if (value >= 1e6) return `${rounded(value / 1e6)} million`;
  return value >= 1000 ? count(Math.round(value)) : rounded(value);
}

/**
 * From zero, with ticks 1, 2 or 5 times a power of ten apart.
 * @param {number[]} values
 * @returns {SweepAxis}
 */
function linearAxis(values) {
  const most = Math.max(0, ...values) || 1;
  const power = 10 ** Math.floor(Math.log10(most / 6));
  let step = power * ([1, 2, 5].find(times => 6 * times * power >= most) || 10);
  if (values.every(Number.isInteger)) step = Math.max(step, 1);
  const steps = Math.ceil(most / step);
  return {
    share: value => value / (steps * step),
    ticks: Array.from({ length: steps + 1 }, (_, at) => [at / steps, tickText(at * step)]),
  };
}

/**
 * Zero has no logarithm. It gets a place and a tick of its own, before all others.
 * @param {number[]} values
 * @param {number} base
 * @param {(value: number) => string} text
 * @returns {SweepAxis}
 */
function powersAxis(values, base, text) {
  const power = (/** @type {number} */ value) => Math.log2(value) / Math.log2(base);
  const powers = values.filter(value => value > 0).map(power);
  if (!powers.length) return linearAxis(values);
  const first = Math.floor(Math.min(...powers));
  const last = Math.max(Math.ceil(Math.max(...powers)), first + 1);
  const low = values.includes(0) ? first - Math.max(1, (last - first) / 6) : first;
  const share = (/** @type {number} */ value) => value && (power(value) - low) / (last - low);
  /** @type {[number, string][]} */
  const ticks = low < first ? [[0, "0"]] : [];
  for (let at = first; at <= last; at++) ticks.push([share(base ** at), text(base ** at)]);
  return { share, ticks };
}

/** @param {number} value a power of two */
function doublingText(value) {
  if (value >= 1 << 20) return `${value / (1 << 20)}M`;
  return value >= 1024 ? `${value / 1024}K` : String(value);
}

/**
 * Numbers that double lie on a log axis, other numbers on a plain one, and words evenly apart.
 * @param {SweepDimension} dimension
 * @param {number[]} shown which of its values, in order
 * @returns {SweepAxis} whose `share` takes one of those
 */
function dimensionAxis(dimension, shown) {
  const numbers = shown.flatMap(at => dimension.numbers[at] === null ? [] : [at])
    .map(at => Number(dimension.numbers[at]));
  if (dimension.ticksDouble) {
    const { share, ticks } = powersAxis(numbers, 2, doublingText);
    return { share: at => share(Number(dimension.numbers[at])), ticks };
  }
  let positions = numbers;
  if (numbers.length < shown.length) positions = shown.map((_, at) => at);
  else if (numbers[0] > 0 && numbers[numbers.length - 1] >= 4 * numbers[0]) {
    positions = numbers.map(Math.log2);
  }
  const span = positions[positions.length - 1] - positions[0];
  const shares = new Map(shown.map((value, at) => (
    [value, span ? (positions[at] - positions[0]) / span : 0.5]
  )));
  const share = (/** @type {number} */ value) => shares.get(value) || 0;
  return { share, ticks: shown.map(value => [share(value), dimension.ticks[value]]) };
}
