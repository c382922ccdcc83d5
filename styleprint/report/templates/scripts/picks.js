// The images that the reader has picked, in any view, and the tray that acts on them.

import { address, here } from "report/address.js";
import { pathsOf } from "report/data.js";
import { byId } from "report/dom.js";
import { copyList, saveList } from "report/files.js";
import { picture } from "report/tiles.js";

const IN_THE_TRAY = 6;

export const picks = new Set();

/** Marks whatever stands for a picked image, and points the tray's links at the picks. */
export function showPicks() {
  for (const tile of document.querySelectorAll(".tile")) {
    tile.classList.toggle("picked", picks.has(Number(tile.dataset.row)));
  }
  for (const button of document.querySelectorAll("[data-pick]")) {
    button.ariaPressed = picks.has(Number(button.dataset.pick));
  }
  const { params } = here();
  const paths = pathsOf([...picks]);
  const without = (key) => params.getAll(key).filter((path) => !paths.includes(path));
  const [like, unlike] = [without("like"), without("unlike")];
  byId("tray").hidden = !picks.size;
  byId("tray-count").textContent = `${picks.size.toLocaleString("en")} picked`;
  byId("tray-pictures").replaceChildren(...[...picks].slice(-IN_THE_TRAY).map(picture));
  byId("more-like").href = address("browse", { like: [...like, ...paths], unlike });
  byId("fewer-like").href = address("browse", { like, unlike: [...unlike, ...paths] });
  byId("fewer-like").hidden = !like.length;
  dispatchEvent(new Event("picked"));
}

export function togglePick(row) {
  if (!picks.delete(row)) picks.add(row);
  showPicks();
}

function clear() {
  picks.clear();
  showPicks();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-pick]");
  if (button) togglePick(Number(button.dataset.pick));
});

document.addEventListener("keydown", (event) => {
  if (event.key !== " " || !event.target.matches(".tile")) return;
  event.preventDefault();
  togglePick(Number(event.target.dataset.row));
});

// The picks become the search's examples, so the next ones start afresh.
for (const id of ["more-like", "fewer-like"]) byId(id).addEventListener("click", () => picks.clear());
byId("tray-copy").addEventListener("click", () => copyList([...picks]));
byId("tray-save").addEventListener("click", () => saveList([...picks], "picked"));
byId("tray-clear").addEventListener("click", () => {
  clear();
  document.querySelector("main > section:not([hidden]) h1").focus({ preventScroll: true });
});
