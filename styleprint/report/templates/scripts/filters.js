// Narrowing rows by group, label and path. A form's controls are named after the keys of the address.

import { amend, changed, go } from "report/address.js";
import { data } from "report/data.js";

export function chosenValues(params) {
  const pairs = data.labels.map((label) => ({ label, value: params.get(`label.${label.name}`) }));
  return pairs.filter(({ value }) => value !== null);
}

/** To pass over a group or label of another report would give a list that only seems to be filtered. */
export function areKnown(params) {
  const labels = new Set([...params.keys()].filter((key) => key.startsWith("label.")));
  const groupIsKnown = !params.has("group") || data.groups[params.get("group") - 1] !== undefined;
  return groupIsKnown && labels.size === chosenValues(params).length;
}

export function isFiltered(params) {
  return params.has("group") || params.has("text") || chosenValues(params).length > 0;
}

export function passing(params) {
  const [group, text] = [Number(params.get("group")), (params.get("text") ?? "").toLowerCase()];
  const values = chosenValues(params);
  return (row) =>
    (!group || data.clusters[row] === group) &&
    values.every(({ label, value }) => label.values[label.codes[row]] === value) &&
    data.paths[row].toLowerCase().includes(text);
}

export function showFilters(form, params) {
  for (const control of form.querySelectorAll("[name]")) {
    const value = params.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
    control.classList.toggle("set", value !== "");
  }
}

export function followFilters(form) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target.name) (target.type === "search" ? amend : go)(changed({ [target.name]: target.value || null }));
  });
}
