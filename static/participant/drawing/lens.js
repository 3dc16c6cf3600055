// Which part of the picture is in view.

import { find } from "../page.js";
import { clamp } from "./shapes.js";

// Room to start a box outside the picture, so that it reaches the very edge.
const MARGIN = 14;
const MOST_ZOOM = 16;

export const canvas = find("canvas");
export const lens = { size: [1, 1], zoom: 1, centre: [0.5, 0.5], scale: 1, frame: [1, 1] };

const perAxis = (work) => [0, 1].map(work);
export const toScreen = (point) => perAxis((a) => (point[a] - lens.centre[a]) * lens.scale + lens.frame[a] / 2);
export const keepInside = (point) => perAxis((a) => clamp(point[a], 0, lens.size[a]));
const findReach = () => perAxis((a) => (lens.frame[a] / 2 - MARGIN) / lens.scale);

/** Where in the picture a pointer is, which may be outside it. */
export function locate({ clientX, clientY }) {
  const { x, y } = canvas.getBoundingClientRect();
  return perAxis((a) => ([clientX - x, clientY - y][a] - lens.frame[a] / 2) / lens.scale + lens.centre[a]);
}

export function look(centre = lens.centre, zoom = lens.zoom) {
  const { width, height } = canvas.getBoundingClientRect();
  // Hidden, it has no size to fit the picture to.
  if (Math.min(width, height) <= 2 * MARGIN) return;
  lens.frame = [width, height];
  lens.zoom = clamp(zoom, 1, MOST_ZOOM);
  lens.scale = lens.zoom * Math.min(...perAxis((a) => (lens.frame[a] - 2 * MARGIN) / lens.size[a]));
  lens.centre = findReach().map((reach, a) => {
    const least = Math.min(reach, lens.size[a] / 2);
    return clamp(centre[a], least, lens.size[a] - least);
  });
  const [left, top] = toScreen([0, 0]);
  const place = { left, top, width: lens.size[0] * lens.scale, height: lens.size[1] * lens.scale };
  for (const side in place) find("picture").style[side] = `${place[side]}px`;
}

/** `fixed` stays where it is on the screen. */
export function zoomBy(factor, fixed = lens.centre) {
  const zoom = clamp(lens.zoom * factor, 1, MOST_ZOOM);
  look(perAxis((a) => fixed[a] + ((lens.centre[a] - fixed[a]) * lens.zoom) / zoom), zoom);
}

/** Pan so that `point` comes to where `under` is. */
export const pull = (point, under) => look(perAxis((a) => lens.centre[a] + point[a] - under[a]));

export function bringIntoView(point) {
  look(findReach().map((reach, a) => clamp(lens.centre[a], point[a] - reach, point[a] + reach)));
}
