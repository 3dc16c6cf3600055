// Geometry, in the pixels of the original picture. A shape is `{box, polygon}` and never changes.

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const round = (point) => point.map((value) => Math.round(value * 10) / 10);

function enclose(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const makeBox = (points) => ({ box: enclose(points.map(round)), polygon: null });
export const makePolygon = (points) => ({ ...makeBox(points), polygon: points.map(round) });
export const findSides = ({ box }) => [box[2] - box[0], box[3] - box[1]];
export const findCentre = ({ box }) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];

export function listCorners({ box: [left, top, right, bottom], polygon }) {
  return polygon ?? [[left, top], [right, top], [right, bottom], [left, bottom]];
}

export function contains(shape, [x, y]) {
  const corners = listCorners(shape);
  const crossed = corners.filter(([ax, ay], at) => {
    const [bx, by] = corners.at(at - 1);
    return ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay);
  });
  return crossed.length % 2 === 1;
}

function move(shape, point, size) {
  const centre = findCentre(shape);
  const step = [0, 1].map((axis) => clamp(point[axis] - centre[axis], -shape.box[axis], size[axis] - shape.box[axis + 2]));
  return (shape.polygon ? makePolygon : makeBox)(listCorners(shape).map(([x, y]) => [x + step[0], y + step[1]]));
}

function moveEdges(shape, edges, point) {
  const box = [...shape.box];
  for (const edge of edges) box[edge] = edge < 2 ? Math.min(point[edge], box[edge + 2] - 1) : Math.max(point[edge - 2], box[edge - 2] + 1);
  return makeBox([box.slice(0, 2), box.slice(2)]);
}

/**
 * What can be taken hold of: the middle, each corner, and each side that is at least `room` long.
 * `to(point)` gives the shape with that handle moved there.
 */
export function listHandles(shape, size, room) {
  const corners = listCorners(shape);
  const edit = (at, removed, edges) => (point) => {
    if (!shape.polygon) return moveEdges(shape, edges, point);
    return makePolygon([...corners.slice(0, at), point, ...corners.slice(at + removed)]);
  };
  const sides = corners.flatMap((corner, at) => {
    const before = corners.at(at - 1);
    const point = findCentre({ box: [...before, ...corner] });
    return distance(before, corner) < room ? [] : { kind: "side", point, to: edit(at, 0, [at]) };
  });
  return [
    { kind: "middle", point: findCentre(shape), to: (point) => move(shape, point, size) },
    ...corners.map((point, at) => ({ kind: "corner", point, to: edit(at, 1, [at, (at + 1) % 4]) })),
    ...sides,
  ];
}
