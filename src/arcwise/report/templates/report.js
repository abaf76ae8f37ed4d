// The page that is sent away. It only collects verdicts, which stay in the browser until they are downloaded.
// Its lists were made with it, and what the verdicts amount to is for the study that takes them in.
const [data] = embedded("#data");
const held = embedded("script.call").map((call) => ({ ...call, example: data.examples[call.example] }));
const calls = new Map([...held, ...data.others].map((call) => [call.id, call]));
const STATES = [null, "POS", "NEG", "UNK"];

// What was said is stored under the hit's own file, times and label, so no other hit can inherit it.
const keyOf = (call) =>
  JSON.stringify([call.path, ...(call.found ?? [call.start, call.end]), call.label, call.channel]);
let said;
const recall = () => (said = new Map([...calls.values()].map((call) => [call.id, storage.get(keyOf(call))])));
const now = (id) => ({ ...calls.get(id), ...said.get(id) });
function remember(id, value) {
  storage.set(keyOf(calls.get(id)), value);
  said.set(id, value);
}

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
    const all = [...calls.keys()].map(now);
    const distinct = (...names) =>
      [...new Set(all.flatMap((call) => names.map((name) => call[name])))]
        .filter((name) => name != null)
        .sort(new Intl.Collator("en", { numeric: true }).compare);
    return {
      tally: STATES.map((state) => all.filter((call) => call.verdict === state).length),
      labels: distinct("label", "instead"),
      sites: distinct("site"),
    };
  },
  select(order, only, kept) {
    const passes = (call) => Object.entries(only).every(([name, value]) => FILTERS[name](call, value));
    const ids = data.lists[order].filter((id) => passes(now(id)));
    return { ids, offset: 0, total: ids.length, kept: kept?.id };
  },
  calls: (ids) => ({ calls: ids.map(now), judged: [...calls.keys()].filter((id) => now(id).verdict) }),
  precision(label) {
    const own = store.select("sample", { label }).ids.map(now);
    const gap = own.findIndex((call) => !call.verdict);
    const sure = own.slice(0, gap < 0 ? undefined : gap).filter((call) => call.verdict !== "UNK").length;
    const advice =
      gap < 0
        ? "That is all of it that this page holds."
        : sure < data.least
          ? `Judge ${data.least - sure} more, and skip none.`
          : "arcwise survey will say if it needs more.";
    return [`${label}: ${sure} of the random sample accepted or rejected. ${advice}`];
  },
  act({ action, call: { id }, verdict, label, box }) {
    const [call, before] = [calls.get(id), said.get(id)];
    if (action === "judge" && !verdict && !before && call.verdict)
      throw new Error("This verdict came with the page: give another in its place");
    const other = action === "relabel" ? label : action === "redraw" ? now(id).instead : null;
    const instead = other === call.label ? null : other;
    const given = action === "judge" ? verdict : instead ? "NEG" : "POS";
    remember(id, given && { ...before, ...box, verdict: given, instead });
    return { change: [id, before], id };
  },
  undo(change) {
    if (!change) throw new Error("There is nothing to undo");
    remember(...change);
    return { call: calls.get(change[0]) };
  },
};

// Earlier marks and verdicts come first, so that a reader lets the new ones overrule them.
// A call with another label is two rows: a rejection and a mark.
function verdicts() {
  const [all, listener] = [[...calls.values()], tidied($("#listener").value)];
  const earlier = all
    .filter((call) => call.verdict && !said.get(call.id))
    .map((call) => ({ ...call, score: call.judgedScore, listener: data.earlier }));
  const fresh = all
    .filter((call) => said.get(call.id))
    .map((call) => ({ ...now(call.id), score: call.score ?? call.judgedScore, listener }));
  const marks = fresh
    .filter((call) => call.instead)
    .map((call) => ({ ...call, label: call.instead, score: null, verdict: "POS", found: null }));
  return [...earlier, ...fresh, ...marks];
}

function save(name, rows) {
  const moved = ({ found, start, end }) =>
    found && (found[0] !== start || found[1] !== end) ? found : [null, null];
  const cells = (call) => [
    ...["path", "start", "end", "label", "low", "high", "channel", "score", "verdict"].map(
      (key) => call[key],
    ),
    ...moved(call),
    call.folder_id,
    call.listener,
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
$("#listener").value = storage.get("listener") ?? "";
$("#listener").oninput = ({ target }) => storage.set("listener", target.value);
addEventListener("storage", () => inTurn(() => (recall(), desk.refresh()))); // The same page, in another tab.
listenForKeys(() => desk.keys());
showAutomatic(data.examples.filter((one) => one.automatic));
inTurn(() => desk.load());
