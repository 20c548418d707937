// Finds the point that a mouse, a finger or a key means.

/**
 * @param {SweepSpot[]} spots
 * @param {MouseEvent} event
 * @param {Element} plot
 * @returns {SweepSpot | undefined}
 */
function spotNear(spots, event, plot) {
  const { left, top } = plot.getBoundingClientRect();
  const x = event.clientX - left, y = event.clientY - top;
  return leastBy(spots, spot => Math.hypot(spot.x - x, spot.y - y));
}

/**
 * Up and down go in the legend's order, which also reaches curves that lie on one another.
 * @param {string} key
 * @param {SweepCurve[]} curves
 * @param {SweepView} view
 * @returns {SweepPoint | undefined} nothing, if the key is not one of ours
 */
function pointAfterKey(key, curves, { chosen, across }) {
  const own = curves.findIndex(curve => curve.points.includes(chosen));
  const { points } = curves[own];
  if (key === "Home") return points[0];
  if (key === "End") return points[points.length - 1];
  if (key === "ArrowLeft") return points[points.indexOf(chosen) - 1] || chosen;
  if (key === "ArrowRight") return points[points.indexOf(chosen) + 1] || chosen;
  if (key !== "ArrowUp" && key !== "ArrowDown") return undefined;
  const other = curves[key === "ArrowUp" ? own - 1 : own + 1] || curves[own];
  return leastBy(other.points, point => Math.abs(point.place[across] - chosen.place[across]));
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} measure
 * @returns {Item | undefined}
 */
function leastBy(items, measure) {
  return items.reduce((best, item) => measure(item) < measure(best) ? item : best, items[0]);
}
