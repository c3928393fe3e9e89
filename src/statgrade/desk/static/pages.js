// Moves between pages without reloading, and says what has happened in the header.
export const root = document.body.dataset.root;
let visits = 0;
export let before = null; // the address from which a link was last followed

export function say(text, tone, ...more) {
  const status = document.querySelector("#status");
  status.replaceChildren(text, ...more);
  status.className = tone;
  status.title = text;
}

export function element(tag, text, properties) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

export async function visit(address, how = "pushState") {
  const mine = ++visits;
  let response, page;
  try {
    response = await fetch(address);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return say("No connection. Run `statgrade mark` again, and go on here.", "bad");
  }
  if (mine !== visits) return;
  const main = page.querySelector("main");
  if (!main) return say("This address has ended. Open the one that `statgrade mark` printed.", "bad");
  if (how === "pushState") before = location.href;
  if (how) history[how](null, "", response.url);
  document.querySelector("main").replaceWith(main);
  document.dispatchEvent(new Event("shown"));
}

export const reload = () => visit(location.href, "replaceState");

// Brings the answer into view, and says so while some of it is still below.
export function showAnswer() {
  const [pane, more] = [document.querySelector(".reading"), document.querySelector(".more")];
  if (!pane) return;
  const answer = pane.querySelector(".answer");
  const tell = () => (more.hidden = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 30);
  if (!pane.querySelector(".notice")) pane.scrollTop = answer.offsetTop - pane.offsetTop;
  pane.onscroll = tell;
  new ResizeObserver(tell).observe(answer);
}

export async function loadOutputs() {
  const pane = document.querySelector("[data-load]");
  for (let isFirst = true; pane?.isConnected; isFirst = false) {
    const response = await fetch(pane.dataset.load).catch(() => null);
    if (response?.status === 200 || (response?.ok && isFirst)) {
      pane.innerHTML = await response.text();
      await Promise.allSettled([...pane.querySelectorAll("img")].map((image) => image.decode()));
      const nearest = [...pane.querySelectorAll(".before")].findLast((cell) => cell.offsetHeight);
      nearest?.scrollIntoView({ block: "end" });
    }
    if (response && response.status !== 202) return;
    await new Promise((done) => setTimeout(done, response ? 250 : 2000));
  }
}
