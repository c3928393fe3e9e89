// Reads a marking or rubric form, and puts a draft back into it.
const all = (name) => [...document.querySelectorAll(`main [name=${name}]`)];
const NAMES = ["seen", "item", "none", "score", "comment", "id", "points", "text", "from_full"];

export function fieldsOf() {
  const entered = (name) => all(name).filter((box) => box.type !== "checkbox" || box.checked);
  return Object.fromEntries(NAMES.map((name) => [name, entered(name).map((box) => box.value)]));
}

export function restore(fields) {
  for (const name of NAMES) {
    all(name).forEach((box, place) => {
      // A draft keeps the revisions that it saw, so that a mark made since then is a conflict.
      const alias = (text) => (name === "seen" ? JSON.parse(text).alias : text);
      const same = fields[name].find((value) => alias(value) === alias(box.value));
      if (box.type === "checkbox") box.checked = same !== undefined;
      if (name === "seen") box.value = same ?? box.value;
      else if (box.type !== "checkbox") box.value = fields[name][place] ?? box.value;
    });
  }
}

export function requestFrom(form, action) {
  const fields = fieldsOf();
  const common = { request: crypto.randomUUID(), question: form.dataset.question };
  if (form.dataset.post === "rubric") {
    const items = fields.id.map((id, i) => ({ id: +id, points: fields.points[i], text: fields.text[i] }));
    return { ...common, items, revision: +form.dataset.revision, from_full: fields.from_full.length > 0 };
  }
  return {
    ...common,
    action,
    seen: fields.seen.map((text) => JSON.parse(text)),
    items: fields.item.length || fields.none.length ? fields.item.map(Number) : null,
    score: fields.score[0],
    comment: fields.comment[0],
    for_group: "group" in form.dataset,
  };
}

export function showSum(form) {
  const rubric = form.querySelector(".rubric");
  if (!rubric) return;
  const ticked = all("item").filter((box) => box.checked);
  const sum = ticked.reduce((total, box) => total + +box.dataset.points, +rubric.dataset.from);
  const score = +Math.min(Math.max(sum, 0), +form.dataset.max).toFixed(4);
  form.elements.score.placeholder = rubric.querySelector(":checked") ? score : "";
}

// Ticks just these items. A score that was typed would hide their sum, so it goes.
export function tick(form, isTicked) {
  const wanted = all("item").map(isTicked);
  all("item").forEach((box, place) => (box.checked = wanted[place]));
  form.elements.none.checked = !wanted.includes(true);
  form.elements.score.value = "";
}

// Full marks by the fewest items from the top, so that "Half marks" is not ticked beside "Full marks".
export function giveFullMarks(form) {
  let missing = +form.dataset.max - (form.querySelector(".rubric")?.dataset.from ?? 0);
  if (form.elements.none) {
    tick(form, ({ dataset }) => missing > 1e-9 && dataset.points > 0 && (missing -= dataset.points) > -Infinity);
  }
  if (missing > 1e-9 || !form.elements.none) form.elements.score.value = +form.dataset.max;
}
