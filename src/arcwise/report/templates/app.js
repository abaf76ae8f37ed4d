// The app: three views of one review, whose every action goes straight to the server.
const store = {
  state: () => get("state"),
  select: (order, only, call, at) => post("select", { order, only, call, at }),
  calls: (ids, generation) => post("calls", { ids, generation, order: desk.order }),
  precision: (label) => get("precision", { label }),
  act: (fields) => post("act", { ...fields, ...purpose() }),
  judgeAll: (verdicts) => post("judge-all", { verdicts, ...purpose() }),
  undo: (change) => post("undo", { change }),
};
const desk = new Desk(store);
const grid = (desk.grid = new Grid(desk));
const browser = new Browser(store, () => desk.labels);
const guide = new Guide(takeStep, isAtStep);
const ORDER_OF = { teach: "teach", measure: "sample", confirm: "confirm" };
let view = null;
let search = null;
let epoch = null; // It changes with the generation, unless only learning has changed the hits.

// The list that a verdict is given in, and whether it is held out from teaching to measure recall.
const purpose = () => ({
  order: view === "judging" ? desk.order : null,
  held: Boolean(browser.stretches.current),
});

function takeStep({ step, label, learn, least }) {
  guide.follow(label);
  if (step === "search") return startSearch(learn);
  inTurn(async () => {
    if (step === "mark") browser.lastLabel = label || browser.lastLabel;
    if (step === "recall") return turnTo("browsing", () => browser.stretches.start(label));
    if (!ORDER_OF[step]) return turnTo(step === "mark" ? "browsing" : "surveying");
    for (const field of $$("#filters [name]")) field.value = "";
    $("#filters [name=label]").value = JSON.stringify(label);
    $("#filters [name=least]").value = least ?? "";
    desk.setOrder(ORDER_OF[step]);
    if (step === "teach") await post("learn", {});
    await turnTo("judging", () => desk.load());
  });
}

function isAtStep({ step, label }) {
  if (step === "search") return Boolean(search?.running);
  if (step === "mark") return view === "browsing" && !browser.stretches.current;
  if (step === "export") return view === "surveying";
  return view === "judging" && desk.order === ORDER_OF[step] && (desk.only.label ?? label) === label;
}

function showGrid(isOn) {
  inTurn(async () => {
    grid.isOn = isOn;
    $("#judging").classList.toggle("paged", isOn);
    $("#as-grid").ariaPressed = isOn;
    $("#page").hidden = true;
    await desk.load();
  });
}

async function saveSettings() {
  const form = $("#settings");
  if (!form.reportValidity()) return;
  const { precision, night, confirmed } = form;
  await post("settings", {
    precision: precision.valueAsNumber,
    night: night.checked,
    confirmed: confirmed.checked,
  });
  await writeSurvey();
}

function showSettings({ precision, night, confirmed }) {
  const form = $("#settings");
  if (document.activeElement !== form.precision) form.precision.value = precision;
  [form.night.checked, form.confirmed.checked] = [night, confirmed];
  desk.period = night ? "night" : "day";
  $("[value=confirm]").textContent = `Each site and ${desk.period}`;
}

async function writeSurvey() {
  $("#results").hidden = true;
  $("#written").textContent = "Counting and drawing…";
  desk.showState(await store.state());
  try {
    const { folder } = await post("survey", {});
    $("#written").textContent = `The tables, the figures and this page are in ${folder}`;
    Object.assign($("#results"), { src: address("/survey"), hidden: false });
  } catch (error) {
    $("#written").textContent = `${error.message}.`;
  }
}

const VIEWS = {
  browsing: { keys: () => browser.keys(), open: () => browser.refresh() },
  judging: {
    keys: () => ({ ...desk.keys(), o: showInRecording, v: () => showGrid(!grid.isOn) }),
    open: () => desk.load(desk.shown),
  },
  surveying: { keys: () => ({}), open: writeSurvey },
};

async function turnTo(name, open = VIEWS[name].open) {
  player.stop();
  browser.stretches.stop();
  view = name;
  for (const each of Object.keys(VIEWS)) {
    $(`#${each}`).hidden = each !== name;
    $(`nav [value=${each}]`).ariaPressed = each === name;
  }
  await open();
  guide.draw();
}

function showInRecording() {
  const { call } = grid.isOn ? (grid.cells[grid.at] ?? {}) : desk;
  if (!call) return;
  inTurn(() => turnTo("browsing", () => browser.open(call.recording, call)));
}

function startSearch(learn) {
  inTurn(async () => {
    await post("search", { learn });
    desk.hasJudged = false;
    showSearch({ ...search, running: true, share: null });
    if (view !== "judging") await turnTo("judging");
  });
}

function showSearch(now) {
  const hasEnded = search && now.count !== search.count;
  search = now;
  $("#search").hidden = now.running;
  $("#progress").hidden = !now.running;
  $("#progress span").textContent =
    now.share == null ? "Learning" : `Searching ${Math.floor(100 * now.share)}%`;
  if (now.share == null) $("progress").removeAttribute("value");
  else $("progress").value = now.share;
  if (hasEnded) say(now.error ? `The search failed: ${now.error}.` : now.message, Boolean(now.error));
}

function showLearning({ running, error }) {
  $("#learning").hidden = !running;
  if (error && error !== showLearning.error) say(`It could not learn: ${error}.`, true);
  showLearning.error = error;
}

// Nothing moves under a hand that is drawing or typing.
function onState(state) {
  if ($("dialog[open]") || desk.isEditing || desk.hit.isDragging || browser.plot.isDragging) return;
  if (state.revision < desk.revision) return; // It was asked for before this tab's last action.
  guide.refresh(state.revision).catch(() => {});
  showLearning(state.learning);
  const isOnlyLearnt = state.epoch === epoch && state.generation !== desk.generation;
  const isWeighing = view === "judging" && (grid.isOn ? grid.cells.length : desk.call && !desk.call.verdict);
  epoch = state.epoch;
  // What was learnt is taken up after the next verdict, so that it never moves the hit on the screen.
  if (isOnlyLearnt && isWeighing) return (desk.showState(state), showSearch(state.search));
  const isStale = view === "judging" && state.generation !== desk.generation;
  const [wasSearching, isChanged] = [search?.running, isStale || state.revision !== desk.revision];
  return inTurn(async () => {
    desk.showState(state);
    showSettings(state.settings);
    $("#search span").textContent = state.searched ? "Learn and search again" : "Search";
    if (!view) await turnTo(state.hits ? "judging" : "browsing");
    else if (isChanged && view === "browsing") await browser.refresh();
    else if (view === "surveying" && !state.search.running && (isChanged || wasSearching))
      await writeSurvey();
    else if (view === "surveying" && state.search.running && !wasSearching) await writeSurvey();
    else if (isChanged && view === "judging") {
      const isNewList = state.generation !== desk.generation;
      // While hits arrive, the one being weighed stays put. If none was judged, the best comes up at the end.
      const isIdle = state.search.running ? Boolean(desk.call?.verdict) : !desk.hasJudged;
      await desk.refresh(isNewList, isOnlyLearnt || ((wasSearching || state.search.running) && isIdle));
    }
    showSearch(state.search);
  });
}

for (const button of $$("nav button")) button.onclick = () => inTurn(() => turnTo(button.value));
for (const link of $$("#export a")) link.href = address("/export", { name: link.download });
$("#missed").onclick = () => guide.current?.label && takeStep({ step: "recall", label: guide.current.label });
browser.onact = ({ label, call }) => guide.follow(label ?? call.label);
desk.ondescribe = () => guide.follow(desk.only.label ?? guide.label);
// A card may have been copied in while the user was elsewhere. A large study is not listed often.
let nextLook = 0;
addEventListener("focus", async () => {
  if (search?.running || performance.now() < nextLook) return;
  const began = performance.now();
  nextLook = Infinity;
  await post("look", {}).catch(() => {});
  nextLook = began + 100 * (performance.now() - began);
});
$("#stop").onclick = ({ detail }) => detail < 2 && inTurn(() => post("search", { stop: true }));
$("#settings").onchange = () => inTurn(saveSettings);
$("#settings").onsubmit = (event) => event.preventDefault();
listenForKeys(() => {
  const tabs = Object.keys(VIEWS).map((name, at) => [at + 1, () => inTurn(() => turnTo(name))]);
  return {
    ...(desk.isEditing ? {} : { s: () => startSearch(), g: () => guide.go(), ...Object.fromEntries(tabs) }),
    ...VIEWS[view]?.keys(),
  };
});
poll(onState, () => (search?.running ? 300 : 1000));
