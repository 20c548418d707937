// What the program calls the data at an address.

class DataNames {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    /** Exact below 2^53, which is as far as data have names and pictures. */
    this.numbers = recording.addresses.map(each => parseInt(each, 16));
    this.bounded = recording.data.filter(each => each.high && !each.is_local)
      .sort((a, b) => a.low - b.low);
    this.lows = this.bounded.map(each => each.low);
    this.hasLocals = recording.data.some(each => each.is_local);
    /** @type {Map<number, Map<number, number[]>>} by a size of line, each line's steps */
    this.stepsByLine = new Map();
  }

  /** @param {StepDatum} datum */
  elementSize(datum) {
    const {pictures, data} = this.recording;
    const picture = pictures.find(each => data[each.datum] === datum);
    return datum.element || (picture ? picture.element : 0);
  }

  /**
   * Like A[3][4], or A[3][0..7] for a range of bytes. In what is no array, like state+24.
   * @param {StepDatum} datum
   * @param {number} first
   * @param {number} last
   */
  within(datum, first, last) {
    const size = this.elementSize(datum), {title} = datum;
    if (!datum.high) return title;
    if (!datum.element && !(datum.block && size)) {
      return first > datum.low ? `${title}+${first - datum.low}` : title;
    }
    const [from, to] = [first, last].map(address => {
      const inside = Math.min(Math.max(address, datum.low), datum.high - 1);
      let rest = Math.floor((inside - datum.low) / size);
      const indexes = [];
      for (const length of datum.dimensions.slice(1).reverse()) {
        indexes.unshift(rest % length);
        rest = Math.floor(rest / length);
      }
      return [rest, ...indexes];
    });
    if (from.slice(0, -1).join() !== to.slice(0, -1).join()) {
      return `${title}[${from.join("][")}]..[${to.join("][")}]`;
    }
    return title + from.map((at, n) => at === to[n] ? `[${at}]` : `[${at}..${to[n]}]`).join("");
  }

  /** @param {number} step */
  ofStep(step) {
    const {steps, data, views, isProgram} = this.recording;
    const address = this.numbers[steps.address[step - 1]];
    const last = address + steps.size[step - 1] - 1;
    const datum = data[steps.datum[step - 1]];
    const view = views[steps.view[step - 1]];
    if (!isProgram) return "";
    if (view) {
      const element = this.within(view, address, last);
      if (view.title !== datum.title) return `${element} (in ${datum.title})`;
      return view.low === datum.low ? element : `${element} (partway into ${datum.name})`;
    }
    return datum.high ? this.within(datum, address, last)
      : `0x${address.toString(16)} (${datum.title})`;
  }

  /**
   * The stack is reused, so a line holds a local array only if its latest step says so.
   * @param {number} first the line's address
   * @param {number} size
   * @param {number} now a step
   */
  localOn(first, size, now) {
    const {steps, data} = this.recording, byLine = this.stepsByLine.get(size) || new Map();
    if (!byLine.size) {
      steps.address.forEach((address, at) => {
        const start = this.numbers[address], end = start + steps.size[at];
        for (let line = start - start % size; line < end && line + size > line; line += size) {
          if (!byLine.has(line)) byLine.set(line, []);
          byLine.get(line).push(at);
        }
      });
      this.stepsByLine.set(size, byLine);
    }
    const touching = byLine.get(first) || [];
    const datum = data[steps.datum[touching[countBelow(touching, now) - 1]]];
    return datum && datum.is_local && datum.high > first ? [datum] : [];
  }

  /**
   * What a line holds: its elements, or else its addresses if the user listed those.
   * @param {StepCache} cache
   * @param {number} line
   * @param {number} now a step
   */
  ofLine(cache, line, now) {
    const {word, typed} = this.recording;
    const first = this.numbers[line], last = first + cache.line - 1;
    if (typed && Number.isSafeInteger(last)) {
      const ends = [first, last].map(each => Math.floor(each / word).toString(2));
      return `Mem[${[...new Set(ends)].map(bits => writtenBits(this.recording, bits)).join("..")}]`;
    }
    const inside = this.bounded.slice(Math.max(countBelow(this.lows, first + 1) - 1, 0),
      countBelow(this.lows, last + 1)).filter(each => each.high > first);
    if (this.hasLocals) inside.push(...this.localOn(first, cache.line, now));
    return inside.map(each => this.within(each, first, last)).join(", ");
  }
}
