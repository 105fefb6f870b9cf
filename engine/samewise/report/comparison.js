"use strict";
// Names from the data enter the page only through append(), which makes text nodes of them.
const PAGE = 12;
const $ = (id) => document.getElementById(id);
const { models, first, second, won, cases } = JSON.parse($("listing").textContent);
const count = (number) => number.toLocaleString("en");
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let shown = PAGE;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const name = (text) => element("bdi", "", text ?? "(no name)");
const counted = (pairs) => pairs.map(([text, times]) => element("span", "chip", name(text), element("small", "", ` ×${times}`)));

function mistake({ kind, ids, names, explanation }) {
  const record = (i) => [name(names[i]), element("small", "", ` #${ids[i]}`)];
  const [verb, link] = kind === "split" ? ["Separates ", " from "] : ["Joins ", " with a stranger, "];
  const pair = element("p", "", verb, ...record(0), link, ...record(1));
  return element("div", "mistake", pair, element("p", "explanation", explanation));
}

function outcome(entity, model) {
  const { precision, recall, mistakes } = entity.outcomes[model];
  return element(
    "div",
    "outcome",
    element("p", "", element("span", `model m${model}`, name(models[model]))),
    element("p", "note", `precision ${precision.toFixed(2)} · recall ${recall.toFixed(2)}`),
    ...(mistakes.length ? mistakes.map(mistake) : [element("p", "sign1", "Exactly right")]),
  );
}

function row(entity, a, b) {
  const references = `${count(entity.records)} reference${entity.records > 1 ? "s" : ""}`;
  const who = element(
    "div",
    "who",
    element("p", "names", ...counted(entity.names), entity.other_names ? `and ${entity.other_names} more` : ""),
    element("p", "note", `${references} · entity `, name(entity.id)),
    element("p", "note costars", ...(entity.costars.length ? ["With ", ...counted(entity.costars)] : [])),
  );
  return element("li", "panel", who, outcome(entity, a), outcome(entity, b));
}

function list() {
  const [a, b] = [$("first").selectedIndex, $("second").selectedIndex];
  const [winner, loser] = $("direction").selectedIndex ? [b, a] : [a, b];
  const gain = (entity) => (entity.outcomes[winner].f1 - entity.outcomes[loser].f1) * Math.sqrt(entity.records);
  const held = cases.filter((entity) => gain(entity) > 0).sort((x, y) => gain(y) - gain(x));
  const words = fold($("search").value).split(/\s+/).filter(Boolean);
  const found = held.filter((entity) => words.every((word) => entity.text.includes(word)));
  const total = won[winner][loser];
  $("tally").textContent =
    `Entities: ${count(total)}.` +
    (held.length < total ? ` This page holds ${count(held.length)} of them; entity-scores.csv has all.` : "") +
    (words.length ? ` Matching the search: ${count(found.length)}.` : "");
  $("cases").replaceChildren(...found.slice(0, shown).map((entity) => row(entity, a, b)));
  $("more").hidden = found.length <= shown;
}

for (const entity of cases) {
  const texts = [...entity.names, ...entity.costars].map(([text]) => text);
  entity.text = fold([entity.id, ...texts].join(" "));
}
$("first").selectedIndex = first;
$("second").selectedIndex = $("reference").selectedIndex = second;
for (const id of ["first", "direction", "second", "search"]) {
  $(id).addEventListener("input", () => {
    shown = PAGE;
    list();
  });
}
$("more").addEventListener("click", () => {
  shown += 4 * PAGE;
  list();
});
$("reference").addEventListener("input", () => {
  document.querySelectorAll("[data-reference]").forEach((cards, i) => {
    cards.hidden = i !== $("reference").selectedIndex;
  });
});
list();
