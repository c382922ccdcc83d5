// What the report knows. A row is a file; the first `pictured` rows have a picture, a vector and a cell on the map.

export const data = JSON.parse(document.getElementById("data").textContent);
export const pictured = data.pictures.length;
export const allRows = data.paths.map((_, row) => row);

const rowsByPath = new Map(data.paths.map((path, row) => [path, row]));

/** The rows of those of `paths` that have a picture. */
export function rowsOf(paths) {
  return paths.map((path) => rowsByPath.get(path)).filter((row) => row < pictured);
}

export function pathsOf(rows) {
  return rows.map((row) => data.paths[row]);
}

export function floats(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Float32Array(bytes.buffer);
}
