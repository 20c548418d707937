// The SVG that a curve is drawn with. Each has its own colour, dashes and marker, as in print.

const SWEEP_DASHES = ["", "9 4", "3 3", "12 3 3 3", "5 5", "16 4", "9 3 3 3 3 3", "3 6"];
const SWEEP_MARKERS = [
  "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m-3-3h6v6h-6z", "m0-5 4.5 8h-9z",
  "m0-4.5 4.5 4.5-4.5 4.5-4.5-4.5z", "m0 5 4.5-8h-9z", "m-5 0 8 4.5v-9z", "m5 0-8 4.5v-9z",
];
const SWEEP_MOST_CURVES = SWEEP_DASHES.length;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function sweepShape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {number} pen
 * @param {string} path
 * @param {{x: number, y: number}[]} marked
 */
function curveShape(pen, path, marked) {
  const marker = SWEEP_MARKERS[pen % SWEEP_MARKERS.length];
  const line = { class: "stroked", "stroke-width": 2, "stroke-dasharray": SWEEP_DASHES[pen] };
  return sweepShape(
    "g",
    { class: `hue-${pen}` },
    sweepShape("path", { ...line, d: path }),
    sweepShape("path", { d: marked.map(({ x, y }) => `M${x} ${y}${marker}`).join("") }),
  );
}

/**
 * @param {number} pen
 * @param {string} label
 */
function legendEntry(pen, label) {
  const sample = curveShape(pen, "M0 6H37", [{ x: 18, y: 6 }]);
  return make("li", {}, sweepShape("svg", { viewBox: "0 0 37 12" }, sample), label);
}

/**
 * Of too many curves, these are the chosen point's and others evenly spread.
 * @param {SweepCurve[]} curves
 * @param {SweepPoint} chosen
 */
function curvesThatFit(curves, chosen) {
  if (curves.length <= SWEEP_MOST_CURVES) return curves;
  const step = (curves.length - 1) / (SWEEP_MOST_CURVES - 1);
  const own = curves.findIndex(curve => curve.points.includes(chosen));
  return SWEEP_DASHES.map((_, at) => (
    curves[at === Math.round(own / step) ? own : Math.round(at * step)]
  ));
}
