// Mouse, pen and fingers. Whatever a drag does, two clicks do too.

import { isReady } from "../steps.js";
import { canvas, keepInside, lens, locate, look, pull, zoomBy } from "./lens.js";
import { clamp, contains, distance } from "./shapes.js";
import { NONE, addBox, findHandles, findSelected, listUnder, placeCorner, put, select, sheet } from "./sheet.js";
import { draw } from "./view.js";

const pointers = new Map();
let gesture = null;

const onScreen = (event) => [event.clientX, event.clientY];
const byFinger = (event) => event.pointerType === "touch";
const findReach = (event) => (byFinger(event) ? 22 : 12) / lens.scale;

function findHandle(event) {
  const distances = findHandles().map(({ point }) => distance(point, locate(event)));
  const least = Math.min(...distances);
  return least <= findReach(event) ? distances.indexOf(least) : NONE;
}

function findGrip(event) {
  const inside = findSelected() && contains(findSelected(), locate(event));
  return findHandles()[findHandle(event)] ?? (inside ? findHandles()[0] : null);
}

function click(event) {
  const point = keepInside(locate(event));
  const [handle, under] = [findHandle(event), listUnder(point)];
  if (sheet.held !== NONE) {
    if (handle !== sheet.held && findHandles()[sheet.held]) put(sheet.selected, findHandles()[sheet.held].to(point));
    sheet.held = NONE;
  } else if (handle !== NONE) sheet.held = handle;
  else if (sheet.draft.length || sheet.fresh || !(under.length || findSelected())) placeCorner(point, findReach(event) * 0.7);
  else if (!under.length && sheet.tool === "polygon") placeCorner(point, 0);
  else select(under[under.indexOf(sheet.selected) + 1] ?? NONE);
}

function plan(event) {
  const from = locate(event);
  const grip = findGrip(event);
  if (sheet.panning || event.button) {
    return { drag: (now) => pull(from, locate(now)), click: () => event.button || look(from) };
  }
  if (grip) {
    // By the pointer's travel, so that nothing jumps to a pointer that is a little off.
    const follow = (now) => grip.to(keepInside(locate(now).map((value, a) => grip.point[a] + value - from[a])));
    return { drag: (now) => Object.assign(sheet, { preview: follow(now), held: NONE }), drop: (now) => put(sheet.selected, follow(now)), click };
  }
  if (sheet.tool === "polygon" || sheet.draft.length) return { drop: click, click };
  const drag = () => {
    select(NONE);
    sheet.dragged = keepInside(from);
  };
  return { drag, drop: (now) => addBox(keepInside(from), keepInside(locate(now))), click };
}

function pinch(before, now) {
  const other = [...pointers.values()].find((finger) => finger.pointerId !== now.pointerId);
  const between = (one) => ({ clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2 });
  const spread = (one) => Math.max(1, distance(onScreen(one), onScreen(other)));
  const point = locate(between(before));
  zoomBy(spread(now) / spread(before), point);
  pull(point, locate(between(now)));
}

/** Drop a drag that is under way, as if it had not begun. */
export function abandon() {
  if (gesture) gesture = sheet.preview = sheet.dragged = null;
}

function press(event) {
  if (!isReady()) return;
  // A release that never arrived would otherwise turn every later touch into a pinch.
  if (event.isPrimary) pointers.clear();
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
  abandon();
  sheet.message = "";
  if (pointers.size === 1) gesture = { ...plan(event), start: onScreen(event) };
}

function move(event) {
  const before = pointers.get(event.pointerId);
  if (before) pointers.set(event.pointerId, event);
  if (before && pointers.size === 2) return pinch(before, event);
  sheet.aim = keepInside(locate(event));
  if (!gesture) sheet.grip = findGrip(event)?.kind;
  else if ((gesture.moved ||= distance(gesture.start, onScreen(event)) > (byFinger(event) ? 8 : 3))) gesture.drag?.(event);
}

function release(event) {
  const ended = gesture;
  pointers.delete(event.pointerId);
  abandon();
  if (!ended || event.type === "pointercancel" || !isReady()) return;
  sheet.aim = keepInside(locate(event));
  (ended.moved ? ended.drop : ended.click)?.(event);
}

function roll(event) {
  event.preventDefault();
  // A trackpad's pinch comes as small steps with Ctrl, and Firefox counts a wheel's in lines.
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  zoomBy(Math.exp(-clamp(pixels / (event.ctrlKey ? 100 : 400), -0.5, 0.5)), locate(event));
}

export function allowPointing() {
  const handlers = { pointerdown: press, pointermove: move, pointerup: release, pointercancel: release, wheel: roll };
  for (const [type, handle] of Object.entries(handlers)) {
    canvas.addEventListener(type, (event) => {
      handle(event);
      draw();
    }, { passive: false });
  }
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
}
