import { ZOOM_STEP, allowKeys, zoom } from "./drawing/keyboard.js";
import { canvas, look } from "./drawing/lens.js";
import { allowPointing } from "./drawing/pointing.js";
import { chooseTool, closeDraft, open, remove, sheet, tell, undo } from "./drawing/sheet.js";
import { draw } from "./drawing/view.js";
import { find } from "./page.js";
import { advance, answer, isReady, runSteps } from "./steps.js";

function goOn(event, withObjects) {
  if (event.detail > 1) return;
  closeDraft();
  if (sheet.regions.length > 0 !== withObjects) tell(withObjects ? "markFirst" : "deleteFirst");
  // Saved again, a picture that was only paged through would seem to have taken no time.
  else if (sheet.done) advance();
  else answer({ regions: sheet.regions, done: true });
}

const BUTTONS = {
  box: () => chooseTool("box"),
  polygon: () => chooseTool("polygon"),
  pan: () => (sheet.panning = !sheet.panning),
  "zoom-in": () => zoom(ZOOM_STEP),
  "zoom-out": () => zoom(1 / ZOOM_STEP),
  undo,
  delete: remove,
  nothing: (event) => goOn(event, false),
  next: (event) => goOn(event, true),
};
for (const [id, act] of Object.entries(BUTTONS)) {
  find(id).addEventListener("click", (event) => {
    if (!isReady()) return;
    sheet.message = "";
    act(event);
    // After a click, the next key is meant for the picture; after a tool, so is any key.
    if (event.detail || find(id).hasAttribute("aria-pressed")) canvas.focus({ preventScroll: true });
    draw();
  });
}
find("show-help").addEventListener("click", () => {
  find("help").showModal();
  find("help").scrollTop = 0;
});

find("picture").after(canvas);
allowPointing();
allowKeys();
new ResizeObserver(() => {
  look();
  draw();
}).observe(canvas);

runSteps((item, earlier) => {
  open(item, earlier);
  draw();
  canvas.focus({ preventScroll: true });
}, { isFinal: (value) => value.done });
