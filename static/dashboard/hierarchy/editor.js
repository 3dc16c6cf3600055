// The editor without page loads. Requests go one at a time, and none before the typed text is saved.

import { focusRow, markRow, updateRows, watchRows } from "./outline.js";

const PAUSE_MS = 600;
const RETRY_MS = 4000;
const byId = (id) => document.getElementById(id);
const shownId = () => byId("concept").dataset.id;
const unsaved = new Map();
let queue = Promise.resolve();
let timer;

class Refusal extends Error {}

function say(text, failed = false) {
  byId("said").textContent = text;
  byId("said").classList.toggle("failed", failed);
}

async function load(url, body) {
  // Signing in again in another tab changes the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (body && token) body.set("csrfmiddlewaretoken", token);
  const response = await fetch(url, body && { method: "POST", body });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const refusal = page.querySelector("main > [role=alert]");
  if (refusal) throw new Refusal(refusal.textContent);
  if (!page.getElementById("editor")) throw new Error(`The server answered ${response.status}`);
  return page;
}

function show(page, selector) {
  const focused = document.activeElement;
  const open = [...document.querySelectorAll("details[id][open]")].map((fold) => fold.id);
  for (const part of page.querySelectorAll(selector)) {
    // One inside a part that has just been moved is here already.
    if (part.ownerDocument === page && byId(part.id).outerHTML !== part.outerHTML) byId(part.id).replaceWith(part);
  }
  for (const id of open) byId(id)?.setAttribute("open", "");
  updateRows(page.getElementById("tree"));
  if (focused.isConnected) return;
  byId(focused.id)?.focus();
  if (document.activeElement === document.body) byId("concept-name").focus();
}

async function save() {
  while (unsaved.size) {
    const sent = new Map(unsaved);
    const forget = () => sent.forEach((text, name) => unsaved.get(name) === text && unsaved.delete(name));
    try {
      show(await load(byId("texts").action, new URLSearchParams([["concept", shownId()], ...sent])), "[data-live]");
    } catch (error) {
      // Sending it again would be refused again, and nothing else could ever be done.
      if (error instanceof Refusal) forget();
      throw error;
    }
    forget();
    say(sent.get("label")?.trim() === "" ? "A concept needs a label, so it keeps its last one." : "Saved.");
  }
}

function enqueue(task = () => {}) {
  clearTimeout(timer);
  queue = queue.then(save).then(task).catch((error) => {
    if (error instanceof Refusal) return say(`${error.message} Nothing was changed.`, true);
    say("Not saved: the server can't be reached, or you are signed out. Keep this page open.", true);
    if (unsaved.size) timer = setTimeout(enqueue, RETRY_MS);
  });
}

async function go(url, body, focus) {
  // Text that was typed meanwhile would be swept away with the old concept's fields.
  const fields = byId("texts").querySelectorAll("input, textarea");
  for (const field of fields) field.readOnly = true;
  const page = await load(url, body).finally(() => fields.forEach((field) => (field.readOnly = false)));
  const message = page.querySelector("main > [role=status]:not([hidden])");
  const inTree = byId("tree").contains(document.activeElement);
  if (message) say(message.textContent);
  document.title = page.title;
  show(page, "[data-part], [data-live]");
  history.replaceState(null, "", `?${new URLSearchParams({ concept: shownId() })}`);
  markRow(shownId());
  if (focus === "row") {
    if (getComputedStyle(byId("tree").parentElement).position === "static") byId("concept").scrollIntoView();
  } else if (focus) {
    byId(byId(focus).matches(":disabled") ? "concept-name" : focus).focus();
  } else if (inTree) focusRow();
}

const openConcept = (id, focus) => go(`?${new URLSearchParams({ concept: id })}`, undefined, focus);
const choose = (id, focus) => enqueue(() => openConcept(id, focus));
const send = (form, button) => go(form.action, new URLSearchParams(new FormData(form, button)), form.dataset.focus);
const pressNow = (name) => byId(name)?.matches(":enabled") && send(byId(name).form, byId(name));

function press(id, name) {
  enqueue(async () => {
    if (id !== shownId()) await openConcept(id);
    if (id === shownId()) await pressNow(name);
  });
}

addEventListener("input", ({ target }) => {
  if (target.form?.id !== "texts") return;
  unsaved.set(target.name, target.value);
  say("Saving…");
  clearTimeout(timer);
  timer = setTimeout(enqueue, PAUSE_MS);
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.closest("[data-part]") || "leaves" in form.dataset) return;
  event.preventDefault();
  // A form that has been replaced meanwhile was pressed twice.
  enqueue(() => form.id !== "texts" && form.isConnected && send(form, event.submitter));
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || !(link.dataset.select || unsaved.size)) return;
  event.preventDefault();
  if (link.dataset.select) choose(link.dataset.select, "differentia");
  else enqueue(() => location.assign(link.href));
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.closest("#concept")) focusRow();
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && !event.target.matches("input, textarea")) {
    event.preventDefault();
    enqueue(() => pressNow(event.shiftKey ? "redo" : "undo"));
  }
});

addEventListener("beforeunload", (event) => {
  if (!unsaved.size) return;
  enqueue();
  event.preventDefault();
});

// The browser's Back shows the page as it first came, without the edits made since.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward") choose(shownId());
});

watchRows({ choose, press });
markRow(shownId());
