import { announce, find, tab, translate, work } from "./page.js";
import { advance, answer, isReady, keep, runSteps } from "./steps.js";
import { askAhead, findSuggestion } from "./suggesting.js";

const UNKNOWN = "unknown";
const box = find("typed");
const offer = find("offer");
let asked;
let marks;
let waiting;

function clearMessages() {
  find("empty").textContent = "";
  offer.hidden = true;
  waiting = null;
}

box.addEventListener("keydown", (event) => {
  // With an input method, as for Chinese, this Enter only picks a word. Safari reports it as 229.
  if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.preventDefault();
  if (event.key === "ArrowDown" && !offer.hidden) find("suggestion").focus();
});

box.addEventListener("input", (event) => {
  clearMessages();
  const pasted = /Paste|Drop/.test(event.inputType) || (marks.pasted && box.value.length > 1);
  marks = pasted ? { pasted } : {};
  tab.write("draft", { item: asked, value: { ...marks, label: box.value } });
  askAhead(box.value);
});

async function offerSuggestion() {
  const turn = (waiting = {});
  const suggestion = await findSuggestion(box.value);
  if (waiting !== turn) return;
  waiting = null;
  if (!suggestion) return advance();
  find("suggestion").textContent = suggestion;
  offer.hidden = false;
  announce(offer.textContent);
}

find("naming").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!isReady() || waiting) return;
  if (!offer.hidden) return advance();
  if (/[^\s\p{C}]/u.test(box.value)) {
    keep({ ...marks, label: box.value });
    return work.urls.suggest ? offerSuggestion() : advance();
  }
  find("empty").textContent = translate("empty");
  box.focus();
});

find("suggestion").addEventListener("click", (event) => {
  answer({ ...marks, label: event.currentTarget.textContent, suggested: true }, event);
});
find("unknown").addEventListener("click", (event) => answer({ label: UNKNOWN }, event));

runSteps((item, earlier) => {
  const draft = tab.read("draft");
  if (asked) tab.remove("draft");
  const { label = "", ...rest } = (!asked && draft?.item === item.id ? draft.value : earlier) ?? {};
  [box.value, marks, asked] = [label, rest, item.id];
  clearMessages();
  box.focus({ preventScroll: true });
  box.select();
});
