// The app: three views of one review, whose every action goes straight to the server.
const store = {
  state: () => get("state"),
  select: (order, only, call, at) => post("select", { order, only, call, at }),
  calls: (ids, generation) => post("calls", { ids, generation }),
  precision: (label) => get("precision", { label }),
  act: (fields) => post("act", fields),
  undo: (change) => post("undo", { change }),
};
const desk = new Desk(store);
const browser = new Browser(store, () => desk.labels);
let view = null;
let search = null;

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
  judging: { keys: () => ({ ...desk.keys(), o: showInRecording }), open: () => desk.load(desk.shown) },
  surveying: { keys: () => ({}), open: writeSurvey },
};

async function turnTo(name, open = VIEWS[name].open) {
  player.stop();
  view = name;
  for (const each of Object.keys(VIEWS)) {
    $(`#${each}`).hidden = each !== name;
    $(`nav [value=${each}]`).ariaPressed = each === name;
  }
  await open();
}

function showInRecording() {
  const { call } = desk;
  if (!call) return;
  inTurn(() => turnTo("browsing", () => browser.open(call.recording, call)));
}

function startSearch() {
  inTurn(async () => {
    await post("search", {});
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

// Nothing moves under a hand that is drawing or typing.
function onState(state) {
  if ($("dialog[open]") || desk.isEditing || desk.hit.isDragging || browser.plot.isDragging) return;
  if (state.revision < desk.revision) return; // It was asked for before this tab's last action.
  const isStale = view === "judging" && state.generation !== desk.generation;
  const [wasSearching, isChanged] = [search?.running, isStale || state.revision !== desk.revision];
  return inTurn(async () => {
    desk.showState(state);
    showSettings(state.settings);
    $("#search span").textContent = state.hits ? "Learn and search again" : "Search";
    if (!view) await turnTo(state.hits ? "judging" : "browsing");
    else if (isChanged && view === "browsing") await browser.refresh();
    else if (view === "surveying" && !state.search.running && (isChanged || wasSearching))
      await writeSurvey();
    else if (view === "surveying" && state.search.running && !wasSearching) await writeSurvey();
    else if (isChanged && view === "judging") {
      const isNewList = state.generation !== desk.generation;
      // While hits arrive, the one being weighed stays put. If none was judged, the best comes up at the end.
      const isIdle = state.search.running ? Boolean(desk.call?.verdict) : !desk.hasJudged;
      await desk.refresh(isNewList, (wasSearching || state.search.running) && isIdle);
    }
    showSearch(state.search);
  });
}

for (const button of $$("nav button")) button.onclick = () => inTurn(() => turnTo(button.value));
for (const link of $$("#export a")) link.href = address("/export", { name: link.download });
$("#stop").onclick = ({ detail }) => detail < 2 && inTurn(() => post("search", { stop: true }));
$("#settings").onchange = () => inTurn(saveSettings);
$("#settings").onsubmit = (event) => event.preventDefault();
listenForKeys(() => {
  const tabs = Object.keys(VIEWS).map((name, at) => [at + 1, () => inTurn(() => turnTo(name))]);
  return {
    ...(desk.isEditing ? {} : { s: startSearch, ...Object.fromEntries(tabs) }),
    ...VIEWS[view]?.keys(),
  };
});
poll(onState, () => (search?.running ? 300 : 1000));
