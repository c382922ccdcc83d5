// The map's view: its controls, its keyboard, and a selection on it.

import { address, amend, changed, go, here } from "report/address.js";
import { allRows, data, pictured } from "report/data.js";
import { arrowStep, byId, counted } from "report/dom.js";
import { followFilters, isFiltered, passing, showFilters } from "report/filters.js";
import { Camera } from "report/map/camera.js";
import { followGestures } from "report/map/gestures.js";
import { drawMap, placeOf, rows } from "report/map/mosaic.js";
import { picks, togglePick } from "report/picks.js";
import { rowsInBox } from "report/sources.js";

const ZOOM_STEP = 1.5;
const SETTLED = 200; // ms without a move, after which the address follows

const canvas = byId("map-canvas");
const camera = new Camera(canvas, data.columns, rows, moved);
let isLit = () => true;
let box = null; // left, top, right and bottom cell
let cursor = 0;
let anchor = null; // the cursor's row when Shift went down
let frameWanted = false;
let settling;

function draw() {
  frameWanted = false;
  if (!canvas.clientWidth) return;
  const atCursor = canvas.matches(":focus-visible") && [...placeOf(cursor), ...placeOf(cursor)];
  drawMap(canvas, camera, { isLit, picks, frames: [box, atCursor].filter(Boolean) }, redraw);
  for (const pin of byId("pins").children) {
    const [left, top] = camera.pointOf(...placeOf(Number(pin.dataset.cell)).map((place) => place + 0.5));
    pin.style.translate = `${left}px ${top}px`;
  }
}

function redraw() {
  if (!frameWanted) requestAnimationFrame(draw);
  frameWanted = true;
}

const position = () => (camera.zoom > 1 ? [camera.x, camera.y, camera.zoom].map((n) => n.toFixed(3)).join() : null);

function keepPosition() {
  if (here().view === "map") history.replaceState(history.state, "", changed({ at: position() }));
}

function moved() {
  byId("zoom").value = Math.log(camera.zoom) / Math.log(camera.mostZoom);
  canvas.classList.toggle("zoomed", camera.zoom > 1);
  clearTimeout(settling);
  settling = setTimeout(keepPosition, SETTLED);
  redraw();
}

function cellAt(point) {
  const [x, y] = camera.placeAt(point).map(Math.floor);
  return x >= 0 && x < data.columns && y >= 0 && y * data.columns + x < pictured ? y * data.columns + x : undefined;
}

function select(from, to, done) {
  box = [Math.min, Math.max].flatMap((end) => [end(from[0], to[0]), end(from[1], to[1])]);
  if (done) amend(changed({ box: box.join(), at: position() }));
  redraw();
}

function open(row) {
  if (row === undefined) return;
  cursor = row;
  keepPosition();
  go(changed({ image: data.paths[row] }));
}

function name(row) {
  byId("map-path").textContent = row === undefined ? "" : `Group ${data.clusters[row]} · ${data.paths[row]}`;
}

export function showMap(params) {
  const [x, y, zoom] = (params.get("at") ?? "").split(",").map(Number);
  const lit = (params.has("box") ? rowsInBox(params.get("box")) : allRows.slice(0, pictured)).filter(passing(params));
  isLit = passing(params);
  box = params.get("box")?.split(",").map(Number);
  byId("map-chosen").hidden = !box && !isFiltered(params);
  byId("map-open").textContent = `Open ${counted(lit.length, "image")}`;
  byId("map-open").href = address("browse", { at: null, image: null }, params);
  showFilters(byId("map-filters"), params);
  camera.look(x || 0, y || 0, zoom || 1);
}

followFilters(byId("map-filters"));
followGestures(canvas, camera, {
  selecting: (event) => event.shiftKey || byId("select").ariaPressed === "true",
  select: (from, to, done) => select(...[from, to].map((point) => camera.placeAt(point).map(Math.floor)), done),
  click: (point) => open(cellAt(point)),
  hover: (point) => name(cellAt(point)),
});

function moveCursor(to, extending) {
  if (to < 0 || to >= pictured) return;
  anchor = extending ? (anchor ?? cursor) : null;
  cursor = to;
  name(cursor);
  camera.reveal(...placeOf(cursor));
  if (extending) select(placeOf(anchor), placeOf(cursor), true);
}

canvas.addEventListener("keydown", (event) => {
  const step = arrowStep(event, data.columns);
  const zoomBy = (factor) => () => camera.zoomBy(factor, camera.pointOf(...placeOf(cursor).map((at) => at + 0.5)));
  const actions = {
    Enter: () => open(cursor),
    " ": () => togglePick(cursor),
    "+": zoomBy(ZOOM_STEP),
    "=": zoomBy(ZOOM_STEP),
    "-": zoomBy(1 / ZOOM_STEP),
  };
  const action = step ? () => moveCursor(cursor + step, event.shiftKey) : actions[event.key];
  if (!action || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});

byId("zoom").addEventListener("input", ({ target }) => camera.zoomBy(camera.mostZoom ** target.value / camera.zoom));
byId("zoom-in").addEventListener("click", () => camera.zoomBy(ZOOM_STEP));
byId("zoom-out").addEventListener("click", () => camera.zoomBy(1 / ZOOM_STEP));
byId("zoom-fit").addEventListener("click", () => camera.look(0, 0, 1));
byId("select").addEventListener("click", ({ currentTarget }) => {
  currentTarget.ariaPressed = canvas.classList.toggle("selecting");
});
byId("map-clear").addEventListener("click", () => {
  go(address("map", { at: position() }));
  canvas.focus();
});
for (const event of ["focus", "blur"]) canvas.addEventListener(event, redraw);
addEventListener("picked", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
new ResizeObserver(() => canvas.clientWidth && camera.look(camera.x, camera.y)).observe(canvas);
