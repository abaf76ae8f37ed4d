// The desk on which hits are judged. Its `store` is the app, or the page's own copy of the calls.
const PAGE = 48; // Only so many tiles are ever in the document, however many hits there are.
const NO_HITS = SERVED
  ? "There are no hits yet. Under Recordings, drag a box round a few calls, and then search."
  : "Nothing reached the threshold. To see the nearest misses, search again with --top 50.";
const WORDS = { POS: "accepted", NEG: "rejected", UNK: "unsure" };
const SIGNS = { POS: "✓", NEG: "✗", UNK: "?" };
const scoreText = (call) =>
  call.score == null ? "" : Math.abs(call.score) < 100 ? call.score.toFixed(2) : rounded(call.score);
const placeOf = ({ recording, start, end, low, high, label, score, channel, id }) => ({
  recording,
  start,
  end,
  low,
  high,
  label,
  score,
  channel,
  id,
});

// What has been done in this tab, so that either view can take it back. Before that, the study remembers.
const done = [];
async function act(store, fields) {
  const result = await store.act({ ...fields, call: placeOf(fields.call) });
  if (result.change) done.push(result.change);
  say("");
  return result;
}
async function undo(store) {
  const { call } = await store.undo(done.pop());
  say("Undone.");
  return call;
}

class Desk {
  order = "best";
  ids = []; // The list stays as it was chosen while it is judged, so that one can step back.
  offset = 0; // Of a long one, a window is held.
  judged = new Set();
  period = "day";
  position = 0;
  calls = new Map(); // Those of the page in view.
  tiles = new Map();
  labels = [];
  zoom = 1;
  isEditing = false; // The keys change their meaning at once, though the box waits its turn.
  editing = null;
  switchedAt = -Infinity;

  constructor(store) {
    this.store = store;
    const playFrom = (plot) => (time) => player.play(plot, time, plot.view.end);
    this.hit = new Plot($("#hit .picture"), {
      onbox: (box) => this.redraw(box),
      onpoint: (time) => playFrom(this.hit)(time),
    });
    this.example = new Plot($("#example .picture"), { onpoint: (time) => playFrom(this.example)(time) });
    whenResized($("#pair"), () => this.drawPlots(true));
    for (const button of $$("#orders button")) button.onclick = () => this.choose(button.value);
    this.setOrder(this.order);
    $("#filters").onchange = () => inTurn(() => this.load());
    $("#filters").onsubmit = (event) => event.preventDefault();
    $("#filters").onreset = () => setTimeout($("#filters").onchange);
    $("#earlier").onclick = () => inTurn(() => this.go(this.first - PAGE));
    $("#later").onclick = () => inTurn(() => this.go(this.first + PAGE));
  }

  get call() {
    return this.calls.get(this.ids[this.position]);
  }

  get first() {
    return this.position - (this.position % PAGE);
  }

  get only() {
    const fields = $$("[name]:enabled", $("#filters")).filter((field) => field.value);
    const value = (field) =>
      field.type === "number"
        ? Number(field.value)
        : field.matches("select")
          ? JSON.parse(field.value)
          : field.value;
    return Object.fromEntries(fields.map((field) => [field.name, value(field)]));
  }

  keys() {
    if (this.isEditing) return this.editingKeys();
    if (this.grid?.isOn) return this.grid.keys();
    return {
      a: () => this.judge("POS"),
      r: () => this.judge("NEG"),
      u: () => this.judge("UNK"),
      c: () => this.judge(null),
      l: () => this.relabel(),
      ...(SERVED ? { m: () => this.rename() } : {}),
      b: () => this.startEditing(),
      z: () => inTurn(() => this.undo()),
      arrowleft: () => inTurn(() => this.go(this.position - 1)),
      arrowright: () => inTurn(() => this.go(this.position + 1)),
      " ": () => player.playCall(this.hit, this.call),
      w: () => this.call && this.playAround(),
      e: () => player.playCall(this.example, this.call?.example),
      escape: () => player.stop(),
      "-": () => this.magnify(2),
      "+": () => this.magnify(0.5),
      "=": () => this.magnify(0.5),
    };
  }

  choose(order) {
    return inTurn(() => (this.setOrder(order), this.load()));
  }

  setOrder(order) {
    this.order = order;
    for (const field of $$("[name]:not([name=label])", $("#filters"))) field.disabled = order === "sample";
    for (const button of $$("#orders button")) button.ariaPressed = button.value === order;
  }

  // Chooses the list again. It opens at `kept` if that is in it, and else at `position` or the first to judge.
  async load(kept, position) {
    if (this.grid?.isOn) return this.grid.load();
    const wanted = position == null ? null : Math.max(0, this.offset + position);
    const found = await this.store.select(this.order, this.only, kept && placeOf(kept), wanted);
    const { ids, offset, total, generation } = found;
    Object.assign(this, { ids, offset, total, generation });
    const at = ids.indexOf(found.kept);
    if (at < 0 && wanted == null) {
      this.position = 0;
      this.judged = new Set((await this.store.calls([], generation)).judged);
    }
    await this.fetch(at >= 0 ? at : wanted == null ? (this.nextUnjudged(-1) ?? 0) : wanted - offset);
  }

  // Whether a position is in the list, but not in the window of it that is held.
  isBeyond(position) {
    if (position < 0) return this.offset > 0;
    return position >= this.ids.length && this.offset + this.ids.length < this.total;
  }

  async fetch(position = this.position) {
    if (this.isBeyond(position)) return this.load(null, position);
    position = clamp(position, 0, Math.max(0, this.ids.length - 1));
    const first = position - (position % PAGE);
    const wanted = this.calls.get(this.ids[position]) ?? this.shown;
    const found = await this.store.calls(this.ids.slice(first, first + PAGE), this.generation);
    if (found.stale) return this.load(wanted);
    Object.assign(this, {
      position,
      judged: new Set(found.judged),
      calls: new Map(found.calls.map((call) => [call.id, call])),
    });
    this.draw();
    await this.describe();
  }

  // For changes that the user did not make here. If another call comes up, a key on its way must not judge it.
  async refresh(isNewList, fromTop) {
    if (this.grid?.isOn) return this.grid.cells.length && !isNewList ? null : this.grid.load();
    const before = this.shown;
    await (isNewList ? this.load(fromTop ? null : before) : this.fetch());
    if (before && (before.recording !== this.shown?.recording || before.start !== this.shown?.start))
      this.switchedAt = performance.now();
  }

  nextUnjudged(after) {
    for (let step = 1; step <= this.ids.length; step++) {
      if (this.isBeyond(after + step)) return after + step;
      const at = (after + step) % this.ids.length;
      if (!this.judged.has(this.ids[at])) return at;
    }
    return null;
  }

  async fetchUnjudged() {
    let next = this.nextUnjudged(this.position);
    while (next != null && this.isBeyond(next)) {
      await this.fetch(next);
      next = this.nextUnjudged(this.position - 1);
    }
    await this.fetch(next ?? this.position);
  }

  async go(position) {
    const before = this.call;
    if (!this.isBeyond(position)) position = clamp(position, 0, Math.max(0, this.ids.length - 1));
    if (this.calls.has(this.ids[position])) {
      this.position = position;
      this.draw();
    } else await this.fetch(position);
    if (this.call?.id !== before?.id) this.autoplay();
  }

  autoplay() {
    if ($("#autoplay").checked) player.playCall(this.hit, this.call);
  }

  change(fields, advance) {
    if (performance.now() - this.switchedAt < 400) return;
    inTurn(async () => {
      const [call, given] = [this.call, await fields()];
      if (!call || !given) return this.drawPlots(true);
      const { id, judged, generation } = await act(this.store, { ...given, call }).catch((error) => {
        this.drawPlots(true);
        throw error;
      });
      const isCurrent = generation === this.generation; // Or the numbers are another list's.
      this.hasJudged = true;
      if (isCurrent) this.judged = judged ? new Set(judged) : this.judged.add(call.id);
      if (isCurrent && call.score == null && id != null) this.ids[this.position] = id; // A mark that is changed is another.
      if (!advance) return this.fetch();
      if (this.order === "confirm" && SERVED) await this.load(null, this.position);
      else if (this.order === "teach" && !isCurrent) await this.load(); // Others are now the most doubtful.
      else {
        await (call.verdict ? this.fetch(this.position + 1) : this.fetchUnjudged());
        if (this.nextUnjudged(-1) == null && !call.verdict) say("Every call in this list is judged.");
      }
      if (this.call?.id !== call.id) this.autoplay();
    });
  }

  // At least two seconds as they are heard, however brief the call.
  playAround() {
    const { start, end } = viewAround(
      this.call,
      Math.max(this.hit.view.end - this.hit.view.start, 2 * this.call.speed),
    );
    player.play(this.hit, start, end);
  }

  judge(verdict) {
    this.change(() => ({ action: "judge", verdict }), Boolean(verdict));
  }

  relabel() {
    if (!this.call) return;
    const name = askName("What is it?", this.labels, this.lastLabel);
    this.change(
      () => name.then((label) => label && { action: "relabel", label: (this.lastLabel = label) }),
      true,
    );
  }

  rename() {
    if (!this.call) return;
    const name = askName(`Rename ${this.call.label} everywhere, as`, this.labels, this.call.label);
    this.change(() => name.then((label) => label && { action: "rename", label }), false);
  }

  redraw(box) {
    this.isEditing = false;
    this.change(() => {
      const drawn = box ?? this.editing;
      this.editing = null;
      return drawn && { action: "redraw", box: drawn };
    }, false);
  }

  async undo() {
    const call = await undo(this.store);
    const { ids, generation } = this;
    const { kept } = call ? await this.store.select(this.order, this.only, placeOf(call)) : {};
    const isListed = ids.includes(kept) && this.order !== "confirm" && generation === this.generation;
    await (isListed ? this.fetch(ids.indexOf(kept)) : this.load(call, this.position));
  }

  startEditing() {
    this.isEditing = Boolean(this.call);
    inTurn(() => this.edit(this.call && boxOf(this.call, this.hit.view)));
  }

  edit(box) {
    this.editing = box;
    say(
      box
        ? "← → move the end, and ↑ ↓ the top. With Shift, the start and the bottom. Enter accepts, Esc cancels."
        : "",
    );
    this.drawPlots(true);
  }

  editingKeys() {
    const nudge =
      ([first, last], sign) =>
      ({ shiftKey }) =>
        inTurn(() => {
          const [box, view] = [this.editing, this.hit.view];
          if (!box) return;
          const step = (view[last] - view[first]) / (first === "start" ? 200 : 50);
          const moved = shiftKey
            ? { [first]: clamp(box[first] + sign * step, 0, box[last] - step) }
            : { [last]: Math.max(box[last] + sign * step, box[first] + step) };
          this.edit({ ...box, ...moved });
        });
    const cancel = () => ((this.isEditing = false), inTurn(() => this.edit(null)));
    return {
      arrowleft: nudge(["start", "end"], -1),
      arrowright: nudge(["start", "end"], 1),
      arrowdown: nudge(["low", "high"], -1),
      arrowup: nudge(["low", "high"], 1),
      " ": () => player.playCall(this.hit, { ...this.call, ...this.editing }),
      enter: () => this.redraw(),
      a: (event) => event.type === "click" && this.redraw(), // The button, and not a key on its way.
      b: cancel,
      escape: cancel,
    };
  }

  magnify(factor) {
    this.zoom = clamp(this.zoom * factor, 0.25, SERVED ? 32 : 1);
    this.drawPlots(true);
  }

  viewOf(call) {
    const seconds = Math.min(
      this.zoom * 2 * (call.scene[1] - (call.start + call.end) / 2),
      call.longest ?? Infinity,
    );
    return viewAround(call, seconds);
  }

  // The example has the hit's band, and as many seconds to a pixel.
  drawPlots(moving) {
    const { call } = this;
    const view = call && this.viewOf(call);
    this.hit.show(call, view, { moving });
    if (call)
      this.hit.mark([
        this.editing
          ? { ...this.editing, kind: "drawn" }
          : { ...boxOf(call, view), kind: call.verdict, active: true },
      ]);
    const example = call?.example;
    const seconds =
      example &&
      ((view.end - view.start) * this.example.field.clientWidth) / (this.hit.field.clientWidth || 1);
    this.example.show(seconds ? example : null, example && viewAround(example, seconds), {
      moving,
      absent: "There is no example to show yet.",
    });
    this.example.mark(example ? [boxOf(example, view)] : []);
  }

  draw() {
    const { call } = this;
    const isSame =
      call &&
      this.shown &&
      call.id === this.shown.id &&
      call.name === this.shown.name &&
      call.start === this.shown.start;
    if (!isSame) player.stop();
    if (!isSame && this.editing) Object.assign(this, { editing: null, isEditing: false });
    this.shown = call;
    $("#desk").hidden = !call;
    $("#empty").hidden = Boolean(call);
    $("#range").textContent = call ? `${count(this.offset + this.position + 1)} of ${count(this.total)}` : "";
    $("#earlier").disabled = this.offset + this.first === 0;
    $("#later").disabled = this.offset + this.first + PAGE >= this.total;
    this.drawTiles();
    if (!call) return;
    this.drawPlots(isSame);
    const fill = (figure, texts) =>
      Object.entries(texts).forEach(
        ([name, text]) => ($(name, figure).textContent = $(name, figure).title = text),
      );
    const source = (one) =>
      one ? joined(one.site, one.name, one.channel && `channel ${one.channel}`, one.clock) : "";
    fill($("#hit"), {
      strong: call.label,
      ".detail": joined(
        this.scoreOf(call) && `score ${this.scoreOf(call)}`,
        lengthText(call.end - call.start),
        speedText(call.speed),
      ),
      ".source": source(call),
      ".state": call.instead ? `is ${call.instead}` : (WORDS[call.verdict] ?? ""),
    });
    $("#hit .state").className = `state ${call.verdict ?? ""}`;
    fill($("#example"), {
      ".detail": call.example ? lengthText(call.example.end - call.example.start) : "",
      ".source": source(call.example),
    });
    for (const button of $$("[data-verdict]")) button.ariaPressed = button.dataset.verdict === call.verdict;
    const next = SERVED && this.calls.get(this.ids[this.position + 1]);
    if (next && !next.missing) new Image().src = this.hit.source(next, this.viewOf(next)).src; // For the cache.
  }

  // A sample is judged blind.
  scoreOf(call) {
    return this.order === "sample" && !call.verdict ? "" : scoreText(call);
  }

  drawTiles() {
    const tiles = new Map();
    for (const call of this.calls.values()) {
      const caption = this.order === "confirm" ? joined(call.day ?? call.name, call.site) : call.label;
      const key = JSON.stringify([placeOf(call), this.scoreOf(call), caption]);
      const open = () => inTurn(() => this.go(this.ids.indexOf(call.id)));
      const node =
        this.tiles.get(key) ?? tile(call, [element("b", {}, this.scoreOf(call)), ` ${caption}`], open);
      Object.assign(node, {
        className: `tile ${call.verdict ?? ""}`,
        ariaCurrent: call === this.call,
        title: joined(call.label, call.site, call.clock),
      });
      node.dataset.sign = SIGNS[call.verdict] ?? "";
      tiles.set(key, node);
    }
    const [nodes, holder] = [[...tiles.values()], $("#tiles")];
    if (nodes.length !== holder.children.length || nodes.some((node, at) => node !== holder.children[at]))
      holder.replaceChildren(...nodes);
    this.tiles = tiles;
    const current = $("[aria-current=true]", holder);
    if (current)
      holder.scrollTop = clamp(
        holder.scrollTop,
        current.offsetTop + current.offsetHeight + 8 - holder.clientHeight,
        current.offsetTop - 8,
      );
  }

  // The line that says what the list is for, and the tally.
  async describe(call = this.call) {
    const state = await this.store.state();
    const isNarrowed = Object.keys(this.only).length > 0;
    const left = SERVED ? this.total : this.ids.filter((id) => !this.judged.has(id)).length;
    const lines = {
      teach: async () =>
        SERVED ? [] : ["The hits that the finder is least sure of. Judge twenty or so, then search again."],
      confirm: async () => [
        `The best hit of each site and ${this.period} with no accepted call: ${count(left)} to go.`,
      ],
      sample: async () => (call ? this.store.precision(call.label) : []),
    };
    $("#purpose").replaceChildren(
      ...((await lines[this.order]?.()) ?? []).map((line) => element("div", {}, line)),
    );
    $("#reset").hidden = !isNarrowed;
    $("#empty").textContent = !state.tally.some(Boolean)
      ? NO_HITS
      : isNarrowed
        ? "No call fits these filters."
        : "Nothing is left to judge in this list.";
    this.showState(state);
    this.ondescribe?.();
  }

  showState({ tally, labels, sites, revision }) {
    Object.assign(this, { labels, revision });
    $("#tally").textContent =
      `${count(tally[1])} accepted, ${count(tally[2])} rejected${tally[3] ? `, ${count(tally[3])} unsure` : ""}`;
    for (const [name, values] of [
      ["label", labels],
      ["site", sites],
    ]) {
      const menu = $(`[name=${name}]`, $("#filters"));
      for (const option of [...menu.options])
        if (option.value && !option.selected && !values.includes(JSON.parse(option.value))) option.remove();
      const known = new Set([...menu.options].map((option) => option.value));
      menu.append(
        ...values
          .filter((value) => !known.has(JSON.stringify(value)))
          .map((value) => new Option(value, JSON.stringify(value))),
      );
    }
  }
}
