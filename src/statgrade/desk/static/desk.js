// Connects the keys, clicks and timers of the marking pages.
import { allDrafts, draftAt, keep, listUnsaved } from "./drafts.js";
import { giveFullMarks, restore, showSum, tick } from "./forms.js";
import { loadOutputs, reload, root, showAnswer, visit } from "./pages.js";
import { currentForm, draftOf, post, retry, save, showState, undo } from "./saving.js";

const on = (type, listener) => document.addEventListener(type, listener);

function setCookie(name, value) {
  document.cookie = `statgrade_${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
}

function edited(form) {
  keep(draftOf(form));
  showSum(form);
  showState(form, "Not saved", "bad");
  form.querySelector(".problem").replaceChildren();
}

function shown() {
  const form = currentForm();
  if (form) {
    const draft = draftAt(form.dataset.draft);
    if (draft) restore(draft.fields);
    showSum(form);
    showState(form, draft ? "Not saved" : form.dataset.stored, draft ? "bad" : "good");
  }
  document.querySelector("#who input")?.select();
  listUnsaved();
  showAnswer();
  loadOutputs();
}

on("shown", shown);
addEventListener("popstate", () => visit(location.href, null));
addEventListener("storage", listUnsaved);
addEventListener("beforeunload", (event) => allDrafts().length && event.preventDefault());

on("input", ({ target }) => {
  const form = currentForm();
  if (target.id === "hide-names") {
    setCookie("names", target.checked ? "hidden" : "shown");
    target.blur();
    return reload();
  }
  if (!form || !target.name || !target.closest("main")) return;
  if (target.name === "none" && target.checked) tick(form, () => false);
  if (target.name === "item") {
    form.elements.none.checked = false;
    form.elements.score.value = "";
  }
  edited(form);
});

on("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.dataset.post) return save(form, event.submitter?.value ?? "save");
  if (form.id === "who") {
    setCookie("marker", form.elements.who.value);
    return location.assign(root);
  }
  document.activeElement.blur();
  visit(`${form.action}?${new URLSearchParams(new FormData(form))}`);
});

on("click", (event) => {
  const [control, form] = [event.target.closest("a[href], button[type=button]"), currentForm()];
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const { dataset } = control;
  control.blur(); // or Enter would press it again
  if (control.href) {
    event.preventDefault();
    return visit(control.href);
  }
  if (dataset.undo) return undo(control);
  if ("full" in dataset) giveFullMarks(form);
  else if ("all" in dataset) for (const box of document.querySelectorAll(".members input")) box.checked = true;
  else if (dataset.comment) {
    const parts = form.elements.comment.value.split("\n\n").filter((part) => part.trim());
    const others = parts.filter((part) => part.trim() !== dataset.comment);
    form.elements.comment.value = (others.length < parts.length ? others : [...parts, dataset.comment]).join("\n\n");
  } else if ("clear" in dataset) {
    for (const box of control.closest("tr").querySelectorAll("[name=points], [name=text]")) box.value = "";
  } else return;
  edited(form);
});

on("keydown", (event) => {
  const [form, { target }] = [currentForm(), event];
  const isTyping = target.matches("textarea, input:not([type=checkbox])");
  const withControl = event.ctrlKey || event.metaKey;
  if (event.isComposing || event.altKey) return;
  if (event.key === "Escape") return target.blur();
  if (event.key === "Enter" && form && !target.matches("a, button, summary, [type=search]")) {
    if (target.matches("textarea") && !withControl) return;
    event.preventDefault();
    return event.repeat || save(form, "save");
  }
  if (isTyping || withControl || (event.key === "Enter" && target !== document.body)) return;
  // By position as well, for Shift with a digit, and for keyboards whose digits need Shift.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1] ?? /^\d$/.exec(event.key)?.[0];
  const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (digit && form?.elements.none) {
    const item = digit === "0" ? form.elements.none : form.querySelectorAll("[name=item]")[digit - 1];
    if (item?.name === "item" && event.shiftKey && event.key !== digit) {
      tick(form, (box) => box !== item && box.dataset.points * item.dataset.points > 0);
      edited(form);
    } else item?.click();
  } else if (digit && form?.elements.score) {
    form.elements.score.select();
    form.elements.score.focus();
  } else if (form && /^Arrow(Up|Down)$/.test(event.key)) {
    document.querySelector(".reading")?.scrollBy(0, event.key === "ArrowUp" ? -80 : 80);
  } else if (control) {
    event.preventDefault();
    if (control.matches("input, textarea")) control.focus();
    else if (!event.repeat) control.click();
  }
});

setInterval(retry, 2000);
setInterval(() => currentForm()?.dataset.claim && post(currentForm().dataset.claim).catch(() => {}), 20000);
shown();
retry();
