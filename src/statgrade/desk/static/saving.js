// Sends drafts to the server, and shows whether each is saved.
import { allDrafts, draftAt, forget, keep } from "./drafts.js";
import { fieldsOf, requestFrom } from "./forms.js";
import { before, element, reload, root, say, visit } from "./pages.js";

const sending = new Set();
export const currentForm = () => document.querySelector("form[data-post]");
const formOf = (draft) => (currentForm()?.dataset.draft === draft.id ? currentForm() : null);

export function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const signal = AbortSignal.timeout(40000);
  return fetch(root + path, { method: "POST", headers, body: JSON.stringify(body), signal });
}

export function showState(form, text, tone) {
  Object.assign(form?.querySelector(".state") ?? {}, { textContent: text, className: `state ${tone}` });
}

export function draftOf(form) {
  const { draft: id, label, post: path } = form.dataset;
  return { id, label, path, address: location.href, fields: fieldsOf() };
}

export function save(form, action) {
  if (sending.has(form.dataset.draft)) return;
  const earlier = draftAt(form.dataset.draft);
  if (!earlier && action === "save" && form.dataset.stored) return goOn(form);
  // An unchanged request keeps its id, in case it was stored and only the reply was lost.
  const isSame = earlier?.body && (earlier.body.action ?? "save") === action;
  const draft = { ...draftOf(form), body: isSame ? earlier.body : requestFrom(form, action) };
  keep(draft);
  return send(draft);
}

function goOn(form) {
  return visit((form.dataset.post === "rubric" && before) || form.dataset.next);
}

async function send(draft) {
  sending.add(draft.id);
  showState(formOf(draft), "Saving…", "part");
  let status = 0;
  let reply = { error: "No connection. Run `statgrade mark` again: this is kept, and will be sent." };
  try {
    const response = await post(draft.path, draft.body);
    [reply, status] = [await response.json(), response.status];
  } catch {
    // It stays in storage, and `retry` sends it again.
  }
  const form = formOf(draft);
  const isEdited = draftAt(draft.id)?.body?.request !== draft.body.request;
  if (status === 200) {
    if (!isEdited) forget(draft.id);
    showSaved(reply);
    form?.querySelector(".problem").replaceChildren();
    showState(form, isEdited ? "Not saved" : "Saved", isEdited ? "bad" : "good");
    if (form && !isEdited) await goOn(form);
  } else {
    if (status >= 400 && status < 500 && !isEdited) keep({ ...draft, body: null });
    showState(form, "Not saved", "bad");
    say(`Not saved: ${draft.label}`, "bad");
    if (form) showProblem(form, draft, reply);
  }
  sending.delete(draft.id);
}

function showSaved(reply) {
  const undo = element("button", "", { type: "button" });
  undo.append(element("kbd", "U"), "Undo");
  Object.assign(undo.dataset, { undo: reply.change, key: "u", back: location.href });
  say(reply.note || `Saved. ${reply.summary}`, reply.note ? "part" : "good", undo);
}

function showProblem(form, draft, reply) {
  const problem = form.querySelector(".problem");
  if (!reply.conflict) return problem.replaceChildren(reply.error);
  problem.innerHTML = reply.conflict;
  problem.querySelector("[data-keep]").onclick = () => {
    forget(draft.id);
    say("Kept theirs.", "good");
    reload();
  };
  problem.querySelector("[data-replace]").onclick = () => {
    const body = requestFrom(form, draft.body.action);
    for (const seen of body.seen ?? []) seen.revision = reply.revisions[seen.alias] ?? seen.revision;
    if (!body.seen) [body.revision] = Object.values(reply.revisions);
    const mine = { ...draftOf(form), body };
    keep(mine);
    send(mine);
  };
}

export function retry() {
  for (const draft of allDrafts()) if (draft.body && !sending.has(draft.id)) send(draft);
}

export async function undo(button) {
  try {
    const reply = await (await post(`undo/${button.dataset.undo}`)).json();
    if (reply.error) return say(reply.error, "bad");
    say(reply.summary, "good");
    await (button.dataset.back ? visit(button.dataset.back) : reload());
  } catch {
    say("No connection, so this may not be undone. Look in the history.", "bad");
  }
}
