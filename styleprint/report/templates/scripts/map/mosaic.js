// Drawing the map: the pictures, the borders of the groups, and what is marked.

import { data, pictured } from "report/data.js";
import { element } from "report/dom.js";

const CLOSE = 44; // pixels of a cell, from which it is drawn from its thumbnail and not from the one small mosaic
const { columns, clusters } = data;

export const rows = Math.ceil(pictured / columns);
export const placeOf = (row) => [row % columns, Math.floor(row / columns)];

const images = new Map();

/** Nothing until it has loaded, and then `redraw` is called. */
function loaded(src, redraw) {
  if (!images.has(src)) images.set(src, element("img", { src, onload: redraw }));
  return images.get(src).complete ? images.get(src) : undefined;
}

function drawSquare(context, image, left, top, size) {
  const { naturalWidth: width, naturalHeight: height } = image;
  const side = Math.min(width, height);
  context.drawImage(image, (width - side) / 2, (height - side) / 2, side, side, left, top, size, size);
}

/** The sides of a cell that face another group, each as a line just inside it. */
function borders(row, [left, top], cell, inset) {
  const [x, y] = placeOf(row);
  const differs = (across, down) => {
    const other = (y + down) * columns + x + across;
    return x + across < 0 || x + across >= columns || other >= pictured || clusters[other] !== clusters[row];
  };
  return [
    differs(-1, 0) && [left, top, inset, cell],
    differs(1, 0) && [left + cell - inset, top, inset, cell],
    differs(0, -1) && [left, top, cell, inset],
    differs(0, 1) && [left, top + cell - inset, cell, inset],
  ].filter(Boolean);
}

/** `marks` has `isLit(row)`, the set of `picks`, and `frames`, each the left, top, right and bottom cell. */
export function drawMap(canvas, camera, marks, redraw) {
  const [ratio, cell, context] = [devicePixelRatio, camera.cell, canvas.getContext("2d")];
  const style = getComputedStyle(canvas);
  const colours = data.groups.map(({ colour }) => style.getPropertyValue(colour));
  Object.assign(canvas, { width: canvas.clientWidth * ratio, height: canvas.clientHeight * ratio });
  context.scale(ratio, ratio);
  const mosaic = loaded(data.mosaic, redraw);
  if (mosaic) context.drawImage(mosaic, ...camera.pointOf(0, 0), columns * cell, rows * cell);
  const blank = [...camera.pointOf(...placeOf(pictured)), (columns + 1) * cell, cell + 1];
  context.clearRect(...blank);
  const [[firstX, firstY], [lastX, lastY]] = [[0, 0], camera.middle.map((half) => 2 * half)].map((point) =>
    camera.placeAt(point).map(Math.floor),
  );
  const frame = (colour, width, ...box) => {
    Object.assign(context, { strokeStyle: colour, lineWidth: width }).strokeRect(...box);
  };
  for (let row = 0; row < pictured; row++) {
    const [x, y] = placeOf(row);
    if (x < firstX || x > lastX || y < firstY || y > lastY) continue;
    const corner = camera.pointOf(x, y);
    const own = cell * ratio > CLOSE && loaded(data.pictures[row], redraw);
    if (own) drawSquare(context, own, ...corner, cell);
    Object.assign(context, { fillStyle: style.backgroundColor, globalAlpha: 0.88 });
    if (!marks.isLit(row)) context.fillRect(...corner, cell, cell);
    Object.assign(context, { fillStyle: colours[clusters[row] - 1], globalAlpha: 1 });
    for (const line of borders(row, corner, cell, Math.min(4, 1.5 + cell / 20))) context.fillRect(...line);
    if (marks.picks.has(row)) frame(style.color, 4, corner[0] + 2, corner[1] + 2, cell - 4, cell - 4);
  }
  for (const [left, top, right, bottom] of marks.frames) {
    const box = [...camera.pointOf(left, top), (right - left + 1) * cell, (bottom - top + 1) * cell];
    frame("#fff", 6, ...box);
    frame(style.color, 3, ...box);
  }
}
