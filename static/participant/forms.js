// The forms around the tasks. What is typed outlives a reload, and is sent until it has arrived.

import { backOff } from "./retrying.js";
import { openStore } from "./storage.js";

const TIMEOUT_MS = 15000;
const form = document.querySelector("form");

function keepDraft(drafts) {
  const fields = [...form.querySelectorAll("textarea, input:not([type=hidden])")];
  const propertyOf = (field) => (["radio", "checkbox"].includes(field.type) ? "checked" : "value");
  const draft = drafts.read("");
  if (draft?.length === fields.length) fields.forEach((field, at) => (field[propertyOf(field)] = draft[at]));
  form.addEventListener("input", () => drafts.write("", fields.map((field) => field[propertyOf(field)])));
}

// By this, the server knows the browser in which a person started, and gives it their personal link.
function recallSecret(field) {
  const secrets = openStore("localStorage", "secret:");
  field.value = secrets.read(field.dataset.person) ?? field.value;
  secrets.write(field.dataset.person, field.value);
}

async function post(submitter) {
  const body = new URLSearchParams(new FormData(form));
  if (submitter?.name) body.set(submitter.name, submitter.value);
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), TIMEOUT_MS);
  // A hotel's login page is on another site, or says 200 with no redirect.
  return fetch(form.action, { method: "POST", body, mode: "same-origin", signal: timeout.signal }).catch(() => null);
}

async function deliver(submitter, drafts) {
  const warning = document.getElementById("unreachable");
  for (let failures = 0; ; failures++) {
    const response = await post(submitter);
    if (response?.redirected && response.status < 500) {
      drafts.remove("");
      return location.assign(response.url);
    }
    // The browser sends it once more, to show the page that says what is wrong.
    if ([400, 403, 404, 409].includes(response?.status)) return form.submit();
    warning.hidden = false;
    await new Promise((resolve) => setTimeout(resolve, backOff(failures)));
  }
}

if (form) {
  const drafts = openStore("sessionStorage", `form:${form.action}`);
  keepDraft(drafts);
  form.querySelector(".wrong input")?.focus();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", true);
    if (form.elements.secret) recallSecret(form.elements.secret);
    deliver(event.submitter, drafts);
  });
  // Back may bring this page out of the browser's memory, with its form still marked as sent.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
