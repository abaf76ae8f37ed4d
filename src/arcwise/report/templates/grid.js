// A page of hits at once: click those that are wrong, and accept the rest.
const GRID = 20;
const COLUMNS = 5;

class Grid {
  isOn = false;
  cells = []; // Each has a `call`, a `verdict` if it was clicked, and a `node`.
  at = 0;
  shownAt = -Infinity;

  constructor(desk) {
    Object.assign(this, { desk, store: desk.store });
  }

  keys() {
    const move = (step) => () => {
      this.focus(clamp(this.at + step, 0, this.cells.length - 1));
      if ($("#autoplay").checked) this.play();
    };
    return {
      enter: () => this.accept(),
      r: () => this.toggle("NEG"),
      u: () => this.toggle("UNK"),
      x: () => this.swap(),
      z: () => inTurn(() => this.undo()),
      " ": () => this.play(),
      w: () => this.playFrom(0),
      arrowleft: move(-1),
      arrowright: move(1),
      arrowup: move(-COLUMNS),
      arrowdown: move(COLUMNS),
      escape: () => player.stop(),
    };
  }

  // The first hits of the list that have no verdict.
  async load() {
    const { ids, total, generation } = await this.store.select(this.desk.order, this.desk.only);
    Object.assign(this.desk, { total, generation });
    const judged = new Set((await this.store.calls([], generation)).judged);
    const found = await this.store.calls(ids.filter((id) => !judged.has(id)).slice(0, GRID), generation);
    if (found.stale) return this.load();
    await this.show(found.calls.map((call) => ({ call })));
  }

  async show(cells) {
    player.stop();
    Object.assign(this, { cells, shownAt: performance.now() });
    cells.forEach((cell, at) => {
      const { call } = cell;
      const where = joined(!this.desk.only.label && call.label, call.site, call.clock ?? call.name);
      const caption = [element("b", {}, this.desk.scoreOf(call)), ` ${where}`];
      const click = ({ shiftKey }) => (this.focus(at), this.toggle(shiftKey ? "UNK" : "NEG"));
      cell.node = Object.assign(tile(call, caption, click, 2), {
        onpointermove: () => this.focus(at),
        oncontextmenu: (event) => (event.preventDefault(), this.focus(at), this.play()),
      });
    });
    $("#grid").replaceChildren(...cells.map(({ node }) => node));
    this.focus(0);
    await this.desk.describe(cells[0]?.call);
  }

  focus(at) {
    this.at = at;
    this.cells.forEach(({ node, verdict }, own) => {
      Object.assign(node, { className: `tile ${verdict ?? ""}`, ariaCurrent: own === at });
      node.dataset.sign = SIGNS[verdict] ?? "";
    });
    const rest = this.cells.filter(({ call, verdict }) => !verdict && !call.missing).length;
    const some = rest < this.cells.length ? "the other" : "all";
    $("#accept-rest span").textContent = rest ? `Accept ${some} ${rest}` : "Accept none";
    $("#page").hidden = !this.isOn || !this.cells.length;
    $("#empty").hidden = this.cells.length > 0;
  }

  toggle(verdict) {
    const cell = this.cells[this.at];
    if (!cell) return;
    cell.verdict = cell.verdict === verdict ? null : verdict;
    this.focus(this.at);
  }

  // Where most are wrong, it is quicker to click the right ones and then swap.
  swap() {
    for (const cell of this.cells) if (cell.verdict !== "UNK") cell.verdict = cell.verdict ? null : "NEG";
    this.focus(this.at);
  }

  play() {
    const cell = this.cells[this.at];
    if (cell) player.playCall(cell.node.plot, cell.call);
  }

  playFrom(at) {
    const cell = this.cells[at];
    if (!cell) return;
    this.focus(at);
    player.playCall(cell.node.plot, cell.call, () => this.playFrom(at + 1));
  }

  // Nothing is accepted that has not been drawn, nor by a key that was meant for the page before.
  accept() {
    const { cells } = this;
    if (!cells.length || performance.now() - this.shownAt < 400) return;
    if (cells.some(({ node }) => !node.plot.picture && !node.plot.note.textContent))
      return say("Wait until every hit is drawn.");
    const verdicts = cells
      .filter(({ node, verdict }) => verdict || node.plot.picture)
      .map(({ call, verdict }) => ({ call: placeOf(call), verdict: verdict ?? "POS" }));
    inTurn(async () => {
      if (cells !== this.cells) return;
      const { change } = await this.store.judgeAll(verdicts);
      if (change) done.push((this.last = { change, cells }).change);
      this.desk.hasJudged = true;
      await this.load();
    });
  }

  // The page comes back as it was left, so that one slip can be mended.
  async undo() {
    const { last } = this;
    const isPage = last && done.at(-1) === last.change;
    await undo(this.store);
    await (isPage ? this.show(last.cells) : this.load());
  }
}
