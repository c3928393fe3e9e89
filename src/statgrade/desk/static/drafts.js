// Keeps whatever is typed in the browser's own storage until the server has it on its disk.
import { element, root } from "./pages.js";

const prefix = `statgrade ${root} `;

export const draftAt = (id) => JSON.parse(localStorage.getItem(prefix + id));

export function allDrafts() {
  const ids = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  return ids.map((key) => draftAt(key.slice(prefix.length)));
}

export function keep(draft) {
  localStorage.setItem(prefix + draft.id, JSON.stringify(draft));
  listUnsaved();
}

export function forget(id) {
  localStorage.removeItem(prefix + id);
  listUnsaved();
}

export function listUnsaved() {
  const here = document.querySelector("form[data-draft]")?.dataset.draft;
  const drafts = allDrafts().filter((draft) => draft.id !== here);
  const banner = document.querySelector("#unsaved");
  banner.hidden = !drafts.length;
  banner.replaceChildren(
    element("b", "Not saved:"),
    ...drafts.flatMap((draft) => [
      element("a", draft.label, { href: draft.address, title: draft.fields.comment?.join("") ?? "" }),
      element("button", "Discard", { onclick: () => forget(draft.id) }),
    ]),
  );
}
