"use strict";
const byId = (id) => document.getElementById(id);
const { columns, paths, clusters, neighbours } = JSON.parse(byId("data").textContent);
const map = byId("map");
const marker = Object.assign(document.createElement("div"), { id: "marker" });

function paint(element, cell) {
  const step = 100 / Math.max(columns - 1, 1);
  element.style.backgroundSize = `${columns * 100}%`;
  element.style.backgroundPosition = `${(cell % columns) * step}% ${Math.floor(cell / columns) * step}%`;
  element.title = paths[cell];
  return element;
}

function thumbnail(cell) {
  const button = Object.assign(document.createElement("button"), { className: "thumb" });
  button.dataset.cell = cell;
  return paint(button, cell);
}

function choose(cell) {
  paint(byId("chosen-image"), cell);
  byId("chosen-path").textContent = paths[cell];
  Object.assign(byId("chosen-cluster"), { textContent: `cluster ${clusters[cell]}`, href: `#cluster-${clusters[cell]}` });
  for (const [name, lists] of Object.entries(neighbours)) {
    byId(`by-${name}`).replaceChildren(...lists[cell].map(thumbnail));
  }
  const size = 100 / columns;
  marker.style.cssText = `width:${size}%;left:${(cell % columns) * size}%;top:${Math.floor(cell / columns) * size}%`;
  map.append(marker);
  byId("chosen").hidden = false;
}

function cellUnder(event) {
  const box = map.getBoundingClientRect();
  const along = (offset) => Math.min(columns - 1, Math.max(0, Math.floor((offset / box.width) * columns)));
  return along(event.clientY - box.top) * columns + along(event.clientX - box.left);
}

document.querySelectorAll("[data-cell]").forEach((button) => paint(button, Number(button.dataset.cell)));
document.addEventListener("click", (event) => {
  const cell = event.target === map ? cellUnder(event) : Number(event.target.dataset.cell);
  if (cell < paths.length) choose(cell);
});
map.addEventListener("mousemove", (event) => (map.title = paths[cellUnder(event)] ?? ""));
byId("zoom").addEventListener("input", (event) => (map.style.width = `${event.target.value * 100}%`));
byId("close").addEventListener("click", () => (byId("chosen").hidden = true));
document.addEventListener("keydown", (event) => event.key === "Escape" && (byId("chosen").hidden = true));
