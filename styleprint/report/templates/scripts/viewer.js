// One image, large, with what is known of it and its neighbours.

import { address, amend, changed, go } from "report/address.js";
import { data } from "report/data.js";
import { arrowStep, byId, element } from "report/dom.js";
import { copy, fullName, originalsOf } from "report/files.js";
import { ranking } from "report/likeness.js";
import { picture, showTiles, tile } from "report/tiles.js";

const NEIGHBOURS = 12;
const COARSE = 64; // pixels, up to which an image is enlarged as squares

const dialog = byId("viewer");
let shown;
let opener; // the tile that was last clicked outside the dialog
let siblings = []; // the tiles that Previous and Next go through

const placeOf = (row) => siblings.findIndex((link) => Number(link.dataset.row) === row);

function showLarge(image, caption) {
  const fit = () => {
    image.classList.toggle("coarse", image.naturalWidth <= COARSE);
    image.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  };
  if (image.complete) fit();
  else image.addEventListener("load", fit);
  byId("large").replaceChildren(image);
  byId("large-about").replaceChildren(caption);
}

function tryOriginal(row, [src, ...others]) {
  if (!src) return;
  const image = element("img", { src, alt: data.paths[row] });
  image.addEventListener("error", () => row === shown && tryOriginal(row, others));
  image.addEventListener("load", () => {
    const text = `Original file, ${image.naturalWidth} × ${image.naturalHeight} px`;
    if (row === shown) showLarge(image, element("a", { href: src, target: "_blank" }, text));
  });
}

function facts(row) {
  const link = (changes, text) => element("a", { href: address("browse", changes) }, text);
  const group = data.groups[data.clusters[row] - 1];
  const pairs = [[`Group ${group.number}`, link({ group: group.number }, group.description)]];
  for (const { name, values, codes } of data.labels) {
    const value = values[codes[row]];
    if (value !== undefined) pairs.push([name, link({ [`label.${name}`]: value }, value)]);
  }
  const score = data.outliers.scores[data.outliers.rows.indexOf(row)];
  const howFar = data.farOff.rows.includes(row) ? "Off-style" : "Less usual";
  if (score !== undefined) pairs.push([howFar, link({ off: 1 }, `score ${score.toFixed(1)}`)]);
  data.findings.forEach(({ rows, title }, at) => {
    if (rows.includes(row)) pairs.push(["Finding", link({ finding: at + 1 }, title)]);
  });
  return pairs.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
}

function open(row, view) {
  if (!dialog.open) {
    const clicked = opener?.isConnected && view.contains(opener) && Number(opener.dataset.row) === row;
    const own = clicked ? opener : view.querySelector(`.tile[data-row="${row}"]`);
    siblings = [...(own?.closest(".tiles").querySelectorAll(".tile") ?? [])];
    dialog.showModal();
  }
  const place = placeOf(row);
  shown = row;
  byId("viewer-path").textContent = data.paths[row];
  byId("viewer-facts").replaceChildren(...facts(row));
  byId("viewer-pick").dataset.pick = row;
  byId("viewer-more").href = address("browse", { like: data.paths[row] });
  byId("viewer-place").textContent = place < 0 ? "" : `${place + 1} of ${siblings.length.toLocaleString("en")}`;
  byId("previous").ariaDisabled = place <= 0;
  byId("next").ariaDisabled = place < 0 || place === siblings.length - 1;
  showTiles(byId("by-style"), [...ranking([row]).keys()].slice(0, NEIGHBOURS).map(tile));
  if (data.byContent) showTiles(byId("by-content"), data.byContent[row].map(tile));
  showLarge(picture(row), "The page's own small copy");
  tryOriginal(row, originalsOf(row));
  if (!dialog.contains(document.activeElement)) byId("viewer-path").focus();
  byId("viewer-body").scrollTop = byId("viewer-side").scrollTop = 0;
}

/** Opens on a row, or closes if there is none and leaves the focus on the image that was last looked at. */
export function showViewer(row, view) {
  if (row !== undefined) return open(row, view);
  if (shown === undefined) return;
  dialog.close();
  siblings[placeOf(shown)]?.focus();
  shown = undefined;
}

function step(by) {
  const to = placeOf(shown) < 0 ? undefined : siblings[placeOf(shown) + by];
  if (to) amend(changed({ image: data.paths[to.dataset.row] }));
}

const close = () => go(changed({ image: null }));

// The second click of a double click falls on whatever the first has put under the pointer.
let opened = false;
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && opened) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    opened = event.target.closest(".tile, canvas") !== null;
    if (!dialog.open) opener = event.target.closest(".tile");
  },
  { capture: true },
);
dialog.addEventListener("click", ({ target }) => target === dialog && close());
dialog.addEventListener("close", () => shown !== undefined && !dialog.open && close());
dialog.addEventListener("keydown", (event) => {
  const by = arrowStep(event, 0);
  if (by && !event.target.matches(".tile")) step(by);
});
byId("close").addEventListener("click", close);
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
byId("viewer-copy").addEventListener("click", () => copy(fullName(shown), "Copied the path"));
