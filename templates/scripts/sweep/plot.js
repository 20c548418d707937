// Draws the curves of a view, as large as the window allows.

/** @typedef {{point: SweepPoint, x: number, y: number}} SweepSpot */

const SWEEP_LETTER = 7.5;

/**
 * @param {SVGSVGElement} svg
 * @param {Sweep} sweep
 * @param {SweepView} view
 * @param {SweepCurve[]} curves
 * @returns {SweepSpot[]} where each point was drawn
 */
function drawSweep(svg, sweep, view, curves) {
  const { width, height } = svg.getBoundingClientRect();
  const points = curves.flatMap(curve => curve.points);
  const values = new Map(points.map(point => [point, figureAt(sweep, point, view.figure)]));
  const known = [...values.values()].flatMap(value => value === null ? [] : [value]);
  const up = view.isLog ? powersAxis(known, 10, tickText) : linearAxis(known);
  const unit = view.figure.times === 100 ? "%" : "";
  const dimension = sweep.dimensions[view.across];
  const shown = [...new Set(points.map(point => point.place[view.across]))].sort((a, b) => a - b);
  const across = dimensionAxis(dimension, shown);

  const left = 10 + SWEEP_LETTER * Math.max(...up.ticks.map(([, name]) => (name + unit).length));
  const top = 12, bottom = height - 42, inset = 20;
  const x = (/** @type {number} */ share) => left + inset + share * (width - left - 2 * inset);
  const y = (/** @type {number} */ share) => bottom - share * (bottom - top);

  const grid = up.ticks.map(([share]) => `M${left} ${y(share)}H${width}`).join("");
  const named = ticksThatFit(across.ticks, x, width);
  const marks = named.map(([share]) => `M${x(share)} ${bottom}v5`).join("");
  svg.textContent = "";
  svg.append(
    sweepShape("path", { class: "hue-grid stroked", d: grid }),
    sweepShape("path", { class: "hue-axis stroked", d: `M${left} ${top}V${bottom}H${width}` }),
    sweepShape("path", { class: "hue-axis stroked", d: marks }),
    ...up.ticks.map(([share, name]) => sweepText(left - 6, y(share) + 4, name + unit, "end")),
    ...named.map(([, name, centre]) => sweepText(centre, bottom + 19, name, "middle")),
    sweepText(x(0.5), bottom + 38, dimension.title, "middle"),
  );
  return curves.flatMap((curve, pen) => {
    /** @type {SweepSpot[]} */
    const spots = [];
    let path = "", stroke = "M";
    for (const point of curve.points) {
      const value = values.get(point);
      if (typeof value === "number") {
        const spot = { point, x: x(across.share(point.place[view.across])), y: y(up.share(value)) };
        spots.push(spot);
        path += `${stroke}${spot.x} ${spot.y}`;
      }
      // What was not counted is a gap, never 0. Nothing lies between two names either.
      stroke = value === null || dimension.numbers[0] === null ? "M" : "L";
    }
    svg.append(curveShape(pen, path, spots));
    return spots;
  });
}

/**
 * @param {[number, string][]} ticks
 * @param {(share: number) => number} x
 * @param {number} width
 * @returns {[number, string, number][]} with the centre of each name, which stays in the picture
 */
function ticksThatFit(ticks, x, width) {
  let freeFrom = 0;
  return ticks.flatMap(([share, whole]) => {
    const name = whole.length > 20 ? `…${whole.slice(-19)}` : whole;
    const half = SWEEP_LETTER * name.length / 2;
    const centre = Math.min(Math.max(x(share), half), width - half);
    if (centre - half < freeFrom) return [];
    freeFrom = centre + half + 10;
    return [/** @type {[number, string, number]} */ ([share, name, centre])];
  });
}

/**
 * @param {number} x
 * @param {number} y
 * @param {string} text
 * @param {string} anchor
 */
function sweepText(x, y, text, anchor) {
  return sweepShape("text", { x, y, "text-anchor": anchor }, text);
}

/**
 * @param {SweepSpot} spot
 * @param {number} weight
 */
function ringAround({ x, y }, weight) {
  return sweepShape("circle", { class: "stroked", cx: x, cy: y, r: 8, "stroke-width": weight });
}
