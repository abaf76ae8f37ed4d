// The map of a repertoire. Naming, merging and splitting are all one action: give some units a type.
const GALLERY = 36;
const ROW = 28; // Pixels for each type beside the tree.

const served = {
  load: () => get("map"),
  units: (ids) => post("units", { ids }),
  assign: (ids, name) => post("assign", { ids, name }),
  undo: (change) => post("undo", { change }),
  export: () => element("a", { href: address("/export"), download: "" }).click(),
};

function ownStore() {
  const [data] = embedded("#data");
  const held = new Map(embedded("script.unit").map((unit) => [unit.id, unit]));
  const stored = () => storage.get(data.key) ?? [];
  function save(changes) {
    const before = stored().length;
    storage.set(data.key, changes);
    return { before, revision: changes.length };
  }
  function row([file, start, end, low, high, channel, score, ...others], id) {
    const [name, [path, folderId]] = [map.names[map.types[id]], data.table.paths[file]];
    const verdict = name === data.noise ? "UNK" : null;
    return [
      path,
      start,
      end,
      name,
      low,
      high,
      channel,
      score,
      verdict,
      data.x[id],
      data.y[id],
      folderId,
      ...others,
    ];
  }
  return {
    held,
    load: () => ({ ...data, changes: stored(), revision: stored().length }),
    units: (ids) => ids.map((id) => held.get(id)),
    assign: (ids, name) => save([...stored(), { given: [[name, ids]] }]),
    undo: () => save(stored().slice(0, -1)),
    export: () => download("types.csv", [data.table.columns, ...data.table.rows.map(row)]),
  };
}

// The types after some changes. A colour goes with a code, which a type keeps when it is renamed.
function replayed(original, changes) {
  const [names, types] = [[...original.names], Int32Array.from(original.types)];
  for (const [name, ids] of changes.flatMap((change) => change.given)) {
    const old = types[ids[0]];
    for (const id of ids) types[id] = -1;
    const isRenaming = names[old] !== original.noise && !types.includes(old);
    const code = names.includes(name) ? names.indexOf(name) : isRenaming ? old : names.length;
    names[code] = name;
    for (const id of ids) types[id] = code;
  }
  return { names, types };
}

class UnitMap extends Scatter {
  selection = [];
  ticked = new Set(); // The types that are wholly selected.
  page = 0;
  picked = null; // A unit that was chosen itself, and did not merely come up with its type.

  constructor(store) {
    super($("#map"));
    this.store = store;
    this.plot = new Plot($("#unit .picture"), {
      onpoint: (time) => player.play(this.plot, time, this.plot.view.end),
    });
    whenResized(this.canvas, () => this.types && (this.draw(), this.showUnit(this.unit)));
    isDark.onchange = () => this.update();
    $("#earlier").onclick = () => inTurn(() => this.showGallery(this.page - 1));
    $("#later").onclick = () => inTurn(() => this.showGallery(this.page + 1));
  }

  keys() {
    const step = (sign) => () => inTurn(() => this.stepUnit(sign));
    return {
      n: () => this.name(),
      m: () =>
        this.ticked.size > 1 || queue.waiting ? this.name() : refuse("Tick two or more types to merge."),
      s: () => this.split(),
      x: () => this.assign(() => (this.picked == null ? this.selection : [this.picked]), this.noise),
      z: () => inTurn(() => this.undo()),
      " ": () => player.playCall(this.plot, this.unit),
      arrowleft: step(-1),
      arrowright: step(1),
      arrowup: () => inTurn(() => this.stepType(-1)),
      arrowdown: () => inTurn(() => this.stepType(1)),
      "+": () => this.magnify(1.5),
      "=": () => this.magnify(1.5),
      "-": () => this.magnify(1 / 1.5),
      0: () => (this.fit(), this.draw()),
      escape: () => inTurn(() => this.select([])),
    };
  }

  async load() {
    this.original = await this.store.load();
    const { x, y, typical, tree, noise, changes, revision } = this.original;
    Object.assign(this, { x, y, typical, tree, noise, changes, revision }, replayed(this.original, changes));
    if (!this.frame) this.fit();
    await this.select([]);
  }

  async listen(id, silently = false) {
    if (id == null) return;
    this.picked = id;
    this.showUnit((await this.store.units([id]))[0]);
    this.draw();
    if (!silently) player.playCall(this.plot, this.unit);
  }

  showUnit(unit) {
    if (!(this.unit = unit)) return;
    player.stop();
    this.plot.show(unit, viewAround(unit, 2 * unit.scene[1] - unit.start - unit.end));
    this.plot.mark([boxOf(unit, this.plot.view)]);
    $("#unit strong").textContent = this.names[this.types[unit.id]];
    $("#unit .detail").textContent = joined(
      lengthText(unit.end - unit.start),
      speedText(unit.speed),
      unit.name,
    );
    for (const node of $$("#tiles .tile")) node.ariaCurrent = node.unit === unit.id;
  }

  stepUnit(sign) {
    const at = clamp(this.gallery.indexOf(this.unit?.id) + sign, 0, this.gallery.length - 1);
    return this.showGallery(Math.floor(at / GALLERY)).then(() => this.listen(this.gallery[at]));
  }

  stepType(sign) {
    const at = clamp(this.rows.findIndex((code) => this.ticked.has(code)) + sign, 0, this.rows.length - 1);
    $("#types").children[at].scrollIntoView({ block: "nearest" });
    return this.selectTypes([this.rows[at]]);
  }

  async selectTypes(codes) {
    await this.select(codes.flatMap((code) => this.members[code]));
    await this.listen(this.gallery[0], codes.length !== 1);
    this.picked = null;
  }

  async select(ids) {
    this.selection = ids;
    this.update();
    await this.showGallery(0);
    if (!this.unit) await this.listen(this.gallery[0], true);
    this.picked = null;
  }

  update() {
    this.members = this.names.map(() => []);
    this.types.forEach((code, id) => this.members[code].push(id));
    const chosen = this.names.map(() => 0);
    for (const id of this.selection) chosen[this.types[id]]++;
    const touched = [...chosen.keys()].filter((code) => chosen[code]);
    this.ticked = new Set(touched.every((code) => chosen[code] === this.members[code].length) ? touched : []);
    this.centres = this.members.map(
      (ids, code) => this.typical.find((id) => this.types[id] === code) ?? this.central(ids),
    );
    this.drawTypes();
    this.draw();
    // Typical units come first, and the rest in an order that spreads each page over the recordings.
    const scattered = (id) => Math.imul(id + 1, 0x9e3779b1) >>> 0;
    const heard = this.selection
      .filter((id) => this.store.held?.has(id) ?? true)
      .sort((one, other) => scattered(one) - scattered(other));
    const leading = (this.selection.length ? [...this.ticked] : this.rows).map((code) => this.centres[code]);
    this.gallery = [...new Set([...leading, ...heard])].filter((id) => this.store.held?.has(id) ?? true);
    const what = this.ticked.size ? [...this.ticked].map((code) => this.names[code]).join(" + ") : "Selected";
    $("#chosen").textContent = this.selection.length
      ? `${what}: ${counted(this.selection.length, "unit")}`
      : "A typical unit of each type";
    for (const button of $$("#changes [data-key]:not([data-key=z])"))
      button.disabled = !this.selection.length;
    $("[data-key=m]").disabled = this.ticked.size < 2;
    $("#tally").textContent =
      `${counted(this.types.length, "unit")}, ${counted(this.rows.filter((code) => this.names[code] !== this.noise).length, "type")}`;
  }

  // The unit nearest to the middle of some, of those that can be heard if any can.
  central(ids) {
    const [x, y] = [this.x, this.y].map(
      (values) => ids.reduce((sum, id) => sum + values[id], 0) / ids.length,
    );
    const distance = (id) =>
      Math.hypot(this.x[id] - x, this.y[id] - y) + (this.store.held?.has(id) === false ? 1e9 : 0);
    return ids.reduce((best, id) => (distance(id) < distance(best) ? id : best), ids[0]);
  }

  // Each leaf follows its typical unit. A type that has merged keeps one leaf, and a new one goes below.
  drawTypes() {
    const [rows, leaves, top] = [
      [],
      this.typical.length,
      Math.max(...this.tree.map((join) => join[2]), 1e-9),
    ];
    let path = "";
    const walk = (node) => {
      if (node < leaves) {
        const code = this.types[this.typical[node]];
        return rows.includes(code) || this.names[code] === this.noise
          ? null
          : [70, ROW * (rows.push(code) - 0.5)];
      }
      const [one, other] = this.tree[node - leaves].slice(0, 2).map(walk);
      if (!one || !other) return one ?? other;
      const x = 66 - (62 * this.tree[node - leaves][2]) / top;
      path += `M${one}H${x}V${other[1]}H${other[0]}`;
      return [x, (one[1] + other[1]) / 2];
    };
    if (this.tree.length) walk(leaves + this.tree.length - 1);
    const others = [...this.names.keys()].filter((code) => this.members[code].length && !rows.includes(code));
    this.rows = [
      ...rows,
      ...others.sort((one, other) => (this.names[one] === this.noise) - (this.names[other] === this.noise)),
    ];
    $("#tree path").setAttribute("d", path);
    $("#tree").setAttribute("height", ROW * this.rows.length);
    const row = (code) => {
      const toggled = () =>
        this.ticked.has(code) ? [...this.ticked].filter((each) => each !== code) : [...this.ticked, code];
      return element(
        "div",
        {
          className: "type",
          style: `height: ${ROW}px; --ink-of-type: rgb(${this.colour(code)})`,
          ariaCurrent: this.ticked.has(code),
        },
        element(
          "button",
          { onclick: () => inTurn(() => this.selectTypes([code])) },
          element("i"),
          element("span", {}, this.names[code]),
          element("small", {}, count(this.members[code].length)),
        ),
        element("input", {
          type: "checkbox",
          checked: this.ticked.has(code),
          ariaLabel: `Select ${this.names[code]} too`,
          onchange: () => inTurn(() => this.selectTypes(toggled())),
        }),
      );
    };
    $("#types").replaceChildren(...this.rows.map(row));
  }

  async showGallery(page) {
    this.page = page;
    const units = await this.store.units(this.gallery.slice(page * GALLERY, (page + 1) * GALLERY));
    const made = (unit) => {
      const code = this.types[unit.id];
      const caption = [
        element("b", {}, this.names[code]),
        this.selection.length && this.centres[code] === unit.id ? " typical" : "",
      ];
      return Object.assign(
        tile(unit, caption, () => inTurn(() => this.listen(unit.id))),
        { unit: unit.id, ariaCurrent: unit.id === this.unit?.id },
      );
    };
    $("#tiles").replaceChildren(...units.map(made));
    $("#earlier").disabled = page === 0;
    $("#later").disabled = (page + 1) * GALLERY >= this.gallery.length;
  }

  // The dialog opens at once, and the selection is read in its turn: keys before it may yet change that.
  name() {
    if (!this.selection.length && !queue.waiting) return refuse("Choose a type or some units first.");
    const [first] = queue.waiting ? [] : this.ticked;
    const question =
      first == null
        ? "The type of the selection"
        : this.ticked.size > 1
          ? `Merge ${this.ticked.size} types as`
          : "Rename it. Another type's name merges the two.";
    this.assign(() => this.selection, this.ask(question, this.names[first]));
  }

  ask(question, initial) {
    const known = this.rows.map((code) => this.names[code]);
    return askName(question, known, initial);
  }

  // Two-means on the map, from the two units that lie furthest apart. The smaller half gets a new name.
  split() {
    const ids = this.selection;
    if (queue.waiting) return refuse("The selection was still changing: press S again.");
    if (ids.length < 2) return refuse("Choose a type or some units first.");
    const distance = (one, other) => Math.hypot(this.x[one] - this.x[other], this.y[one] - this.y[other]);
    const furthest = (from) =>
      ids.reduce((best, id) => (distance(id, from) > distance(best, from) ? id : best));
    let centres = [furthest(ids[0]), furthest(furthest(ids[0]))].map((id) => [this.x[id], this.y[id]]);
    let halves;
    for (let round = 0; round < 12; round++) {
      const side = (id) =>
        centres
          .map(([x, y]) => (this.x[id] - x) ** 2 + (this.y[id] - y) ** 2)
          .reduce((one, other) => Number(other < one));
      halves = [[], []];
      for (const id of ids) halves[side(id)].push(id);
      if (!halves[1].length) return refuse("These units lie on one point, so the map cannot split them.");
      centres = halves.map((half) =>
        [this.x, this.y].map((values) => half.reduce((sum, id) => sum + values[id], 0) / half.length),
      );
    }
    const [half] = halves.sort((one, other) => one.length - other.length);
    let name = `${this.names[this.types[half[0]]]} b`;
    while (this.names.includes(name)) name += "b";
    inTurn(() => this.select(half));
    this.assign(
      () => half,
      this.ask(`A name for the ${counted(half.length, "unit")} in the smaller half`, name),
    );
  }

  assign(chosen, asked) {
    inTurn(async () => {
      const [typed, ids] = [await asked, chosen()];
      const name = typed?.toLowerCase() === this.noise ? this.noise : typed;
      if (!name || !ids.length) return;
      const saved = await this.store.assign(ids, name);
      await this.settle([...this.changes, { id: saved.revision, given: [[name, ids]] }], saved, ids);
      say(`${counted(ids.length, "unit")}: ${name}.`);
    });
  }

  async undo() {
    const last = this.changes.at(-1);
    if (!last) return say("There is nothing to undo.");
    const ids = last.given.flatMap(([, units]) => units);
    await this.settle(this.changes.slice(0, -1), await this.store.undo(last.id), ids);
    say("Undone.");
  }

  async settle(changes, { before, revision }, ids) {
    if (before !== this.revision) return this.load(); // Another tab has changed it too.
    Object.assign(this, { changes, revision }, replayed(this.original, changes));
    await this.select(ids);
    this.showUnit(this.unit);
  }
}

const map = new UnitMap(SERVED ? served : ownStore());
$("#download").onclick = () => map.store.export();
listenForKeys(() => (map.types ? map.keys() : {}));
inTurn(() => map.load());
if (SERVED) poll(({ revision }) => revision > map.revision && !$("dialog[open]") && inTurn(() => map.load()));
else addEventListener("storage", () => inTurn(() => map.load()));
