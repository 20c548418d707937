// Pictures of the arrays: a square for each element, coloured by how its last access ended.

const MOST_ELEMENTS_ACROSS = 64, LARGEST_SQUARE = 22, TALLEST_PICTURE = 360;

class ArrayView {
  /**
   * @param {Replay} replay
   * @param {DataNames} names
   * @param {StepPicture} picture
   * @param {(step: number) => void} goTo
   */
  constructor(replay, names, picture, goTo) {
    this.replay = replay;
    this.names = names;
    this.picture = picture;
    /** @type {Map<number, number[]>} for each element, the steps that touch it */
    this.touches = new Map();
    for (const at of picture.steps) {
      for (const element of this.elementsOfStep(at + 1)) {
        const steps = this.touches.get(element) || [];
        steps.push(at + 1);
        this.touches.set(element, steps);
      }
    }
    this.lowest = [...this.touches.keys()].reduce((a, b) => Math.min(a, b));
    this.frame = {top: 0, left: 0, rows: 0, columns: 0, square: 0};
    const datum = replay.recording.data[picture.datum];
    const title = replay.recording.isProgram ? datum.title : "memory";
    /** What the caption always says. */
    this.about = datum.title.startsWith(datum.name) ? "" : `Allocated at ${datum.name}. `;
    if (!datum.high) {
      const start = (picture.low / replay.recording.word).toString(2);
      this.about = `From address ${writtenBits(replay.recording, start)}. `;
    }
    const guessed = [];
    if (!datum.element && !replay.recording.typed) guessed.push(`${picture.element}-byte elements`);
    if (picture.row_from === "strides") guessed.push("row length");
    if (guessed.length) this.about += `Guessed: ${guessed.join(", ")}. `;
    this.canvas = make("canvas", {role: "img", "aria-label": `The elements of ${title}`});
    this.canvas.addEventListener("click", event => goTo(this.nextTouch(event)));
    this.row = make("input", {type: "number", min: "1", value: String(picture.row)});
    this.row.addEventListener("input", () => this.draw(this.resident));
    this.caption = make("span", {class: "note"});
    /** @type {Set<number>} */
    this.resident = new Set();
    this.root = make("div", {class: "array", "data-array": title},
      make("p", {class: "heading"}, make("b", {}, title), " ",
        make("label", {}, "in rows of ", this.row)),
      this.canvas, this.caption);
  }

  /**
   * @param {number} address
   * @param {number} size
   */
  elementsAt(address, size) {
    const {low, element} = this.picture;
    const offset = address - low;
    return numbersFrom(Math.floor(offset / element), Math.ceil((offset + size) / element));
  }

  /** @param {number} step */
  elementsOfStep(step) {
    const {address, size} = this.replay.recording.steps;
    return this.elementsAt(this.names.numbers[address[step - 1]], size[step - 1]);
  }

  rowLength() {
    return Math.max(Math.floor(this.row.valueAsNumber), 1) || this.picture.row;
  }

  /**
   * The next step that touches the element under the mouse, or else the first.
   * @param {MouseEvent} event
   */
  nextTouch(event) {
    const {top, left, square} = this.frame, now = this.replay.step;
    const row = top + Math.floor(event.offsetY / square);
    const element = row * this.rowLength() + left + Math.floor(event.offsetX / square);
    const steps = this.touches.get(element) || [now];
    return steps[countBelow(steps, now + 1)] || steps[0];
  }

  /** Of a large array, the block of rows and columns that was touched last. */
  chooseFrame() {
    const {steps, low, high, element} = this.picture, length = this.rowLength();
    const latest = steps[Math.max(countBelow(steps, this.replay.step) - 1, 0)];
    const [near] = this.elementsOfStep(latest + 1), most = MOST_ELEMENTS_ACROSS;
    const firstRow = Math.floor(this.lowest / length);
    const allRows = Math.ceil((high - low) / element / length) - firstRow;
    const columns = Math.min(length, most);
    const rows = Math.min(allRows, most, Math.max(2 * columns, 16));
    const top = firstRow + Math.floor((Math.floor(near / length) - firstRow) / rows) * rows;
    const left = Math.floor(near % length / most) * most;
    const tallest = TALLEST_PICTURE / (this.replay.recording.pictures.length > 2 ? 2 : 1);
    const fitting = Math.min(this.root.clientWidth / columns, tallest / rows);
    const square = Math.min(Math.max(Math.floor(fitting), 2), LARGEST_SQUARE);
    this.frame = {top, left, rows, columns, square};
    const isPart = firstRow > 0 || rows < allRows || columns < length;
    const caption = this.about +
      (isPart ? `Rows ${top} to ${top + rows - 1}, columns ${left} to ${left + columns - 1}.` : "");
    // Any change would have the next picture wait for the page to be laid out again.
    if (this.caption.textContent !== caption) this.caption.textContent = caption;
  }

  /** @param {Set<number>} resident the addresses of the lines in D1 */
  draw(resident) {
    this.resident = resident;
    this.chooseFrame();
    const {top, left, rows, columns, square} = this.frame, length = this.rowLength();
    const pen = freshPen(this.canvas, columns * square, rows * square);
    // Changing the pen takes longer than drawing a square, so those alike are drawn together.
    /** @type {Map<string, number[]>[]} by outcome, the squares out of D1 and those in it */
    const alike = [new Map(), new Map()];
    const {recording, step} = this.replay, {low, element: size, datum} = this.picture;
    const end = recording.data[datum].high || Infinity, {line} = recording.caches[0];
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < Math.min(columns, length - left); column++) {
        const element = (top + row) * length + left + column, address = low + element * size;
        if (address >= end) break;
        const steps = this.touches.get(element);
        const last = steps && steps[countBelow(steps, step + 1) - 1];
        const outcome = last ? outcomeOfStep(recording, last) : "";
        const byOutcome = alike[resident.has(Math.floor(address / line) * line) ? 1 : 0];
        const squares = byOutcome.get(outcome) || [];
        if (squares.push(row * columns + column) === 1) byOutcome.set(outcome, squares);
      }
    }
    alike[0].forEach((squares, outcome) => this.drawSquares(pen, squares, outcome, false));
    alike[1].forEach((squares, outcome) => this.drawSquares(pen, squares, outcome, true));
    pen.globalAlpha = 1;
    this.drawOutlines(pen);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number[]} squares counted along the frame's rows
   * @param {string} outcome empty for those that no step has touched yet
   * @param {boolean} areResident
   */
  drawSquares(pen, squares, outcome, areResident) {
    const {square, columns} = this.frame, side = square > 4 ? square - 1 : square;
    const corners = squares.map(at => [at % columns * square, Math.floor(at / columns) * square]);
    pen.fillStyle = pageColour(outcome ? STEP_OUTCOMES[outcome].colour : "soft");
    if (outcome) pen.globalAlpha = areResident ? 1 : 0.3;
    else pen.globalAlpha = areResident ? 0.6 : 0.1;
    for (const [x, y] of corners) pen.fillRect(x, y, side, side);
    if (!outcome || outcome === "hit") return;
    pen.globalAlpha = 1;
    if (areResident) pen.fillStyle = pageColour("paper");
    pen.font = `bold ${square - 2}px sans-serif`;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    for (const [x, y] of corners) {
      if (square >= 12) pen.fillText(STEP_OUTCOMES[outcome].sign, x + side / 2, y + side / 2 + 1);
      else pen.fillRect(x + side / 3, y + side / 3, side / 3, side / 3);
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawOutlines(pen) {
    const {recording, step} = this.replay;
    pen.lineWidth = 2;
    pen.strokeStyle = pageColour("bad");
    pen.setLineDash([4, 2]);
    for (const visit of this.replay.visitsNow()) {
      const cache = recording.caches[visit.part];
      if (cache.level !== "D1" || !visit.evicted) continue;
      this.outline(pen, this.elementsAt(this.names.numbers[visit.evicted], cache.line));
    }
    pen.setLineDash([]);
    pen.strokeStyle = pageColour("ink");
    if (step) this.outline(pen, this.elementsOfStep(step));
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number[]} elements neighbours, which may run over several rows
   */
  outline(pen, elements) {
    const {top, left, square} = this.frame, length = this.rowLength();
    const own = elements.filter(each => each >= 0);
    for (const first of own.filter((each, at) => at === 0 || each % length === 0)) {
      const across = Math.min(own[own.length - 1] + 1 - first, length - first % length);
      pen.strokeRect((first % length - left) * square - 0.5,
        (Math.floor(first / length) - top) * square - 0.5, across * square, square);
    }
  }
}

/**
 * @param {HTMLElement} root
 * @param {Replay} replay
 * @param {DataNames} names
 * @param {(step: number) => void} goTo
 */
function arraysView(root, replay, names, goTo) {
  const {pictures, caches, undrawnSteps} = replay.recording;
  const views = pictures.map(each => new ArrayView(replay, names, each, goTo));
  root.hidden = !views.length;
  root.classList.add("panel");
  root.classList.toggle("are-many", views.length > 2);
  root.append(...views.map(each => each.root), make("p", {class: "note"},
    "A square is an element, coloured as its last access ended, and marked if that missed. ",
    "It is strong while its line is in D1. Dashes go round the line that was just evicted. ",
    "Click a square for its next access.",
    undrawnSteps ? ` Only the busiest data are drawn, which leaves out ${count(undrawnSteps)} ` +
      `of the ${count(replay.length)} accesses.` : ""));
  return () => {
    const resident = new Set();
    caches.forEach((cache, part) => {
      if (cache.level !== "D1" || cache.isVictimBuffer || !views.length) return;
      for (const change of replay.latest[part].values()) {
        resident.add(names.numbers[replay.heldAfter(change).value]);
      }
    });
    for (const view of views) view.draw(resident);
  };
}
