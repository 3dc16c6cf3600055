// Puts the tray and the groups where the layout says, or lets a small screen scroll.

import { find, work } from "../page.js";
import { assignSeats, measureWidth, planGroups, planTray, SPACE } from "./layout.js";
import { ids, listGroup, listGroups } from "./sorting.js";

const STRIP = 92;
const NARROWEST = 700;
const SCROLLING_PITCH = 84;
const aspect = Math.min(Math.max(work.aspect, 0.75), 1.5);
const seats = new Map();
let starts;

function setPixels(element, lengths) {
  for (const [name, length] of Object.entries(lengths)) element.style.setProperty(`--${name}`, `${length}px`);
}

export function arrange(tiles, zones) {
  const board = find("board");
  document.body.classList.add("fitted");
  board.style.setProperty("--aspect", aspect);
  const room = { width: board.clientWidth - STRIP - SPACE, height: board.clientHeight, aspect };
  const tray = innerWidth >= NARROWEST && planTray(ids.length, room);
  document.body.classList.toggle("fitted", Boolean(tray));

  const unsorted = listGroup(null);
  const across = tray ? tray.rows : Math.floor(board.clientWidth / SCROLLING_PITCH);
  for (const id of ids) tiles.get(id).style.gridArea = "";
  for (const [id, seat] of assignSeats(unsorted, across, seats)) {
    const place = [(seat % across) + 1, Math.floor(seat / across) + 1];
    tiles.get(id).style.gridArea = (tray ? place : place.reverse()).join("/");
    seats.set(id, seat);
  }
  if (!tray) {
    setPixels(board, { size: Math.floor((board.clientWidth - measureWidth(across, 0)) / across) });
    setPixels(document.documentElement, { dock: find("dock").offsetHeight });
    find("groups").style.removeProperty("--size");
    return;
  }

  const groups = listGroups().map((number) => ({ number, count: listGroup(number).length }));
  const width = unsorted.length ? measureWidth(Math.ceil(unsorted.length / across), tray.size) : STRIP;
  const plan = planGroups(groups, tray.size, { ...room, width: room.width - width - SPACE }, starts);
  starts = plan.starts;
  setPixels(board, { size: tray.size, tray: width, strip: STRIP });
  setPixels(find("groups"), { size: plan.size });
  for (const [number, box] of plan.boxes) setPixels(zones.get(number), box);
}
