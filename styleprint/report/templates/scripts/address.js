// Every view has an address, as in #browse?group=2&image=a/b.png. Images go by path, which outlasts a new report.

export function here() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view: view || "overview", params: new URLSearchParams(query) };
}

/** A change is a value, a list of values, or nothing to take the key out. */
export function address(view, changes = {}, base = "") {
  const params = new URLSearchParams(base);
  for (const [key, values] of Object.entries(changes)) {
    params.delete(key);
    for (const value of [values ?? []].flat()) params.append(key, value);
  }
  return `#${view}${params.size ? "?" : ""}${params}`;
}

export function changed(changes) {
  const { view, params } = here();
  return address(view, changes, params);
}

export function go(to) {
  location.hash = to;
}

/** For steps too small to go Back through. */
export function amend(to) {
  history.replaceState(history.state, "", to);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
