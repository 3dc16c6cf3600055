// The keyboard. Arrows move the cross, or the selected region, or one of its corners.

import { announce, find, hasModifier, translate } from "../page.js";
import { isReady } from "../steps.js";
import { bringIntoView, canvas, keepInside, lens, look, zoomBy } from "./lens.js";
import { abandon } from "./pointing.js";
import { listCorners } from "./shapes.js";
import { NONE, canClose, chooseTool, closeDraft, findHandles, findSelected, placeCorner, put, remove, select, setDraft, sheet, undo } from "./sheet.js";
import { draw } from "./view.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const ZOOM_STEP = 1.5;

const findHeld = () => findHandles()[sheet.held] ?? findHandles()[0];

/** Zoom on the selected region, or else on this point, or else on the middle of the view. */
export const zoom = (factor, point) => zoomBy(factor, findHeld()?.point ?? point);

function nudge(direction, { shiftKey }) {
  const step = (point) => keepInside(point.map((value, a) => value + (direction[a] * lens.size[a] * (shiftKey ? 0.1 : 0.01)) / lens.zoom));
  if (sheet.panning) return look(step(lens.centre));
  if (findSelected()) sheet.preview = findHeld().to(step(findHeld().point));
  else sheet.aim = step(sheet.aim);
  bringIntoView(findHeld()?.point ?? sheet.aim);
}

/** A held arrow makes one change to save and to undo, and not thirty a second. */
function settle() {
  const { held, preview } = sheet;
  if (!preview) return;
  put(sheet.selected, preview);
  sheet.held = held;
}

function selectNext() {
  closeDraft();
  select(sheet.selected + 1 < sheet.regions.length ? sheet.selected + 1 : NONE);
  bringIntoView(findHeld()?.point ?? sheet.aim);
}

function holdNext() {
  if (!findSelected()) return;
  sheet.held = sheet.held < listCorners(findSelected()).length ? Math.max(sheet.held, 0) + 1 : NONE;
  if (sheet.held === NONE) select(sheet.selected);
  else announce(translate("corner", { number: sheet.held }));
  bringIntoView(findHeld().point);
}

function letGo() {
  setDraft([]);
  select(NONE);
  sheet.panning = false;
}

const KEYS = {
  " ": () => (findSelected() || sheet.panning ? letGo() : placeCorner(sheet.aim, 1 / lens.scale)),
  Enter: () => (canClose() ? closeDraft() : sheet.draft.length ? placeCorner(sheet.aim, 0) : find("next").click()),
  Escape: letGo,
  Delete: remove,
  Backspace: remove,
  b: () => chooseTool("box"),
  o: () => chooseTool("polygon"),
  n: selectNext,
  c: holdNext,
  z: undo,
  "+": () => zoom(ZOOM_STEP, sheet.aim),
  "=": () => zoom(ZOOM_STEP, sheet.aim),
  "-": () => zoom(1 / ZOOM_STEP, sheet.aim),
  0: () => look(lens.centre, 1),
};

export function allowKeys() {
  addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const wanted = hasModifier(event) ? key === "z" && !event.shiftKey : event.target === canvas;
    if (!wanted || !isReady() || find("step").hidden || document.querySelector("dialog[open], .finishing")) return;
    if (!ARROWS[key] && !KEYS[key]) return;
    event.preventDefault();
    sheet.message = "";
    if (ARROWS[key]) nudge(ARROWS[key], event);
    else if (!event.repeat) {
      abandon();
      settle();
      KEYS[key]();
    }
    draw();
  });
  for (const type of ["keyup", "blur"]) {
    canvas.addEventListener(type, (event) => {
      if (type === "keyup" && !ARROWS[event.key]) return;
      const [x, y] = sheet.aim.map((value, a) => Math.round((100 * value) / lens.size[a]));
      if (type === "keyup" && !findSelected()) announce(translate("aim", { x, y }));
      settle();
      draw();
    });
  }
}
