// The set of images that an address names, before its filters: what to call it, its order, and its command.

import { allRows, data, pictured, rowsOf } from "report/data.js";
import { counted } from "report/dom.js";
import { fullName } from "report/files.js";
import { areKnown, chosenValues } from "report/filters.js";
import { ranking } from "report/likeness.js";

const HITS = 50;

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const asQuery = (row) => (data.paths[row].includes("\\x") ? data.paths[row] : fullName(row)); // if it is not UTF-8
const sorted = (key) => allRows.toSorted((a, b) => key(a) - key(b));

export function rowsInBox(box) {
  const [left, top, right, bottom] = box.split(",").map(Number);
  return allRows.slice(0, pictured).filter((row) => {
    const [x, y] = [row % data.columns, Math.floor(row / data.columns)];
    return x >= left && x <= right && y >= top && y <= bottom;
  });
}

function like(params) {
  const [wanted, unwanted] = ["like", "unlike"].map((key) => rowsOf(params.getAll(key)));
  if (!wanted.length) return undefined;
  const distances = ranking(wanted, unwanted);
  const limit = Math.max(Number(params.get("hits")), 0) || HITS;
  const named = (option, rows) => (rows.length ? ` ${option} ${rows.map(asQuery).map(quoted).join(" ")}` : "");
  const examples = wanted.length > 1 ? `what these ${wanted.length} have in common` : "this image";
  return {
    name: "more-like-these",
    title: wanted.length > 1 ? "More like these" : "More like this",
    about: `The nearest in style to ${examples}, each with its distance. Pick hits to sharpen the search.`,
    order: "Nearest first",
    rows: [...distances.keys()],
    caption: (row) => distances.get(row).toFixed(2),
    examples: { wanted, unwanted },
    limit,
    onlyPictured: true,
    command: `${data.commands.search} --k ${limit}${named("--query", wanted)}${named("--unlike", unwanted)}`,
  };
}

function finding(params) {
  const number = params.get("finding");
  const found = data.findings[number - 1];
  return found && { ...found, name: `finding-${number}`, order: "Clearest first", command: data.commands.audit };
}

function offStyle(params) {
  const found = params.get("off") === "far" && data.farOff.total ? data.farOff : data.outliers;
  const scores = new Map(found.rows.map((row, at) => [row, found.scores[at]]));
  return {
    ...found,
    name: "off-style",
    order: "Strangest first",
    caption: (row) => `score ${scores.get(row).toFixed(1)}`,
    command: data.commands.audit,
  };
}

function direction(params) {
  const number = params.get("direction");
  const found = data.directions[number - 1];
  return found && { ...found, name: `direction-${number}`, order: "From end to end", onlyPictured: true };
}

function box(params) {
  const rows = rowsInBox(params.get("box"));
  const about = `${counted(rows.length, "image")} from one part of the map.`;
  return { name: "map-selection", title: "Map selection", about, order: "As on the map", rows, onlyPictured: true };
}

/** A pattern for grep. The command prints full names, and the text is not to match their folder. */
function inPath(text) {
  const escaped = (words) => words.replace(/[.[\\*^$]/g, "\\$&");
  const folder = fullName(0).slice(0, -data.paths[0].length);
  return /\\x|\n/.test(folder) ? escaped(text) : `^${escaped(folder)}.*${escaped(text)}`;
}

/** The whole collection, named after the filters that narrow it. */
function everything(params) {
  const group = data.groups[params.get("group") - 1];
  const values = chosenValues(params);
  const titles = values.map(({ label, value }) => `${label.name}: ${value}`);
  const options = values.map(({ label, value }) => ` ${quoted(`--where=${label.name}=${value}`)}`);
  const text = params.get("text") ? ` | grep -i -- ${quoted(inPath(params.get("text")))}` : "";
  const outwards = sorted((row) => data.distances[row]);
  return {
    name: group ? `group-${group.number}` : "images",
    title: [...(group ? [`Group ${group.number}`] : []), ...titles].join(" · ") || "All images",
    about: group?.about ?? "Click an image for a close look. Pick several to get more like them.",
    order: group ? "Most typical first" : "By group",
    rows: outwards.toSorted((a, b) => data.clusters[a] - data.clusters[b]),
    command: `${data.commands.list}${group ? ` --group ${group.number}` : ""}${options.join("")}${text}`,
  };
}

/** Undefined if the address names something that this report does not have. */
export function sourceOf(params) {
  const sources = { like, finding, off: offStyle, direction, box };
  const key = Object.keys(sources).find((name) => params.has(name));
  return areKnown(params) ? (sources[key] ?? everything)(params) : undefined;
}
