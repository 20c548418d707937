// The menus that choose a view.

const SWEEP_ALL = "all";

/**
 * @param {string} name
 * @param {string[]} labels
 * @param {(at: number) => void} choose
 */
function sweepMenu(name, labels, choose) {
  const select = make("select", { "aria-label": name }, ...labels.map(l => make("option", {}, l)));
  select.addEventListener("change", () => choose(select.selectedIndex));
  return { select, label: make("label", {}, make("span", {}, name), select) };
}

/**
 * @param {HTMLElement} parent
 * @param {Sweep} sweep
 * @param {SweepView} view which the menus change
 * @param {() => void} changed
 * @returns {() => void} makes them show the view
 */
function sweepControls(parent, sweep, view, changed) {
  // A level's miss rate is of other accesses where a trace has no fetches.
  const figureNames = sweep.figures.map(figure => {
    const hasTwin = sweep.figures.some(other => other !== figure && other.name === figure.name);
    return hasTwin ? `${figure.name} (${figure.part.join(" + ")})` : figure.name;
  });
  const figures = sweepMenu("Figure", figureNames, at => {
    view.figure = sweep.figures[at];
    changed();
  });
  const across = sweepMenu("Against", sweep.dimensions.map(each => each.name), at => {
    if (view.curves === at) view.curves = view.across;
    view.across = at;
    changed();
  });
  const menus = sweep.dimensions.map(({ name, labels }, dimension) => (
    sweepMenu(name, [SWEEP_ALL, ...labels], at => {
      if (at === 0) {
        view.curves = dimension;
      } else {
        view.chosen = pointWith(sweep, view, dimension, at - 1);
        if (view.curves === dimension) view.curves = -1;
      }
      changed();
    })
  ));
  const log = make("input", { type: "checkbox" });
  log.addEventListener("change", () => {
    view.isLog = log.checked;
    changed();
  });
  across.label.hidden = menus.length < 2;
  parent.append(figures.label, across.label, ...menus.map(menu => menu.label));
  parent.append(make("label", { class: "sweep-switch" }, log, "Log scale"));

  return () => {
    across.select.selectedIndex = view.across;
    menus.forEach(({ select, label }, at) => {
      label.hidden = at === view.across;
      select.selectedIndex = at === view.curves ? 0 : view.chosen.place[at] + 1;
    });
  };
}
