"use strict";
const FIRST = 40; // so that the rest of the report stays within reach
const table = document.getElementById("students");
const filter = document.getElementById("filter");
const more = document.getElementById("more");
const headings = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const rows = [...table.tBodies[0].rows].map((row) => ({
  row,
  words: plain([0, 1, 2, 6].map((i) => row.cells[i].textContent).join(" ")),
  keys: [...row.cells].map((cell) => cell.dataset.key ?? cell.textContent.trim()),
}));
let ordered = rows;
let limit = FIRST;

function show() {
  const words = plain(filter.value).split(/[\s,]+/);
  const found = ordered.filter((one) => words.every((word) => one.words.includes(word)));
  table.tBodies[0].replaceChildren(...found.slice(0, limit).map((one) => one.row));
  document.getElementById("count").textContent =
    `Showing ${Math.min(limit, found.length)} of ${rows.length}`;
  more.hidden = found.length <= limit;
  more.textContent = `Show all ${found.length}`;
}

function sortBy(heading, column) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = "numbers" in heading.dataset ? (a, b) => a - b : collator.compare;
  ordered = [...rows].sort((one, other) => {
    const [a, b] = [one.keys[column], other.keys[column]];
    return a && b ? sign * compare(a, b) : !a - !b; // an empty cell goes last either way
  });
  show();
}

headings.forEach((heading, i) => heading.addEventListener("click", () => sortBy(heading, i)));
filter.addEventListener("input", () => {
  limit = FIRST;
  show();
});
more.addEventListener("click", () => {
  limit = Infinity;
  show();
});
document.getElementById("search").hidden = false;
show();
