"use strict";
// Only one page of tiles is ever in the document, so thousands of hits cost no more than a few dozen.
const PAGE = 48;
const $ = (selector) => document.querySelector(selector);
const { header, marks, examples } = JSON.parse($("#data").textContent);
const hits = Array.from(document.querySelectorAll("script.hit"), (node) => JSON.parse(node.textContent));
let shown = hits;
let position = 0;
let unsaved = false; // True once the browser has refused to store a verdict.

// A verdict is stored under the hit's own file, times and label, so no other hit can inherit it.
const storageKey = (hit) => `arcwise ${hit.row}`;

function recall() {
  try {
    for (const hit of hits) hit.verdict = localStorage.getItem(storageKey(hit));
  } catch {
    // Storage is switched off. Judging still works, and leaving the page asks first.
  }
}

function judge(verdict) {
  const hit = shown[position];
  hit.verdict = verdict;
  try {
    if (verdict) localStorage.setItem(storageKey(hit), verdict);
    else localStorage.removeItem(storageKey(hit));
  } catch {
    unsaved = true;
  }
  go(verdict ? position + 1 : position);
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function fill(figure, clip, heading) {
  figure.style.visibility = clip ? "visible" : "hidden";
  if (!clip) return;
  const texts = { strong: heading, ".detail": clip.detail, ".source": clip.source, ".low": clip.low, ".high": clip.high };
  for (const [selector, text] of Object.entries(texts)) figure.querySelector(selector).textContent = text;
  figure.querySelector(".source").title = clip.source;
  figure.querySelector("img").src = clip.picture;
  const player = figure.querySelector("audio");
  if (player.getAttribute("src") !== clip.audio) player.src = clip.audio;
}

function tile(hit, index) {
  const node = element(
    "button",
    { className: `tile ${hit.verdict ?? ""}`, ariaCurrent: index === position, onclick: () => go(index) },
    element("img", { src: hit.picture, alt: "" }),
    element("span", { className: "name" }, element("b", {}, hit.score), ` ${hit.label}`),
  );
  if (hit.verdict) node.append(element("span", { className: "verdict" }, hit.verdict === "POS" ? "✓" : "✗"));
  return node;
}

function draw() {
  const hit = shown[position];
  fill($("#hit"), hit, `${hit.score} ${hit.label}`);
  fill($("#example"), examples[hit.example], "Example matched");
  Object.assign($("#span").style, { left: `${100 * hit.before}%`, right: `${100 * hit.after}%` });
  $("#accept").ariaPressed = hit.verdict === "POS";
  $("#reject").ariaPressed = hit.verdict === "NEG";
  const count = (verdict) => hits.filter((each) => each.verdict === verdict).length;
  $("#tally").textContent = `${count("POS")} accepted, ${count("NEG")} rejected`;
  const first = position - (position % PAGE);
  const page = shown.slice(first, first + PAGE);
  $("#tiles").replaceChildren(...page.map((each, offset) => tile(each, first + offset)));
  $("#range").textContent = `Hit ${position + 1} of ${shown.length}`;
  $("#earlier").disabled = first === 0;
  $("#later").disabled = first + PAGE >= shown.length;
}

function play(figure) {
  for (const player of document.querySelectorAll("audio")) player.pause();
  const player = $(`${figure} audio`);
  player.currentTime = 0;
  player.play().catch(() => {}); // Moving on before the sound has started rejects the promise.
}

function go(index) {
  const before = shown[position];
  position = Math.max(0, Math.min(shown.length - 1, index));
  draw();
  $(".tile[aria-current=true]").scrollIntoView({ block: "nearest" });
  if ($("#autoplay").checked && shown[position] !== before) play("#hit");
}

function download() {
  const judged = hits.filter((hit) => hit.verdict).map((hit) => `${hit.row},${hit.verdict}`);
  const table = new Blob([[header, ...marks, ...judged, ""].join("\n")], { type: "text/csv;charset=utf-8" });
  element("a", { href: URL.createObjectURL(table), download: "verdicts.csv" }).click();
}

const keys = {
  a: () => judge("POS"),
  r: () => judge("NEG"),
  c: () => judge(null),
  arrowleft: () => go(position - 1),
  arrowright: () => go(position + 1),
  " ": () => play("#hit"),
  e: () => play("#example"),
};
addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  document.activeElement.blur(); // Or Space would also press the last button that was clicked.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
}, true);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("storage", () => (recall(), draw())); // The same page, open in another tab.

$("#accept").onclick = keys.a;
$("#reject").onclick = keys.r;
$("#clear").onclick = keys.c;
$("#download").onclick = download;
$("#earlier").onclick = () => go(position - (position % PAGE) - PAGE);
$("#later").onclick = () => go(position - (position % PAGE) + PAGE);

const labels = [...new Set(hits.map((hit) => hit.label))].sort();
$("#label").append(...["All labels", ...labels].map((label) => new Option(label)));
$("#label").onchange = ({ target }) => {
  shown = target.selectedIndex ? hits.filter((hit) => hit.label === labels[target.selectedIndex - 1]) : hits;
  position = 0;
  draw();
};

recall();
position = Math.max(0, hits.findIndex((hit) => !hit.verdict));
draw();
