// Scroll through a recording of any length, listen, and box calls.
class Browser {
  recordings = [];
  calls = [];
  number = null;
  cursor = null;

  constructor(store, labels) {
    Object.assign(this, { store, labels, stretches: new Stretches(this) });
    this.plot = new Plot($("#sonogram"), {
      onbox: (box, isResized) => this.box(box, isResized),
      onpoint: (...point) => this.point(...point),
    });
    whenResized($("#sonogram"), () => this.move({}));
    $("#sonogram").addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    $("#overview").onpointerdown = (down) => {
      const jump = ({ clientX }) => {
        const frame = $("#overview").getBoundingClientRect();
        if (this.info)
          this.scroll((this.info.duration * (clientX - frame.left)) / frame.width - this.seconds / 2);
      };
      $("#overview").setPointerCapture(down.pointerId);
      Object.assign($("#overview"), {
        onpointermove: jump,
        onlostpointercapture: () => ($("#overview").onpointermove = null),
      });
      jump(down);
    };
    $("#find-recording").oninput = () => inTurn(() => this.list());
    $("#time").onchange = ({ target }) => {
      const seconds = target.value.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
      if (this.info && seconds >= 0) this.scroll(seconds);
      else say("Type a time from the start of the recording, such as 1:30.", true);
      target.value = "";
    };
    $("#channel").onchange = () => this.move({});
    for (const field of $$("#band input"))
      field.onchange = () => this.move({ [field.name]: this.unit * Number(field.value) });
  }

  get seconds() {
    return this.view.end - this.view.start;
  }

  get unit() {
    return unitOf(this.view);
  }

  get selected() {
    return this.calls.find((call) => call.id === this.chosen);
  }

  keys() {
    const judge = (verdict) => () =>
      this.selected && this.act({ action: "judge", verdict, call: this.selected });
    const step = (sign) => () =>
      inTurn(async () => {
        const next = this.recordings[this.recordings.findIndex(([number]) => number === this.number) + sign];
        if (next) await this.open(next[0]);
      });
    const moves = {
      " ": () => (player.plot ? this.pause() : this.play(this.cursor ?? this.view.start)),
      arrowleft: () => this.scroll(this.view.start - 0.8 * this.seconds),
      arrowright: () => this.scroll(this.view.start + 0.8 * this.seconds),
      arrowup: () => this.move({ high: this.view.low + 1.5 * (this.view.high - this.view.low) }),
      arrowdown: () => this.move({ high: this.view.low + (this.view.high - this.view.low) / 1.5 }),
      "-": () => this.magnify(2),
      "+": () => this.magnify(0.5),
      "=": () => this.magnify(0.5),
      escape: () => (player.stop(), this.select(null)),
    };
    return {
      ...(this.info ? moves : {}),
      n: step(1),
      p: step(-1),
      a: judge("POS"),
      r: judge("NEG"),
      u: judge("UNK"),
      c: judge(null),
      delete: judge(null),
      backspace: judge(null),
      l: () => this.selected && this.name((label) => ({ action: "relabel", label, call: this.selected })),
      z: () => inTurn(async () => this.showChanged(await undo(this.store))),
      ...this.stretches.keys(),
    };
  }

  async refresh() {
    await this.list();
    if (this.number == null && this.recordings.length) await this.open(this.recordings[0][0]);
    else await this.fetch();
  }

  showChanged(call) {
    const isInView =
      call?.recording === this.number && call.end > this.view?.start && call.start < this.view.end;
    return !call || isInView ? this.refresh() : this.open(call.recording, call);
  }

  async list() {
    const found = await get("recordings", { part: $("#find-recording").value, around: this.number });
    this.recordings = found.rows;
    const rows = found.rows.flatMap(([number, name, site, hits, accepted], at) => {
      const row = element(
        "button",
        { ariaCurrent: number === this.number, title: name, onclick: () => inTurn(() => this.open(number)) },
        element("span", {}, element("bdi", {}, name.replace(/\.\w+$/, ""))),
        accepted > 0 && element("b", { className: "POS", title: "accepted" }, `✓${accepted}`),
        hits > 0 && element("b", { title: "unjudged hits" }, count(hits)),
      );
      return at && found.rows[at - 1][2] === site ? [row] : [element("h3", {}, site || "Examples"), row];
    });
    const more =
      found.more && element("p", { className: "muted" }, `${count(found.more)} more: type a part of a name.`);
    $("#recordings").replaceChildren(...rows, more || "");
  }

  // Recordings of one rate keep the zoom and the band.
  async open(number, call, from = 0) {
    player.stop();
    const before = this.info;
    Object.assign(this, { number, calls: [], chosen: null, sought: call, cursor: null, info: null });
    await this.list();
    $("#recordings [aria-current=true]")?.scrollIntoView({ block: "nearest" });
    $("#now strong").textContent = this.recordings.find((row) => row[0] === number)?.[1] ?? "";
    $("#now .detail").textContent = "";
    this.plot.show(null);
    const info = await get("recording", { recording: number }).catch((error) =>
      this.plot.show(null, null, { absent: error.message }),
    );
    if (!info) return;
    $("#now strong").textContent = info.name;
    const isAlike = before?.rate === info.rate;
    const usual = info.rate > 100_000 ? 1 : info.rate < 2000 ? 120 : 15;
    this.wanted = isAlike ? this.wanted : usual;
    const start = call ? call.start - this.wanted / 2 : from - 0.05 * this.wanted;
    const band = isAlike
      ? this.view
      : { low: 0, high: info.rate > 48_000 ? info.rate / 2 : Math.min(info.rate / 2, 12_000) };
    Object.assign(this, { info, view: { ...band, start, end: start + this.wanted } });
    const channels = Array.from(
      { length: info.channels },
      (_, at) => new Option(`Channel ${at + 1}`, at + 1),
    );
    $("#channel").replaceChildren(new Option("All channels", ""), ...channels);
    $("#channel").hidden = info.channels < 2;
    this.move({}, false);
    await this.fetch();
  }

  move(change, moving = true) {
    if (!this.info) return;
    const [view, top] = [{ ...this.view, ...change }, this.info.rate / 2];
    const seconds = clamp(
      view.end - view.start,
      64 / this.info.rate,
      Math.min(this.info.duration, this.info.longest, 300),
    );
    const start = clamp(view.start, 0, this.info.duration - seconds);
    const low = clamp(view.low, 0, 0.995 * top);
    this.view = { start, end: start + seconds, low, high: clamp(view.high, low + top / 200, top) };
    const clip = {
      recording: this.number,
      channel: Number($("#channel").value) || null,
      speed: this.plot.clip?.speed ?? 1,
    };
    this.plot.show(clip, this.view, { moving });
    for (const field of $$("#band input")) field.value = rounded(this.view[field.name] / this.unit);
    $("#band span").textContent = this.unit > 1 ? "kHz" : "Hz";
    Object.assign($("#window").style, {
      left: percent(start / this.info.duration),
      width: percent(seconds / this.info.duration),
    });
    clearTimeout(this.timer);
    if (moving) this.timer = setTimeout(() => this.fetch().catch(() => {}), 60);
  }

  scroll(start) {
    player.stop();
    this.cursor = null;
    this.move({ start, end: start + this.seconds });
  }

  magnify(factor, pivot = this.cursor ?? this.view.start + this.seconds / 2) {
    this.move({
      start: pivot + factor * (this.view.start - pivot),
      end: pivot + factor * (this.view.end - pivot),
    });
    this.wanted = this.seconds;
  }

  wheel(event) {
    event.preventDefault();
    if (!this.info) return;
    const pixels =
      (Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : event.deltaY) *
      (event.deltaMode ? 20 : 1);
    if (event.ctrlKey || event.metaKey)
      this.magnify(Math.exp(clamp(pixels, -60, 60) / 150), this.plot.at(event)[0]);
    else this.scroll(this.view.start + (this.seconds * pixels) / this.plot.field.clientWidth);
  }

  async fetch() {
    if (!this.info) return;
    const { view, info } = this;
    const found = await get("within", { recording: this.number, ...view, step: info.duration / 600 });
    if (view !== this.view || !this.info) return;
    // After a search the calls have other numbers, so the chosen one is known by its box.
    const sought = this.sought ?? (found.generation !== this.generation && this.selected);
    const isSame = (call) => ["start", "end", "label"].every((name) => call[name] === sought[name]);
    if (sought || found.generation !== this.generation) this.chosen = sought && found.calls.find(isSame)?.id;
    if (this.stretches.current)
      Object.assign(found, { calls: found.calls.filter((call) => call.verdict), ticks: [] });
    Object.assign(this, { calls: found.calls, generation: found.generation, sought: null });
    this.plot.clip.speed = found.speed;
    const tick = ([time, state]) =>
      element("i", {
        className: [null, "POS", "NEG", "UNK"][state] ?? "",
        style: `left: ${percent(time / info.duration)}`,
      });
    $("#ticks").replaceChildren(...found.ticks.map(tick));
    $("#now .detail").textContent = joined(
      info.site,
      info.clock,
      timeText(info.duration, 0),
      `${info.rate / 1000} kHz`,
      speedText(found.speed),
    );
    this.select(this.chosen);
  }

  select(id) {
    this.chosen = id;
    if (this.plot.isDragging || $("dialog[open]")) return;
    const isWide = (call) => call.end - call.start > this.seconds / 80;
    const isFaint = (call) => call.verdict === "NEG" || (!call.verdict && (call.score ?? 1) < 0.5);
    const box = (call) => ({
      ...boxOf(call, this.view),
      kind: `${call.verdict ?? ""} ${call.id === id ? "chosen" : isFaint(call) ? "faint" : ""}`,
      text:
        ((isWide(call) && !isFaint(call)) || call.id === id) &&
        joined(call.label, !call.verdict && scoreText(call)),
      active: call.id === id,
    });
    const cursor =
      this.cursor == null ? [] : [{ ...this.view, start: this.cursor, end: this.cursor, kind: "cursor" }];
    const boxes = this.calls.filter((call) => !call.instead).map(box);
    this.plot.mark([...boxes, ...cursor, ...this.stretches.note(this)]);
    $("#chosen").hidden = !this.selected;
    $("#hint").hidden = Boolean(this.selected);
  }

  // A click on a box chooses and plays it. Anywhere else, it sets where Space starts.
  point(time, hertz) {
    const inside = (box) => box.start <= time && time <= box.end && box.low <= hertz && hertz <= box.high;
    const call = this.calls.find((each) => !each.instead && inside(boxOf(each, this.view)));
    const wasPlaying = player.plot;
    this.cursor = call ? null : time;
    this.select(call?.id);
    if (call) player.playCall(this.plot, { ...call, speed: this.plot.clip.speed });
    else if (wasPlaying) this.play(time);
  }

  // At the end of the view it turns the page and goes on.
  play(from) {
    const turn = () => {
      const { end } = this.view;
      if (end >= this.info.duration - 0.05 * this.plot.clip.speed) return;
      this.cursor = null;
      this.move({ start: end, end: end + this.seconds }, false);
      this.fetch();
      this.play(end);
    };
    if (from < this.view.start || from >= this.view.end) from = this.view.start;
    player.play(this.plot, from, this.view.end, turn);
  }

  pause() {
    this.cursor = player.time;
    player.stop();
    this.select(this.chosen);
  }

  box(box, isResized) {
    if (isResized) return this.act({ action: "redraw", box, call: this.selected });
    const { recording, channel } = this.plot.clip;
    player.playCall(this.plot, { ...box, speed: this.plot.clip.speed });
    const mark = (label) => ({ action: "mark", call: { ...box, recording, channel, label } });
    if (this.stretches.current) this.act(mark(this.stretches.label));
    else this.name(mark);
  }

  name(fields) {
    const name = askName("What is it?", this.labels(), this.lastLabel ?? this.labels()[0]);
    this.act(name.then((label) => label && fields((this.lastLabel = label))));
  }

  act(fields) {
    inTurn(async () => {
      try {
        if (!(await fields)) return;
        const { id, generation } = await act(this.store, await fields);
        Object.assign(this, { chosen: id, generation });
        this.onact?.(await fields);
      } finally {
        await this.refresh();
      }
    });
  }
}
