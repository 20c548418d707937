// A sweep's points as report/explorer/widget.py gives them, and which of them a view shows.

/**
 * @typedef {object} SweepDimension
 * @property {string} name
 * @property {string} title of its axis
 * @property {string[]} labels
 * @property {string[]} ticks
 * @property {(number | null)[]} numbers
 * @property {boolean} ticksDouble whether an axis names the powers of two, and not these values
 * @property {boolean} isInMachineName
 *
 * @typedef {object} SweepFigure
 * @property {string} name
 * @property {string[]} part
 * @property {string[]} whole
 * @property {string} whole_noun
 * @property {number} times
 *
 * @typedef {object} SweepPoint
 * @property {{start?: string, end?: string, remark?: string, obstacle?: string}} variant
 * @property {{name: string, options?: string, obstacle?: string}} machine
 * @property {number[]} place which value it has in each dimension
 * @property {(number | null)[]} counts in the order of `events`; null was not counted
 *
 * @typedef {object} Sweep
 * @property {SweepDimension[]} dimensions
 * @property {[string, string][]} events names and meanings
 * @property {SweepFigure[]} figures
 * @property {SweepPoint[]} points
 *
 * @typedef {object} SweepView
 * @property {SweepPoint} chosen it also fixes the dimensions that are not drawn
 * @property {SweepFigure} figure
 * @property {number} across the dimension along the axis
 * @property {number} curves the dimension with a curve for each value, or -1
 * @property {boolean} isLog
 *
 * @typedef {{value: number, points: SweepPoint[]}} SweepCurve
 */

/**
 * @param {any} data
 * @returns {Sweep}
 */
function readSweep({ dimensions, events, figures, variants, machines, rows }) {
  const points = rows.map((/** @type {any[]} */ [variant, machine, place, counts]) => (
    { variant: variants[variant], machine: machines[machine], place, counts }
  ));
  return { dimensions, events, figures, points };
}

/**
 * A grid has holes, so this is the point with that value which is most like the chosen one.
 * @param {Sweep} sweep
 * @param {SweepView} view
 * @param {number} dimension
 * @param {number} value
 */
function pointWith(sweep, view, dimension, value) {
  let best = view.chosen, least = Infinity;
  for (const point of sweep.points.filter(each => each.place[dimension] === value)) {
    let distance = 0;
    point.place.forEach((own, at) => {
      // To move within the chart is better than to change another of the reader's choices.
      const weight = at === view.across || at === view.curves ? 1 : sweep.points.length;
      distance += weight * Math.abs(own - view.chosen.place[at]);
    });
    if (distance < least) [best, least] = [point, distance];
  }
  return best;
}

/**
 * @param {Sweep} sweep
 * @param {SweepView} view
 * @returns {SweepCurve[]}
 */
function curvesIn(sweep, { chosen, across, curves }) {
  /** @type {Map<number, SweepCurve>} */
  const found = new Map();
  for (const point of sweep.points) {
    if (point.place.some((own, at) => at !== across && at !== curves && own !== chosen.place[at])) {
      continue;
    }
    const value = curves < 0 ? 0 : point.place[curves];
    const curve = found.get(value) || { value, points: [] };
    curve.points.push(point);
    found.set(value, curve);
  }
  found.forEach(curve => curve.points.sort((a, b) => a.place[across] - b.place[across]));
  return [...found.values()].sort((a, b) => a.value - b.value);
}
