// A strip with a column for each set of a large cache, and a slider that chooses the sets to draw.

const CACHE_MAP_HEIGHT = 22, MOST_MAP_COLUMNS = 256;

class CacheMap {
  /**
   * @param {Replay} replay
   * @param {number} part
   * @param {(set: number) => void} choose
   */
  constructor(replay, part, choose) {
    this.replay = replay;
    this.part = part;
    const {changes, visits, caches} = replay.recording, cache = this.cache = caches[part];
    this.canvas = make("canvas", {"aria-hidden": "true"});
    this.slider = make("input", {
      type: "range", min: "0", max: String(cache.sets - 1), "aria-label": `Set of ${cache.name}`,
    });
    this.slider.addEventListener("input", () => choose(this.slider.valueAsNumber));
    this.caption = make("span", {class: "note"});
    this.strip = make("div", {class: "strip-slider"}, this.canvas, this.slider);
    this.root = make("div", {class: "cache-map"}, this.strip, this.caption);
    this.recorded = new Set();
    if (cache.isWhole) return;
    changes.part.forEach((each, at) => {
      if (each === part) this.recorded.add(Math.floor(changes.slot[at] / cache.ways));
    });
    for (const line of new Set(visits.line.filter((_, at) => visits.part[at] === part))) {
      this.recorded.add(fieldsOf(replay.recording, cache, line).set);
    }
  }

  /** @param {number} set */
  isRecorded(set) {
    return this.cache.isWhole || this.recorded.has(set);
  }

  /**
   * @param {number} first
   * @param {number} sets those that are drawn in full
   */
  draw(first, sets) {
    const {cache, slider} = this, width = this.strip.clientWidth;
    if (slider.valueAsNumber < first || slider.valueAsNumber >= first + sets) {
      slider.value = String(first);
    }
    const which = sets > 1 ? `Sets ${first} to ${first + sets - 1}` : `Set ${first}`;
    this.caption.textContent = `${which} of ${count(cache.sets)}. Drag to see others` +
      (cache.isWhole ? "; a bar shows how full a set is." : ".");
    const pen = freshPen(this.canvas, width, CACHE_MAP_HEIGHT);
    if (cache.isWhole) this.drawFullness(pen, width);
    pen.strokeStyle = pageColour("accent");
    pen.lineWidth = 2;
    pen.strokeRect(first / cache.sets * width, 1, sets / cache.sets * width, CACHE_MAP_HEIGHT - 2);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   */
  drawFullness(pen, width) {
    const {cache, replay} = this, columns = Math.min(cache.sets, MOST_MAP_COLUMNS);
    const room = cache.sets * cache.ways / columns, filled = new Array(columns).fill(0);
    for (const [slot, change] of replay.latest[this.part]) {
      if (replay.heldAfter(change).value) filled[Math.floor(slot / room)]++;
    }
    pen.fillStyle = pageColour("soft");
    pen.globalAlpha = 0.5;
    filled.forEach((lines, column) => pen.fillRect(column * width / columns, CACHE_MAP_HEIGHT,
      0.8 * width / columns, -CACHE_MAP_HEIGHT * lines / room));
    pen.globalAlpha = 1;
  }
}
