import { find, tab, translate } from "./page.js";
import { answer, isReady, runSteps } from "./steps.js";

const UNKNOWN = "unknown";
const box = find("typed");
let asked;

// With an input method, as for Chinese, this Enter only picks a word. Safari reports it as 229.
box.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.preventDefault();
});

box.addEventListener("input", () => {
  find("empty").textContent = "";
  tab.write("draft", { item: asked, text: box.value });
});

find("naming").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!isReady()) return;
  if (/[^\s\p{C}]/u.test(box.value)) return answer({ label: box.value });
  find("empty").textContent = translate("empty");
  box.focus();
});

find("unknown").addEventListener("click", (event) => answer({ label: UNKNOWN }, event));

runSteps((item, earlier) => {
  const draft = tab.read("draft");
  if (asked) tab.remove("draft");
  box.value = !asked && draft?.item === item.id ? draft.text : earlier?.label ?? "";
  asked = item.id;
  find("empty").textContent = "";
  box.focus({ preventScroll: true });
  box.select();
});
