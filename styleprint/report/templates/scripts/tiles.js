// Thumbnails, each a link to its image's large view, and moving among them by keyboard.

import { changed } from "report/address.js";
import { data } from "report/data.js";
import { arrowStep, element } from "report/dom.js";

const whole = new Set(data.oblong); // cropping these to a square would lose too much

export function picture(row) {
  const className = whole.has(row) ? "whole" : "";
  return element("img", { src: data.pictures[row], alt: data.paths[row], className, draggable: false });
}

function fill(link, row) {
  link.append(picture(row));
  link.tabIndex = -1;
  return Object.assign(link, { href: changed({ image: data.paths[row] }), title: data.paths[row] });
}

export function tile(row) {
  const link = element("a", { className: "tile" });
  link.dataset.row = row;
  return fill(link, row);
}

/** A set of tiles is one stop for the Tab key. */
export function makeStop(set, stop = set.querySelector(".tile")) {
  for (const other of set.querySelectorAll('.tile[tabindex="0"]')) other.tabIndex = -1;
  if (stop) stop.tabIndex = 0;
}

export function showTiles(set, tiles) {
  set.replaceChildren(...tiles);
  makeStop(set);
}

/** Gives pictures to the tiles that the page was written with. */
export function fillTiles(section) {
  for (const link of section.querySelectorAll(".tile:empty")) fill(link, Number(link.dataset.row));
  for (const set of section.querySelectorAll(".tiles")) if (!set.querySelector('[tabindex="0"]')) makeStop(set);
}

document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".tile")) makeStop(target.closest(".tiles"), target);
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".tile")) return;
  const set = event.target.closest(".tiles");
  const tiles = [...set.querySelectorAll(".tile")].filter((link) => link.offsetParent);
  const columns = getComputedStyle(set).gridTemplateColumns.split(" ").length;
  const to = { Home: 0, End: tiles.length - 1 }[event.key] ?? tiles.indexOf(event.target) + arrowStep(event, columns);
  if (Number.isNaN(to)) return;
  event.preventDefault();
  tiles[to]?.focus();
});
