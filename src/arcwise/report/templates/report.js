// The page that holds its own calls. Verdicts stay in the browser until they are downloaded.
const [data] = embedded("#data");
const held = embedded("script.call").map((call) => ({ ...call, example: data.examples[call.example] }));
const calls = new Map([...held, ...data.others].map((call) => [call.id, call]));
const STATES = [null, "POS", "NEG", "UNK"];

// What was said is stored under the hit's own file, times and label, so no other hit can inherit it.
const keyOf = (call) =>
  JSON.stringify([call.path, ...(call.found ?? [call.start, call.end]), call.label, call.channel]);
let said;
const recall = () => (said = new Map([...calls.values()].map((call) => [call.id, storage.get(keyOf(call))])));
const now = (call) => ({ ...call, ...said.get(call.id) });
function remember(id, value) {
  storage.set(keyOf(calls.get(id)), value);
  said.set(id, value);
}

const byScore = (one, other) => (other.score ?? -Infinity) - (one.score ?? -Infinity) || 0;
const byTime = (one, other) => one.recording - other.recording || one.start - other.start;
const ranked = (list, name) =>
  list.filter((call) => call[name] != null).sort((one, other) => one[name] - other[name]);
const cellOf = (call) => JSON.stringify([call.label, call.site, call.day ?? call.path]);

const ORDERS = {
  best: (list) => list.sort(byScore),
  time: (list) => list.sort(byTime),
  teach: (list) =>
    ranked(
      list.filter((call) => !call.verdict),
      "teach",
    ),
  sample: (list) => ranked(list, "sample"),
  confirm(list) {
    const cells = new Map(
      [...calls.values()]
        .map(now)
        .filter((call) => call.verdict === "POS")
        .map((call) => [cellOf(call), null]),
    );
    for (const call of list.sort(byScore))
      if (!call.verdict && !cells.has(cellOf(call))) cells.set(cellOf(call), call);
    return [...cells.keys()]
      .sort()
      .map((cell) => cells.get(cell))
      .filter(Boolean);
  },
};

const FILTERS = {
  label: (call, label) => call.label === label,
  site: (call, site) => call.site === site,
  recording: (call, part) => call.path.toLowerCase().includes(part.toLowerCase().replaceAll("\\", "/")),
  since: (call, day) => call.day && call.day >= day,
  until: (call, day) => call.day && call.day <= day,
  least: (call, score) => call.score != null && call.score >= score,
  most: (call, score) => call.score != null && call.score <= score,
  verdict: (call, verdict) => (call.verdict ?? "unjudged") === verdict,
};

const store = {
  state() {
    const all = [...calls.values()].map(now);
    const distinct = (...names) =>
      [...new Set(all.flatMap((call) => names.map((name) => call[name])))]
        .filter((name) => name != null)
        .sort();
    return {
      tally: STATES.map((state) => all.filter((call) => call.verdict === state).length),
      labels: distinct("label", "instead"),
      sites: distinct("site"),
    };
  },
  select(order, only, kept) {
    const passing = held
      .map(now)
      .filter((call) => Object.entries(only).every(([name, value]) => FILTERS[name](call, value)));
    const ids = ORDERS[order](passing).map((call) => call.id);
    return { ids, offset: 0, total: ids.length, kept: kept?.id };
  },
  calls(ids) {
    const judged = held.filter((call) => now(call).verdict).map((call) => call.id);
    return { calls: ids.map((id) => now(calls.get(id))), judged };
  },
  precision(label) {
    const own = ranked(held.map(now), "sample").filter((call) => call.label === label);
    const gap = own.findIndex((call) => !call.verdict);
    const sure = own.slice(0, gap < 0 ? undefined : gap).filter((call) => call.verdict !== "UNK");
    return [
      `${label}: ${sure.length} of the random sample accepted or rejected, with none skipped. ` +
        "From 50, arcwise survey measures precision, and says if it needs more.",
    ];
  },
  act({ action, call: { id }, verdict, label, box }) {
    const [call, before] = [calls.get(id), said.get(id)];
    if (action === "judge" && !verdict && !before && call.verdict)
      throw new Error("This verdict came with the page: give another in its place");
    const isOther = action === "relabel" && label !== call.label;
    const given = action === "judge" ? verdict : isOther ? "NEG" : "POS";
    remember(id, given && { ...before, ...box, verdict: given, instead: isOther ? label : null });
    return { change: [id, before], id };
  },
  undo(change) {
    if (!change) throw new Error("There is nothing to undo");
    remember(...change);
    return { call: calls.get(change[0]) };
  },
};

// Earlier marks and verdicts come first, so that a reader lets the new ones overrule them.
function verdicts() {
  const all = [...calls.values()];
  const earlier = all
    .filter((call) => call.verdict && !said.get(call.id))
    .map((call) => ({ ...call, score: call.judgedScore }));
  const fresh = all
    .filter((call) => said.get(call.id))
    .map((call) => ({ ...now(call), score: call.score ?? call.judgedScore }));
  const overlap = (one, other) =>
    (Math.min(one.end, other.end) - Math.max(one.start, other.start)) /
    (Math.max(one.end, other.end) - Math.min(one.start, other.start));
  const rows = [...earlier, ...fresh];
  for (const call of fresh.filter((each) => each.instead)) {
    const isSame = (row) =>
      row.verdict === "POS" &&
      row.path === call.path &&
      row.label === call.instead &&
      overlap(row, call) > 0.3;
    if (!rows.some(isSame))
      rows.push({ ...call, label: call.instead, score: null, verdict: "POS", found: null });
  }
  return rows;
}

function save(name, rows) {
  const moved = ({ found, start, end }) =>
    found && (found[0] !== start || found[1] !== end) ? found : [null, null];
  const cells = (call) => [
    call.path,
    call.start,
    call.end,
    call.label,
    call.low,
    call.high,
    call.channel,
    call.score,
    call.verdict,
    ...moved(call),
    call.folder_id,
  ];
  download(name, [data.columns, ...rows.map(cells)]);
}

function showAutomatic(examples) {
  $("#taken").hidden = !examples.length;
  $("#taken summary").textContent =
    `${counted(examples.length, "example")} that arcwise cut from unmarked recordings: check that they are the call you want`;
  $("#taken .tiles").replaceChildren(
    ...examples.map((one) => {
      const node = tile(one, [element("b", {}, one.label), ` ${one.name}`], () =>
        player.playCall(node.plot, one),
      );
      return Object.assign(node, { title: `${one.name} at ${timeText(one.start)}`, tabIndex: 0 });
    }),
  );
}

recall();
const desk = new Desk(store);
$("#download").onclick = () => save("verdicts.csv", verdicts());
$("#download-accepted").onclick = () =>
  save(
    "accepted.csv",
    verdicts()
      .filter((call) => call.verdict === "POS")
      .sort(byTime),
  );
addEventListener("storage", () => inTurn(() => (recall(), desk.refresh()))); // The same page, in another tab.
listenForKeys(() => desk.keys());
showAutomatic(data.examples.filter((one) => one.automatic));
inTurn(() => desk.load());
