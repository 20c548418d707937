// What the program calls the data at an address.

class DataNames {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    /** Exact below 2^53, which is as far as data have names and pictures. */
    this.numbers = recording.addresses.map(each => parseInt(each, 16));
    this.bounded = recording.data.filter(each => each.high).sort((a, b) => a.low - b.low);
    this.lows = this.bounded.map(each => each.low);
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
    const {steps, data, isProgram} = this.recording;
    const address = this.numbers[steps.address[step - 1]];
    const last = address + steps.size[step - 1] - 1;
    const datum = data[steps.datum[step - 1]];
    if (!isProgram) return "";
    return datum.high ? this.within(datum, address, last)
      : `0x${address.toString(16)} (${datum.title})`;
  }

  /**
   * What a line holds: its elements, or else its addresses if the user listed those.
   * @param {StepCache} cache
   * @param {number} line
   */
  ofLine(cache, line) {
    const {word, typed} = this.recording;
    const first = this.numbers[line], last = first + cache.line - 1;
    if (typed && Number.isSafeInteger(last)) {
      const ends = [first, last].map(each => Math.floor(each / word).toString(2));
      return `Mem[${[...new Set(ends)].map(bits => writtenBits(this.recording, bits)).join("..")}]`;
    }
    const inside = this.bounded.slice(Math.max(countBelow(this.lows, first + 1) - 1, 0),
      countBelow(this.lows, last + 1)).filter(each => each.high > first);
    return inside.map(each => this.within(each, first, last)).join(", ");
  }
}
