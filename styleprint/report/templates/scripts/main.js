// Showing the view that the address names, with the reader's place and focus kept across Back.

import { changed, here } from "report/address.js";
import { showBrowse } from "report/browse.js";
import { rowsOf } from "report/data.js";
import { announce, byId } from "report/dom.js";
import { copy } from "report/files.js";
import { showMap } from "report/map/view.js";
import { showPicks } from "report/picks.js";
import { fillTiles } from "report/tiles.js";
import { showViewer } from "report/viewer.js";

const views = [...document.querySelectorAll("main > section")];
const title = document.title;
const places = new Map(); // address -> where the reader left it
let shown; // the address, without what only lies over a view or moves it

function markTab(view, params) {
  const own = params.has("off") ? "#browse?off=1" : `#${view.dataset.view}`;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === own ? "page" : null;
}

function showView(view, params, address) {
  const [first, focused] = [shown === undefined, document.activeElement];
  places.set(shown, { top: scrollY, focused });
  shown = address;
  for (const other of views) other.hidden = other !== view;
  document.body.dataset.view = view.dataset.view;
  ({ browse: showBrowse, map: showMap })[view.dataset.view]?.(params);
  fillTiles(view);
  markTab(view, params);
  document.title = view === views[0] ? title : `${view.querySelector("h1").textContent} · ${title}`;
  if (view.contains(focused) && focused.closest("form, .stage")) return; // the reader is working its controls
  const place = history.state?.seen && places.get(address);
  const again = view.querySelector(`.tile[data-row="${Number(place?.focused.dataset.row)}"]`); // a grid is built anew
  const target = [place?.focused, again, view.querySelector("h1")].find((one) => one?.checkVisibility());
  if (!first) target.focus({ preventScroll: true });
  scrollTo(0, place ? place.top : 0);
}

function follow() {
  const { view: name, params } = here();
  const view = views.find((section) => section.dataset.view === name) ?? views[0];
  const [address, [row]] = [changed({ image: null, at: null }), rowsOf(params.getAll("image"))];
  if (row === undefined) showViewer();
  if (address !== shown) showView(view, params, address);
  else if (name === "map") showMap(params);
  if (row !== undefined) showViewer(row, view);
  else if (params.has("image")) announce("This report has no picture of that image.");
  showPicks();
  history.replaceState({ seen: true }, "");
}

history.scrollRestoration = "manual";
addEventListener("hashchange", follow);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details:not([open])")) {
    details.open = true;
    addEventListener("afterprint", () => details.removeAttribute("open"), { once: true });
  }
});
document.addEventListener("click", ({ target }) => {
  if (target.matches(".command button")) copy(target.previousElementSibling.textContent, "Copied the command");
});
byId("skip").addEventListener("click", () => document.querySelector("main > section:not([hidden]) h1").focus());
follow();
views.forEach(fillTiles); // they are printed with the overview
