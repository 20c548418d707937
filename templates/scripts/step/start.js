eachWidget("step", async (widget, data) => {
  const root = findOne(widget, ".player", HTMLElement);
  const recording = await unpackRecording(data.packed);
  const replay = new Replay(recording), player = new Player(root, replay);
  /** @param {string} name */
  const pane = name => findOne(root, `.${name}`, HTMLElement);
  /** @param {number} step */
  const goTo = step => player.goTo(step);

  if (recording.ofBranches) {
    player.views.push(counterView(pane("cut"), replay), branchStoryView(pane("story"), replay),
      predictorView(pane("parts"), replay));
  } else {
    const names = new DataNames(recording);
    player.views.push(addressView(pane("cut"), replay),
      storyView(pane("story"), replay, names, goTo),
      cachesView(pane("parts"), replay, names), arraysView(pane("arrays"), replay, names, goTo));
  }
  player.views.push(excerptView(pane("excerpt"), replay), logView(pane("log"), replay, goTo));

  // A long story makes room for good, so that the caches below do not bounce.
  player.views.push(() => {
    pane("moment").style.minHeight = `${pane("moment").offsetHeight}px`;
  });
  // The table of steps goes under the shorter column.
  root.classList.toggle("has-room-beside", recording.caches.length !== 1);

  function redraw() {
    KNOWN_COLOURS.clear();
    pane("moment").style.minHeight = "";
    drawTimeline(pane("timeline"), player.misses, replay.length);
    player.show(replay.step);
  }
  function followLink() {
    const linked = /^#step=(\d+)$/.exec(location.hash);
    if (linked) goTo(Number(linked[1]) - recording.first + 1);
  }
  replay.goTo(1);
  followLink();
  redraw();
  addEventListener("hashchange", followLink);
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
});
