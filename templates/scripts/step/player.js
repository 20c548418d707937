// The position: stepping, playing, scrubbing and jumping, by buttons and by keys.

class Player {
  /**
   * @param {HTMLElement} root
   * @param {Replay} replay
   */
  constructor(root, replay) {
    this.root = root;
    this.replay = replay;
    /** @type {(() => void)[]} */
    this.views = [];
    this.slider = findOne(root, ".timeline input", HTMLInputElement);
    this.number = findOne(root, ".number", HTMLInputElement);
    this.speed = findOne(root, ".speed", HTMLSelectElement);
    this.frameRequest = 0;
    this.addressTimer = 0;
    /** @type {Map<string, number[]>} for each kind of miss that occurs, its steps */
    this.misses = new Map();
    const all = numbersFrom(1, replay.length + 1);
    for (const [outcome, {key}] of Object.entries(STEP_OUTCOMES)) {
      const steps = all.filter(step => outcomeOfStep(replay.recording, step) === outcome);
      if (key && steps.length) this.misses.set(outcome, steps);
    }
    this.anyMiss = [...this.misses.values()].flat().sort((a, b) => a - b);
    /** @type {Map<string, number[]>} */
    this.jumpsByKey = new Map();
    this.addJumps();
    this.listen();
  }

  addJumps() {
    const {ofBranches} = this.replay.recording;
    if (!ofBranches) this.addJump("any miss", "m", this.anyMiss, make("span", {}, "any miss"));
    for (const [outcome, steps] of this.misses) {
      const {sign, colour, key} = STEP_OUTCOMES[outcome];
      const name = ofBranches ? "wrong guess" : outcome;
      const label = make("span", {class: `outcome is-${colour}`}, `${sign} ${name}`);
      this.addJump(name, key, steps, label);
    }
  }

  /**
   * @param {string} name
   * @param {string} key
   * @param {number[]} steps
   * @param {HTMLElement} label
   */
  addJump(name, key, steps, label) {
    const back = make("button", {type: "button", "aria-label": `Previous: ${name}`}, "‹");
    const on = make("button", {type: "button", "aria-label": `Next: ${name}`},
      label, ` ${count(steps.length)} `, make("kbd", {}, key));
    back.addEventListener("click", () => this.jump(steps, true));
    on.addEventListener("click", () => this.jump(steps, false));
    this.jumpsByKey.set(key, steps);
    this.views.push(() => {
      back.setAttribute("aria-disabled", String(!(steps[0] < this.replay.step)));
      on.setAttribute("aria-disabled", String(!(steps[steps.length - 1] > this.replay.step)));
    });
    findOne(this.root, ".jumps", HTMLElement).append(make("span", {class: "jump"}, back, on));
  }

  /**
   * @param {number[]} steps
   * @param {boolean} backward
   */
  jump(steps, backward) {
    const now = this.replay.step;
    this.goTo(steps[backward ? countBelow(steps, now) - 1 : countBelow(steps, now + 1)] || now);
  }

  listen() {
    const {replay, slider, number} = this, {first} = replay.recording;
    /** @type {Record<string, () => void>} */
    const actions = {
      start: () => this.goTo(0),
      back: () => this.goTo(replay.step - 1),
      play: () => this.playOrPause(),
      forward: () => this.goTo(replay.step + 1),
      end: () => this.goTo(replay.length),
    };
    for (const [name, action] of Object.entries(actions)) {
      this.button(name).addEventListener("click", action);
    }
    slider.max = String(replay.length);
    slider.addEventListener("input", () => this.goTo(slider.valueAsNumber));
    number.addEventListener("focus", () => this.pause());
    number.addEventListener("change", () => {
      const asked = Math.floor(number.valueAsNumber);
      this.goTo(Number.isNaN(asked) ? replay.step : asked - first + 1);
    });
    document.addEventListener("keydown", event => {
      if (this.isOurs(event) && this.obey(event)) event.preventDefault();
    });
  }

  /** @param {string} name */
  button(name) {
    return findOne(this.root, `[data-go=${name}]`, HTMLButtonElement);
  }

  /**
   * Keys are left to a field that is typed in, and to the page once the player is out of sight.
   * @param {KeyboardEvent} event
   */
  isOurs(event) {
    const {target} = event, box = this.root.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey || event.altKey) return false;
    if (!(target instanceof Element)) return false;
    if (target !== this.slider && target.matches("input, select")) return false;
    if (event.key === " " && target.matches("button, summary")) return false;
    return this.root.contains(target) || (box.bottom > 0 && box.top < innerHeight);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key means anything
   */
  obey({key, shiftKey}) {
    const {step, length} = this.replay, stride = shiftKey ? 10 : 1;
    const places = new Map([
      ["ArrowRight", step + stride], ["ArrowLeft", step - stride], ["Home", 0], ["End", length],
    ]);
    const place = places.get(key), steps = this.jumpsByKey.get(key.toLowerCase());
    if (place !== undefined) this.goTo(place);
    else if (steps) this.jump(steps, shiftKey);
    else if (key === " ") this.playOrPause();
    else return false;
    return true;
  }

  /** @param {number} step */
  goTo(step) {
    this.pause();
    this.show(step);
    this.showInAddress();
  }

  /** So that the address can be shared. It adds nothing to the browser's history. */
  showInAddress() {
    const hash = `#step=${this.replay.recording.first + this.replay.step - 1}`;
    clearTimeout(this.addressTimer);
    if (location.hash === hash) return;
    // Browsers refuse a flood of changes, as from a key that is held down, so we look again.
    this.addressTimer = setTimeout(() => this.showInAddress(), 1000);
    try {
      history.replaceState(null, "", hash);
    } catch (refusal) {
      return;
    }
  }

  /** @param {number} step */
  show(step) {
    const {replay} = this, {first, ofBranches} = replay.recording;
    replay.goTo(step);
    const missed = countBelow(this.anyMiss, replay.step + 1);
    this.slider.value = String(replay.step);
    this.number.value = String(first + replay.step - 1);
    const [good, bad] = ofBranches ? ["right", "wrong"] : ["hit", "missed"];
    findOne(this.root, ".so-far", HTMLElement).textContent =
      `of ${count(first + replay.length - 1)}: ` +
      `${count(replay.step - missed)} ${good}, ${count(missed)} ${bad}`;
    keepingFocus(() => this.views.forEach(view => view()));
    this.root.dataset.step = String(replay.step);
  }

  pause() {
    if (this.frameRequest) this.showInAddress();
    cancelAnimationFrame(this.frameRequest);
    this.frameRequest = 0;
    this.button("play").textContent = "Play";
    findOne(this.root, ".story", HTMLElement).setAttribute("aria-live", "polite");
  }

  playOrPause() {
    if (this.frameRequest) return this.pause();
    const {replay} = this;
    clearTimeout(this.addressTimer);
    if (replay.step === replay.length) this.show(0);
    this.button("play").textContent = "Pause";
    findOne(this.root, ".story", HTMLElement).setAttribute("aria-live", "off");
    let owed = 1, last = performance.now();
    const frame = () => {
      // A hidden tab gets no frames, and should not make up for them.
      const now = performance.now(), seconds = Math.min((now - last) / 1000, 0.25);
      owed += seconds * Number(this.speed.value);
      last = now;
      if (owed >= 1) this.show(replay.step + Math.floor(owed));
      owed %= 1;
      if (replay.step === replay.length) this.pause();
      else this.frameRequest = requestAnimationFrame(frame);
    };
    this.frameRequest = requestAnimationFrame(frame);
  }
}
