// The regions on the picture in view, and all that can be done to them.

import { announce, tab, translate, work } from "../page.js";
import { keep } from "../steps.js";
import { lens, look } from "./lens.js";
import { contains, distance, findSides, listHandles, makeBox, makePolygon } from "./shapes.js";

// In pixels of the screen.
const SMALLEST = 4;
const ROOM_FOR_A_HANDLE = 56;
export const NONE = -1;

/**
 * `draft` has the corners placed so far, and `preview` the selected region while it is being moved.
 * `held` is the handle that the next click or arrow moves. `fresh` makes the next click start a
 * region even inside another.
 */
export const sheet = { tool: "box", regions: [], draft: [], selected: NONE, held: NONE, aim: [0, 0] };
const histories = new Map();

export const findSelected = () => sheet.preview ?? sheet.regions[sheet.selected];
export const findHandles = (shape = findSelected()) => (shape ? listHandles(shape, lens.size, ROOM_FOR_A_HANDLE / lens.scale) : []);
export const canUndo = () => sheet.draft.length + sheet.history.length > 0;
export const canClose = () => sheet.draft.length >= 3;

export function open(item, earlier) {
  if (!histories.has(item.id)) histories.set(item.id, []);
  lens.size = work.sizes[item.id];
  look([0, 0], 1);
  const { tool = sheet.tool, draft = [] } = tab.read(`draft:${item.id}`) ?? {};
  const regions = earlier?.regions ?? [];
  const history = histories.get(item.id);
  Object.assign(sheet, { item: item.id, tool, draft, regions, history, done: earlier?.done, aim: lens.centre, panning: false });
  select(NONE);
}

export function tell(name, values) {
  sheet.message = translate(name, values);
  announce(sheet.message);
}

export function describe(shape) {
  const [left, top, right, bottom] = shape.box.map((edge, at) => Math.round((100 * edge) / lens.size[at % 2]));
  return translate("region", { number: sheet.selected + 1, total: sheet.regions.length, left, top, right, bottom });
}

export function select(selected) {
  Object.assign(sheet, { selected, held: NONE, preview: null, fresh: false, message: "" });
  if (selected !== NONE) announce(describe(findSelected()));
}

export function setDraft(draft) {
  sheet.draft = draft;
  if (draft.length) tab.write(`draft:${sheet.item}`, { tool: sheet.tool, draft });
  else tab.remove(`draft:${sheet.item}`);
}

function store(regions) {
  sheet.regions = regions;
  // Taking the last region away must not be read as "there is no object".
  sheet.done = Boolean(sheet.done && regions.length);
  keep({ regions, done: sheet.done });
}

const countCorners = (regions) => regions.reduce((sum, { polygon }) => sum + (polygon?.length ?? 0), 0);

/** Put `shape` at this place in the list, or with none take away what is there. */
export function put(at, shape) {
  const regions = [...sheet.regions.slice(0, at), ...(shape ? [shape] : []), ...sheet.regions.slice(at + 1)];
  sheet.preview = null;
  if (JSON.stringify(regions) === JSON.stringify(sheet.regions)) return;
  const smallest = at < sheet.regions.length ? 0.5 : Math.max(0.5, SMALLEST / lens.scale);
  if (shape && Math.min(...findSides(shape)) < smallest) return tell("tooSmall");
  if (regions.length > work.limits.regions || countCorners(regions) > work.limits.corners) return tell("tooMany");
  sheet.history.push(sheet.regions);
  store(regions);
  select(shape ? at : NONE);
}

export const addBox = (from, to) => put(sheet.regions.length, makeBox([from, to]));

/** End the draft, keeping it if it has become a polygon. */
export function closeDraft() {
  if (canClose()) put(sheet.regions.length, makePolygon(sheet.draft));
  setDraft([]);
}

export function chooseTool(tool) {
  // Coming back from panning goes on with the draft.
  if (tool !== sheet.tool || !sheet.panning) closeDraft();
  select(NONE);
  Object.assign(sheet, { tool, fresh: true, panning: false });
}

/** `reach` is how near to the first or the last corner closes a polygon. */
export function placeCorner(point, reach) {
  const { draft } = sheet;
  select(NONE);
  if (draft.length && sheet.tool === "box") {
    addBox(draft[0], point);
    setDraft([]);
  } else if (draft.length && [draft[0], draft.at(-1)].some((end) => distance(end, point) <= reach)) {
    if (canClose()) closeDraft();
  } else if (sheet.regions.length >= work.limits.regions || countCorners(sheet.regions) + draft.length >= work.limits.corners) {
    tell("tooMany");
  } else {
    setDraft([...draft, point]);
    announce(translate("corner", { number: sheet.draft.length }));
  }
}

/** The places in the list of the regions at this point, the smallest first. */
export function listUnder(point) {
  const area = (at) => findSides(sheet.regions[at]).reduce((a, b) => a * b);
  return [...sheet.regions.keys()].filter((at) => contains(sheet.regions[at], point)).sort((a, b) => area(a) - area(b));
}

/** Take away the corner that is held, if the polygon can spare it, or else the selected region. */
export function remove() {
  const corners = findSelected()?.polygon ?? [];
  if (sheet.draft.length) return setDraft([]);
  if (sheet.selected === NONE) return tell("selectFirst");
  if (corners.length > 3 && corners[sheet.held - 1]) {
    return put(sheet.selected, makePolygon(corners.filter((_, at) => at !== sheet.held - 1)));
  }
  put(sheet.selected, null);
  tell("deleted", { count: sheet.regions.length });
}

export function undo() {
  if (!canUndo()) return;
  if (sheet.draft.length) setDraft(sheet.draft.slice(0, -1));
  else store(sheet.history.pop());
  select(NONE);
  announce(translate("undone", { count: sheet.regions.length }));
}
