"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const nodes = all(".node");
const edges = all(".edge");
const parts = all("details");
const find = document.getElementById("find");
const onlyStale = document.getElementById("only-stale");

// Adds to `lit` the edges that lead on from a part in one direction.
function follow(part, near, far, lit) {
  for (const edge of edges) {
    if (edge.dataset[near] === part && !lit.has(edge)) follow(edge.dataset[far], near, far, lit.add(edge));
  }
  return lit;
}

function light(shown, lit) {
  for (const node of nodes) node.classList.toggle("dim", !shown.has(node.dataset.part));
  for (const edge of edges) {
    edge.classList.toggle("lit", lit.has(edge));
    const joinsShown = shown.has(edge.dataset.from) && shown.has(edge.dataset.to);
    edge.classList.toggle("dim", lit.size ? !lit.has(edge) : !joinsShown);
  }
}

function showLineage(part) {
  const lit = new Set([...follow(part, "from", "to", new Set()), ...follow(part, "to", "from", new Set())]);
  light(new Set([part, ...[...lit].flatMap((edge) => [edge.dataset.from, edge.dataset.to])]), lit);
}

function filter() {
  const wanted = find.value.trim().toLowerCase();
  for (const part of parts) {
    const isNamed = part.querySelector("summary b").textContent.toLowerCase().includes(wanted);
    part.hidden = !isNamed || (onlyStale.checked && !part.querySelector("summary .stale"));
  }
  const shown = new Set(parts.filter((part) => !part.hidden).map((part) => part.dataset.part));
  document.getElementById("no-match").hidden = shown.size > 0 || parts.length === 0;
  light(shown, new Set());
}

function reveal(hash) {
  const part = document.getElementById(hash.slice(1));
  if (!part) return;
  part.hidden = false;
  part.open = true;
  part.scrollIntoView();
}

for (const node of nodes) {
  for (const event of ["mouseenter", "focus"]) node.addEventListener(event, () => showLineage(node.dataset.part));
  for (const event of ["mouseleave", "blur"]) node.addEventListener(event, filter);
}
for (const link of all('a[href^="#"]')) link.addEventListener("click", () => reveal(link.getAttribute("href")));
for (const control of [find, onlyStale]) {
  control.addEventListener("input", () => {
    filter();
    document.querySelector(".node:not(.dim)")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}
document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
reveal(location.hash);
