// Joins the explorer's parts.

eachWidget("sweep", (root, data) => {
  const part = (/** @type {string} */ selector) => findOne(root, selector, HTMLElement);
  const plot = part(".sweep-plot"), tip = part(".sweep-tip"), legend = part(".sweep-view ul");
  const svg = findOne(plot, "svg", SVGSVGElement), pointed = sweepShape("g", {});
  const sweep = readSweep(data);
  const { across, curves, row } = data.view;
  const chosen = sweep.points[row];
  /** @type {SweepView} */
  const view = { across, curves, chosen, figure: sweep.figures[0], isLog: false };
  const showControls = sweepControls(part(".sweep-controls"), sweep, view, show);
  /** @type {SweepSpot[]} */
  let spots = [];

  function show() {
    const all = curvesIn(sweep, view), drawn = curvesThatFit(all, view.chosen);
    const { title } = sweep.dimensions[view.across];
    part(".sweep-view figcaption").textContent = `${view.figure.name} against ${title}`;
    legend.textContent = "";
    if (view.curves >= 0) {
      const { labels } = sweep.dimensions[view.curves];
      legend.append(...drawn.map((curve, pen) => legendEntry(pen, labels[curve.value])));
    }
    part(".sweep-left-out").textContent = drawn.length < all.length
      ? `${drawn.length} of ${count(all.length)} curves are drawn; the menu has them all.`
      : "";
    spots = drawSweep(svg, sweep, view, drawn);
    svg.append(...spots.filter(s => s.point === view.chosen).map(s => ringAround(s, 2.5)), pointed);
    pointAt(undefined);
    showControls();
    showChosen(root, sweep, view);
  }

  /** @param {SweepSpot | undefined} spot */
  function pointAt(spot) {
    pointed.textContent = "";
    tip.hidden = true;
    if (!spot) return;
    pointed.append(ringAround(spot, 1));
    showSweepTip(tip, sweep, view.figure, spot, plot.clientWidth);
  }

  // Pointing alone chooses nothing, or the way to the button would change what it copies.
  plot.addEventListener("pointermove", event => pointAt(spotNear(spots, event, plot)));
  plot.addEventListener("pointerleave", () => pointAt(undefined));
  plot.addEventListener("click", event => {
    const spot = spotNear(spots, event, plot);
    if (!spot) return;
    view.chosen = spot.point;
    show();
  });
  plot.addEventListener("keydown", event => {
    const point = pointAfterKey(event.key, curvesIn(sweep, view), view);
    if (!point || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    view.chosen = point;
    show();
  });
  const button = part(".sweep-command button");
  button.addEventListener("click", async () => {
    button.textContent = await copyText(part(".sweep-command pre")) ? "Copied" : "Selected";
  });
  new ResizeObserver(show).observe(plot);
  show();
});
