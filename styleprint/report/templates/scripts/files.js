// From rows to the files themselves: their full names, lists of them, and their originals.

import { data } from "report/data.js";
import { announce, counted, element } from "report/dom.js";

const ESCAPED_BYTE = /\\x([0-9a-f]{2})/; // how a row's path holds a byte that is not UTF-8
const SHOWN_BY_BROWSERS = /\.(jpe?g|jfif|png|gif|webp|avif|bmp|ico)$/i;

const under = (root, path) => (root === null || path.startsWith("/") ? path : `${root.replace(/\/$/, "")}/${path}`);
const inPieces = (name, text, byte) => name.split(ESCAPED_BYTE).map((piece, at) => (at % 2 ? byte : text)(piece));

/** Images in shards, a zip or Parquet have only their path. */
export function fullName(row) {
  return under(data.root, data.paths[row]);
}

/** Where the original may be: beside the page as it was written, or else at its full name. */
export function originalsOf(row) {
  if (data.root === null || location.protocol !== "file:" || !SHOWN_BY_BROWSERS.test(data.paths[row])) return [];
  const quoted = (text) => encodeURIComponent(text).replaceAll("%2F", "/");
  const urls = [`./${data.rootFromPage}`, data.root].map((root) => {
    const name = under(root, data.paths[row]).replace(/^\/+/, "/"); // two slashes would name a host
    return new URL(inPieces(name, quoted, (hex) => `%${hex}`).join(""), location.href).href;
  });
  return [...new Set(urls)];
}

export async function copy(text, done) {
  try {
    await navigator.clipboard.writeText(text);
    announce(done);
  } catch {
    announce("This browser does not let the page copy. Save the list, or select the text.");
  }
}

/** A name with a line break in it would be read as two others. */
function listOf(rows) {
  const names = rows.map(fullName).filter((name) => !/[\r\n]/.test(name));
  const left = rows.length - names.length;
  const without = left ? `, without ${counted(left, "name")} with a line break` : "";
  return { text: names.map((name) => `${name}\n`).join(""), about: `${counted(names.length, "path")}${without}` };
}

export function copyList(rows) {
  const { text, about } = listOf(rows);
  copy(text, `Copied ${about}`);
}

export function saveList(rows, name) {
  const { text, about } = listOf(rows);
  const pieces = inPieces(text, String, (hex) => Uint8Array.of(Number.parseInt(hex, 16)));
  const href = URL.createObjectURL(new Blob(pieces, { type: "text/plain" }));
  element("a", { href, download: `${name}.txt` }).click();
  announce(`Saved ${about}`);
}
