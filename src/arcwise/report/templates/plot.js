// A spectrogram with axes and boxes, and the one player. A clip either holds its own picture and sound, or
// names a recording for the app to draw. A view and a box are both {start, end, low, high}.
const percent = (share) => `${100 * share}%`;

function ticks(low, high, most, isTime) {
  const least = (high - low) / Math.max(1, most);
  const steps =
    isTime && least > 10
      ? [15, 30, 60, 120, 300, 600, 1800, 3600]
      : [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least)));
  const step = steps.find((each) => each >= least) ?? least;
  const first = Math.ceil(Math.max(0, low) / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
  return { values, places: clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 9) };
}

const boxOf = (call, view) => ({
  start: call.start,
  end: call.end,
  low: call.low ?? view.low,
  high: call.high ?? view.high,
});

const unitOf = (view) => (view.high >= 2000 ? 1000 : 1); // Hz in a unit of its axis.

function viewAround(call, seconds) {
  const middle = (call.start + call.end) / 2;
  return { start: middle - seconds / 2, end: middle + seconds / 2, low: call.band[0], high: call.band[1] };
}

// The app draws two thumbnails at a time, so that a verdict or the main picture never waits behind a page of them.
const thumbnails = {
  lanes: [Promise.resolve(), Promise.resolve()],
  add(work) {
    this.lanes.push(this.lanes.shift().then(work));
  },
};

class Plot {
  // `onbox(box, isResized)` lets boxes be drawn, and `onpoint(seconds, hertz)` hears of clicks.
  constructor(node, { axes = true, detail = 1, onbox, onpoint } = {}) {
    Object.assign(this, { node, detail, onbox, onpoint, boxes: [] });
    [this.field, this.marks, this.head, this.note] = ["field", "marks", "head", "note"].map((className) =>
      element("div", { className }),
    );
    this.field.append(this.note, this.marks, this.head);
    node.classList.add("plot");
    node.append(this.field);
    if (axes)
      node.append(
        (this.times = element("div", { className: "times" })),
        (this.pitches = element("div", { className: "pitches" })),
      );
    node.classList.toggle("axes", axes);
    node.classList.toggle("drawable", Boolean(onbox));
    if (onbox || onpoint)
      this.field.onpointerdown = (event) => event.button === 0 && this.clip && this.drag(event);
    if (onbox) this.field.addEventListener("pointermove", (event) => this.clip && this.hover(event));
  }

  hover(event) {
    const sides = { start: "w", end: "e", low: "s", high: "n" };
    const edges = this.edgesAt(this.at(event)).map((edge) => sides[edge]);
    if (!this.isDragging) this.field.style.cursor = edges.length ? `${edges.reverse().join("")}-resize` : "";
  }

  // While the same clip moves, its old picture moves with it until the new one comes.
  show(clip, view, { moving = false, absent = "" } = {}) {
    Object.assign(this, { clip, view });
    clearTimeout(this.timer);
    this.note.textContent = clip ? "" : absent;
    if (!moving || !clip) {
      this.picture?.image.remove();
      this.picture = this.wanted = null;
    }
    if (clip && moving) this.timer = setTimeout(() => this.load(), 60);
    else if (clip) this.load();
    this.layOut();
  }

  source(clip = this.clip, view = this.view) {
    if (clip.picture)
      return {
        src: clip.picture,
        start: clip.held[0],
        end: clip.held[1],
        low: clip.band[0],
        high: clip.band[1],
      };
    if (!SERVED || clip.missing) return null;
    const shown = { ...view, start: Math.max(0, view.start) };
    const scale = Math.min(devicePixelRatio, 1.5);
    const share = (shown.end - shown.start) / (view.end - view.start);
    const small = 100 * this.detail;
    const width = this.times ? clamp(Math.round(share * scale * this.field.clientWidth), 16, 3000) : 2 * small;
    const height = this.times ? clamp(Math.round(scale * this.field.clientHeight), 16, 1200) : small;
    return {
      ...shown,
      src: address("/picture", { recording: clip.recording, channel: clip.channel, ...shown, width, height }),
    };
  }

  load() {
    const source = (this.wanted = this.source());
    if (!source) return void (this.note.textContent = "Its recording is not here: see the problems, above.");
    const image = element("img", { alt: "", draggable: false });
    const settle = (note) => {
      if (this.wanted !== source) return;
      this.picture?.image.remove();
      this.picture = note ? null : { ...source, image };
      this.note.textContent = note;
      if (!note) this.field.prepend(this.place(image, source));
    };
    const fetched = () =>
      Object.assign(image, { src: source.src })
        .decode()
        .then(
          () => settle(""),
          () => settle("This cannot be read."),
        );
    if (this.times || !SERVED) fetched();
    else thumbnails.add(() => this.node.isConnected && fetched());
  }

  place(node, { start, end, low, high }) {
    const { view } = this;
    const [seconds, hertz] = [view.end - view.start, view.high - view.low];
    node.style.left = percent((start - view.start) / seconds);
    node.style.width = percent((end - start) / seconds);
    node.style.top = percent((view.high - high) / hertz);
    node.style.height = percent((high - low) / hertz);
    return node;
  }

  // Each has a `kind`, which is its class, and perhaps a `text`. The edges of an `active` one can be dragged.
  mark(boxes) {
    this.boxes = boxes;
    const drawn = (box) =>
      element("div", { className: `box ${box.kind ?? ""}` }, box.text && element("span", {}, box.text));
    const inside = (box) => ({
      ...box,
      low: Math.max(box.low, this.view.low),
      high: Math.min(box.high, this.view.high),
    });
    const seen = this.clip ? boxes.map(inside).filter((box) => box.high >= box.low) : [];
    this.marks.replaceChildren(...seen.map((box) => this.place(drawn(box), box)));
  }

  layOut() {
    const { view } = this;
    if (this.picture) this.place(this.picture.image, this.picture);
    this.mark(this.boxes);
    if (!this.times) return;
    if (!this.clip) return void [this.times, this.pitches].forEach((axis) => axis.replaceChildren());
    const tick = (text, side, share) => element("span", { style: `${side}: ${percent(share)}` }, text);
    const times = ticks(view.start, view.end, this.field.clientWidth / 80, true);
    const along = (time) => (time - view.start) / (view.end - view.start);
    this.times.replaceChildren(
      ...times.values.map((time) => tick(timeText(time, times.places), "left", along(time))),
    );
    const unit = unitOf(view);
    const pitches = ticks(view.low / unit, view.high / unit, this.field.clientHeight / 30);
    const up = (value) => (value * unit - view.low) / (view.high - view.low);
    this.pitches.replaceChildren(
      element("b", {}, unit > 1 ? "kHz" : "Hz"),
      ...pitches.values
        .filter((value) => up(value) < 1 - 22 / this.field.clientHeight)
        .map((value) => tick(value.toFixed(pitches.places), "bottom", up(value))),
    );
  }

  at({ clientX, clientY }) {
    const [frame, { start, end, low, high }] = [this.field.getBoundingClientRect(), this.view];
    const time = start + (end - start) * clamp((clientX - frame.left) / frame.width, 0, 1);
    return [Math.max(0, time), high - (high - low) * clamp((clientY - frame.top) / frame.height, 0, 1)];
  }

  // The edges of the active box that a point is within a few pixels of.
  edgesAt([time, hertz]) {
    const box = this.boxes.find((each) => each.active);
    const near = [
      (6 * (this.view.end - this.view.start)) / this.field.clientWidth,
      (6 * (this.view.high - this.view.low)) / this.field.clientHeight,
    ];
    if (
      !box ||
      time < box.start - near[0] ||
      time > box.end + near[0] ||
      hertz < box.low - near[1] ||
      hertz > box.high + near[1]
    )
      return [];
    const nearest = (names, value, reach) =>
      names.filter((name) => Math.abs(box[name] - value) <= reach).slice(-1);
    return [...nearest(["start", "end"], time, near[0]), ...nearest(["low", "high"], hertz, near[1])];
  }

  drag(down) {
    const [from, clip, boxes] = [this.at(down), this.clip, this.boxes];
    const edges = this.edgesAt(from);
    const first = edges.length ? boxes.find((box) => box.active) : { start: from[0], low: from[1] };
    let box = null;
    this.isDragging = true;
    this.field.setPointerCapture(down.pointerId);
    this.field.onpointermove = (move) => {
      if (!this.onbox || (!box && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < 6))
        return;
      const [time, hertz] = this.at(move);
      const raw = { ...first };
      for (const edge of edges.length ? edges : ["end", "high"])
        raw[edge] = ["start", "end"].includes(edge) ? time : hertz;
      const [start, end] = [raw.start, raw.end].sort((a, b) => a - b);
      const [low, high] = [raw.low, raw.high].sort((a, b) => a - b);
      box = { start: +start.toFixed(6), end: +end.toFixed(6), low: +low.toFixed(1), high: +high.toFixed(1) };
      this.mark([...boxes.filter((each) => each !== first), { ...box, kind: "drawn" }]);
    };
    this.field.onpointerup = this.field.onpointercancel = ({ type }) => {
      this.field.onpointermove = this.field.onpointerup = this.field.onpointercancel = null;
      this.isDragging = false;
      if (type !== "pointerup" || clip.id !== this.clip?.id || clip.recording !== this.clip?.recording)
        this.mark(boxes);
      else if (box?.end > box?.start && box.high > box.low) this.onbox(box, edges.length > 0);
      else (this.mark(boxes), this.onpoint?.(...from));
    };
  }
}

const player = {
  audio: document.body.appendChild(element("audio")),
  plot: null,

  stop() {
    this.audio.pause();
    this.audio.onloadedmetadata = null;
    clearInterval(this.timer);
    if (this.plot) this.plot.head.style.left = "";
    this.plot = null;
  },

  // As on a tape, the pitch goes with the speed.
  setSpeed(speed) {
    Object.assign(this.audio, { preservesPitch: false, defaultPlaybackRate: speed, playbackRate: speed });
  },

  // An element cannot play louder than its file, so the sound goes through Web Audio once a gain is set.
  setGain(decibels) {
    if (!this.amplifier) {
      const context = new AudioContext();
      this.amplifier = context.createMediaElementSource(this.audio).connect(context.createGain());
      this.amplifier.connect(context.destination);
    }
    this.amplifier.gain.value = 10 ** (decibels / 20);
  },

  // Seconds are the recording's own. `then` is called if it plays to the end.
  play(plot, from, to, then) {
    this.stop();
    const { clip, view } = plot;
    if (!clip || !plot.source()) return;
    from = Math.max(from, clip.held?.[0] ?? 0);
    const fields = {
      recording: clip.recording,
      channel: clip.channel,
      start: from,
      end: to,
      low: view.low,
      high: view.high,
    };
    const origin = clip.held?.[0] ?? from;
    const src = clip.audio ?? address("/sound", fields);
    const begin = () => {
      this.audio.currentTime = (from - origin) / clip.speed;
      this.audio.play().catch(() => {}); // Moving on before the sound has started rejects the promise.
    };
    if (this.audio.getAttribute("src") !== src || this.audio.error) this.audio.src = src;
    if (this.audio.readyState) begin();
    else this.audio.onloadedmetadata = begin;
    Object.assign(this, { plot, time: from });
    this.timer = setInterval(() => {
      if (this.audio.error) return this.stop();
      this.time = Math.max(from, origin + this.audio.currentTime * clip.speed);
      plot.head.style.left = percent((this.time - plot.view.start) / (plot.view.end - plot.view.start));
      if (this.audio.ended || (clip.held && this.time >= to)) (this.stop(), then?.());
    }, 16);
  },

  // With a little on each side, and never too brief to hear.
  playCall(plot, call, then) {
    if (!call) return;
    const margin = Math.max(0.15 * (call.end - call.start), 0.12 * call.speed);
    this.play(plot, call.start - margin, call.end + margin, then);
  },
};

$("#speed").onchange = ({ target }) => player.setSpeed(Number(target.value));
$("#gain").onchange = ({ target }) => player.setGain(Number(target.value));

// A thumbnail that can be pressed. With more `detail` it shows more around the call, and its box.
function tile(call, caption, onclick, detail = 1) {
  const plot = new Plot(element("div"), { axes: false, detail });
  const seconds = (1 + 0.8 * detail) * (call.end - call.start) || Infinity;
  plot.show(call, viewAround(call, Math.min(seconds, call.scene[1] - call.scene[0])));
  if (detail > 1) plot.mark([boxOf(call, plot.view)]);
  return element(
    "button",
    { className: "tile", onclick, tabIndex: -1, plot },
    plot.node,
    element("span", { className: "name" }, ...caption),
  );
}

// Calls `draw` when a node changes size, but not when it is hidden.
function whenResized(node, draw) {
  let timer;
  new ResizeObserver(
    () => (clearTimeout(timer), (timer = setTimeout(() => node.clientWidth && draw(), 80))),
  ).observe(node);
}
