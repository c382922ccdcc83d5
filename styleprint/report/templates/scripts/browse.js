// Any set of images as a grid, to filter and to take away as a list.

import { data, pictured } from "report/data.js";
import { byId, counted, element } from "report/dom.js";
import { copyList, saveList } from "report/files.js";
import { followFilters, passing, showFilters } from "report/filters.js";
import { sourceOf } from "report/sources.js";
import { showTiles, tile } from "report/tiles.js";

const UNKNOWN = { title: "Not in this report", about: "The address is of another report.", order: "", rows: [] };
const byPath = new Intl.Collator("en", { numeric: true }).compare;

let listed = { rows: [], name: "" };

function cell(row, caption) {
  const pick = element("button", { className: "pick", tabIndex: -1, ariaLabel: `Pick ${data.paths[row]}` });
  pick.dataset.pick = row;
  const text = caption ? caption(row) : data.paths[row].split("/").at(-1);
  return element(
    "li",
    {},
    tile(row),
    pick,
    element("span", { className: caption ? "caption figure" : "caption" }, text),
  );
}

function inOrder(rows, order) {
  if (order === "path") return rows.toSorted((a, b) => byPath(data.paths[a], data.paths[b]));
  return order === "reverse" ? rows.toReversed() : rows;
}

/** What the grid or its list leaves out, if anything. */
function showSampling(source, rows, shown) {
  const [some, all] = [pictured, data.total].map((count) => count.toLocaleString("en"));
  const partial = source.total ? source.rows.length < source.total : !data.complete;
  const whole = source.onlyPictured ? pictured === data.total : !partial;
  let note = "";
  if (!whole) {
    note = `This page pictures a sample of ${some} of the ${all} images, and this list has only those.`;
  } else if (shown.length < rows.length) {
    note = `${shown.length.toLocaleString("en")} of these are pictured here, as a sample. The saved list has them all.`;
  }
  const command = source.command && note;
  byId("sampling").hidden = !note;
  byId("sampling-note").textContent = command
    ? `${note} ${whole ? "So does this:" : "For the whole list, run:"}`
    : note;
  byId("sampling-command").hidden = !command;
  byId("sampling-command").querySelector("code").textContent = source.command ?? "";
}

function showExamples(examples) {
  for (const name of ["wanted", "unwanted"]) {
    const rows = examples?.[name] ?? [];
    byId(name).hidden = !rows.length;
    showTiles(byId(name).querySelector(".tiles"), rows.map(tile));
  }
  byId("hits").hidden = !examples;
}

export function showBrowse(params) {
  const source = sourceOf(params) ?? UNKNOWN;
  const rows = inOrder(source.rows.filter(passing(params)).slice(0, source.limit), params.get("order"));
  const shown = rows.filter((row) => row < pictured);
  listed = { rows, name: source.name };
  byId("browse-title").textContent = source.title;
  byId("browse-about").textContent = source.about;
  byId("own-order").textContent = source.order;
  byId("browse-count").textContent = counted(rows.length, "image");
  byId("nothing").hidden = rows.length > 0;
  for (const id of ["copy-list", "save-list"]) byId(id).disabled = !rows.length;
  byId("how-far").hidden = !params.has("off") || [0, data.outliers.total].includes(data.farOff.total);
  showFilters(byId("browse-filters"), params);
  showExamples(source.examples);
  showSampling(source, rows, shown);
  showTiles(
    byId("grid"),
    shown.map((row) => cell(row, source.caption)),
  );
}

followFilters(byId("browse-filters"));
byId("copy-list").addEventListener("click", () => copyList(listed.rows));
byId("save-list").addEventListener("click", () => saveList(listed.rows, listed.name));
byId("tile-size").addEventListener("input", ({ target }) => byId("grid").style.setProperty("--scale", target.value));
