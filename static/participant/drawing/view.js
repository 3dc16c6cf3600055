// Showing the sheet. The overlay is in pixels of the screen, so lines stay thin at any zoom.

import { enable, find, translate } from "../page.js";
import { canvas, lens, toScreen } from "./lens.js";
import { listCorners, makeBox } from "./shapes.js";
import { NONE, canClose, canUndo, findHandles, findSelected, sheet } from "./sheet.js";

const overlay = find("overlay");
const RADII = { middle: 8, corner: 6, side: 4.5 };

function make(tag, attributes, ...children) {
  const element = document.createElementNS(overlay.namespaceURI, tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.append(...children);
  return element;
}

function trace(tag, corners, name, ...more) {
  const points = corners.map(toScreen).join(" ");
  return make("g", { class: name }, make(tag, { points, class: "under" }), make(tag, { points }), ...more);
}

function drawDot(point, name, r) {
  const [cx, cy] = toScreen(point);
  return make("circle", { cx, cy, r, class: name });
}

function drawRegion(stored, at) {
  const corners = listCorners(at === sheet.selected ? findSelected() : stored);
  const [x, y] = toScreen(corners[0]);
  const number = make("text", { x: x + 8, y: y + 20 }, at + 1);
  return trace("polygon", corners, at === sheet.selected ? "region selected" : "region", number);
}

function drawDraft() {
  const { aim, tool } = sheet;
  const draft = sheet.dragged ? [sheet.dragged] : sheet.draft;
  if (!draft.length) return [];
  const line = tool === "box" ? trace("polygon", listCorners(makeBox([draft[0], aim])), "draft") : trace("polyline", [...draft, aim], "draft");
  return [line, ...draft.map((point, at) => drawDot(point, "corner", at ? 3.5 : 7))];
}

function drawAim() {
  if (findSelected() || sheet.panning) return [];
  const [[x, y], [width, height]] = [sheet.aim, lens.size];
  return [trace("polyline", [[0, y], [width, y]], "aim"), trace("polyline", [[x, 0], [x, height]], "aim")];
}

function chooseHint() {
  if (sheet.panning) return "pan";
  if (sheet.draft.length) return sheet.tool === "box" ? "opposite" : canClose() ? "close" : "polygon";
  if (sheet.held !== NONE) return "held";
  return findSelected() ? "selected" : sheet.tool;
}

export function draw() {
  if (!sheet.item) return;
  const handles = findHandles().map(({ point, kind }, at) => drawDot(point, at === sheet.held ? "held" : kind, RADII[kind]));
  overlay.replaceChildren(...drawAim(), ...sheet.regions.map(drawRegion), ...drawDraft(), ...handles);
  canvas.dataset.grip = sheet.panning ? "pan" : sheet.grip ?? "";
  for (const tool of ["box", "polygon", "pan"]) find(tool).setAttribute("aria-pressed", tool === (sheet.panning ? "pan" : sheet.tool));
  const marked = sheet.regions.length > 0 || canClose();
  enable(find("zoom-out"), lens.zoom > 1);
  enable(find("undo"), canUndo());
  enable(find("delete"), sheet.selected !== NONE || sheet.draft.length > 0);
  enable(find("next"), marked);
  enable(find("nothing"), !marked);
  find("nothing").setAttribute("aria-current", Boolean(sheet.done) && !marked);
  find("hint").textContent = sheet.message || translate(chooseHint());
  find("hint").classList.toggle("told", Boolean(sheet.message));
}
