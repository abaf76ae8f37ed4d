// What every interactive page shares: elements, wording, keys, dialogs, the server and downloads.
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const embedded = (selector) => $$(selector).map((node) => JSON.parse(node.textContent));

// Text only ever enters the document through here or through textContent, so a label cannot be markup.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const rounded = (number, digits = 3) => String(Number(number.toPrecision(digits)));
const lengthText = (seconds) => (seconds < 0.1 ? `${rounded(1000 * seconds)} ms` : `${rounded(seconds)} s`);
const speedText = (speed) =>
  speed === 1 ? "" : `plays at ${speed < 1 ? `1/${1 / speed}` : `${speed}×`} speed`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");

function timeText(seconds, places = 1) {
  const whole = Number(seconds.toFixed(places));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = (whole % 60).toFixed(places).padStart(places ? places + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

function say(text, isError = false) {
  const note = $("#said");
  note.textContent = text;
  note.className = isError ? "failed" : "";
  note.hidden = !text;
  clearTimeout(say.timer);
  if (!isError) say.timer = setTimeout(() => (note.hidden = true), 2500 + 40 * text.length);
}

function listProblems(problems) {
  const box = $("#problems");
  box.hidden = !problems.length;
  if ($("ul", box).children.length === Math.min(problems.length, 1000)) return;
  $("summary", box).textContent = `Left out, or read only in part: ${count(problems.length)}`;
  $("ul", box).replaceChildren(...problems.slice(0, 1000).map((problem) => element("li", {}, problem)));
}

// Actions run one at a time, so quick keys fall on successive calls. A failure drops those behind it.
const queue = { tail: Promise.resolve(), waiting: 0, failures: 0 };
function inTurn(action) {
  const failures = queue.failures;
  queue.waiting++;
  document.body.ariaBusy = true;
  queue.tail = queue.tail
    .then(() => failures === queue.failures && action())
    .catch((error) => (queue.failures++, say(error.message, true)))
    .finally(() => (document.body.ariaBusy = --queue.waiting > 0));
  return queue.tail;
}

// Says why a key opened no dialog. The name that is typed next must not run as keys.
let deafUntil = 0;
function refuse(why) {
  say(why);
  deafUntil = performance.now() + 1000;
}

// `keymap()` gives the actions by key. Whatever is typed into a field or a dialog stays there.
function listenForKeys(keymap) {
  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true), true);
  addEventListener(
    "change",
    ({ target }) => byPointer && target.matches("select, [type=checkbox]") && target.blur(),
  );
  addEventListener("click", ({ target, detail }) => {
    if (detail) target.closest("button, summary")?.blur(); // Or Space would press it again.
    for (const menu of $$("details.menu[open]")) menu.open = menu.firstElementChild.contains(target);
  });
  addEventListener("keydown", (event) => {
    const { target } = event;
    const key = event.key.toLowerCase();
    byPointer = false;
    if ($("dialog[open]") || event.isComposing) return;
    if (target.matches("input, select, textarea")) {
      if (key === "escape" || (key === "enter" && target.matches("input"))) target.blur();
      return;
    }
    if (target.matches("button, summary, a") && [" ", "enter"].includes(key)) return;
    if (performance.now() < deafUntil && key.length === 1) return void (deafUntil = performance.now() + 1000);
    deafUntil = 0;
    if (event.altKey || ((event.ctrlKey || event.metaKey) && (key !== "z" || event.shiftKey))) return;
    const action = key === "?" ? () => $("#help").showModal() : keymap()[key];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) action(event);
  });
  // The second click of a double click would act on what the first brought up.
  const isRepeatable = (key) => /^(arrow|[-+])/.test(key);
  for (const button of $$("[data-key]")) {
    const { key } = button.dataset;
    button.onclick = (event) => (event.detail < 2 || isRepeatable(key)) && keymap()[key]?.(event);
  }
  $("#show-help").onclick = () => $("#help").showModal();
  addEventListener("beforeunload", (event) => storage.failed && event.preventDefault());
}

// Opens at once, so that the letters of a name are never taken for verdicts. Gives null if it is cancelled.
function askName(question, known, initial = "") {
  const [dialog, input] = [$("#ask"), $("#ask input")];
  $("label span", dialog).textContent = question;
  input.value = initial;
  const choose = (name) => (
    (input.value = name),
    input.setCustomValidity(""),
    $("form", dialog).requestSubmit()
  );
  const offer = (start) =>
    $(".choices", dialog).replaceChildren(
      ...known
        .filter((name) => name && name.toLowerCase().includes(start.toLowerCase()))
        .slice(0, 24)
        .map((name) => element("button", { type: "button", onclick: () => choose(name) }, name)),
    );
  offer("");
  input.setCustomValidity("");
  input.oninput = () => (input.setCustomValidity(faultOf(tidied(input.value))), offer(input.value));
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    const close = (name) => (dialog.close(), input.blur(), resolve(name || null));
    $("form", dialog).onsubmit = (event) => (event.preventDefault(), close(tidied(input.value)));
    dialog.oncancel = $(".cancel", dialog).onclick = () => close(null);
  });
}

const tidied = (name) => name.normalize("NFC").trim().replace(/\s+/g, " ");
const faultOf = (name) =>
  ["POS", "NEG", "UNK", "nocall"].includes(name)
    ? `${name} has its own meaning in a table: choose another label`
    : "";

const TOKEN = new URLSearchParams(location.search).get("token");
function address(path, fields = {}) {
  const given = Object.entries({ ...fields, token: TOKEN }).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(given)}`;
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The app has stopped, so nothing more is saved. Run arcwise review again to go on.");
  });
  const answer = await response
    .json()
    .catch(() => ({ error: `arcwise failed (${response.status}): see its terminal` }));
  if (!response.ok) throw new Error(answer.error[0].toUpperCase() + answer.error.slice(1));
  return answer;
}
const get = (name, fields) => request(address(`/api/${name}`, fields));
const post = (name, fields) =>
  request(address(`/api/${name}`), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fields),
  });

// Asks for the app's state again and again, to show a search's hits and another tab's changes.
async function poll(onState, pause = () => 1000) {
  for (let wasDown = false; ; await new Promise((resolve) => setTimeout(resolve, pause()))) {
    try {
      const state = await get("state");
      if (wasDown) say("");
      wasDown = false;
      listProblems(state.problems);
      if (!queue.waiting) await onState(state);
    } catch (error) {
      wasDown = true;
      say(error.message, true);
    }
  }
}

// A page with no server remembers in the browser. If that is switched off, leaving the page asks first.
const storage = {
  failed: false,
  spare: new Map(),
  get(key) {
    try {
      return this.spare.has(key) ? this.spare.get(key) : JSON.parse(localStorage.getItem(`arcwise ${key}`));
    } catch {
      return null;
    }
  },
  set(key, value) {
    try {
      if (value) localStorage.setItem(`arcwise ${key}`, JSON.stringify(value));
      else localStorage.removeItem(`arcwise ${key}`);
      this.spare.delete(key);
    } catch {
      this.spare.set(key, value);
      this.failed = true;
    }
  },
};

// As arcwise writes CSV: an apostrophe keeps a spreadsheet from running text as a formula.
function download(name, rows) {
  const active = /^'*\s*(?:[=@"]|[+-](?!\d+\.?\d*(?:[eE][+-]?\d+)?$))/;
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    const text = active.test(value) ? `'${value}` : value;
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = rows.map((row) => `${row.map(cell).join(",")}\n`);
  const table = new Blob(["\ufeff", ...lines], { type: "text/csv;charset=utf-8" }); // Excel needs the mark.
  element("a", { href: URL.createObjectURL(table), download: name }).click();
}
