// Random stretches in which every call of a label is marked, to measure recall. No hit is shown in them.
class Stretches {
  label = null;
  current = null;
  finished = []; // In this sitting, so that one can step back.

  constructor(browser) {
    this.browser = browser;
  }

  keys() {
    if (!this.current) return {};
    return {
      enter: () => inTurn(() => this.advance()),
      b: () => this.finished.length && inTurn(() => this.fetch(this.finished.pop(), false)),
      q: () => inTurn(() => (this.stop(), this.browser.fetch())),
    };
  }

  async start(label) {
    Object.assign(this, { label, finished: [] });
    await this.fetch();
  }

  stop() {
    this.current = null;
    $("#stretch").hidden = true;
  }

  // The whole stretch must have been on the screen before it is finished.
  async advance() {
    const { current, browser } = this;
    if (!current) return;
    if (browser.number !== current.recording) return this.show();
    if (this.seen < current.end - 1e-6) {
      browser.scroll(this.seen - 0.05 * browser.seconds);
      return browser.fetch();
    }
    await this.fetch(current, true);
    this.finished.push(current);
  }

  async fetch(stretch, finished) {
    const found = await post("stretch", { label: this.label, stretch, finished });
    $("#recall").textContent = found.recall;
    this.current = found.stretch;
    if (this.current) return this.show();
    this.stop();
    say(`Every stretch is marked. ${found.recall}`);
    await this.browser.fetch();
  }

  async show() {
    const { browser, current } = this;
    $("#stretch").hidden = false;
    this.seen = current.start;
    await browser.open(current.recording, null, current.start);
  }

  // Called whenever the view is drawn. It gives the boxes that shade what lies outside.
  note({ number, view }) {
    const { current } = this;
    if (current?.recording !== number) return [];
    if (view.start <= this.seen + 1e-6) this.seen = Math.max(this.seen, view.end);
    const span = `${timeText(current.start, 0)} and ${timeText(current.end, 0)}`;
    $("#stretch strong").textContent = `Box every ${this.label} that starts between ${span}.`;
    $("#stretch .main span").textContent = this.seen < current.end - 1e-6 ? "Next screen" : "All are marked";
    const sides = [
      [view.start, current.start],
      [current.end, view.end],
    ];
    return sides
      .filter(([start, end]) => start < end)
      .map(([start, end]) => ({ ...view, start, end, kind: "outside" }));
  }
}
