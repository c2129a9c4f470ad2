/* All that the reader has chosen, kept in the URL's fragment so that links and Back work. */

/**
 * @typedef {object} State
 * @property {number} zoom a frame's id
 * @property {string} search
 * @property {boolean} matchCase
 * @property {boolean} bottomUp
 * @property {number} focus the name whose callers and callees are shown, or 0
 * @property {number[]} hidden nodes of the profile's own tree
 * @property {number[]} hiddenHere frames of a bottom-up or focused view
 * @property {string} sort "width", "name", or empty for what suits the view
 */

/**
 * Bottom-up has a frame for every function in its first row, so the widest had better lead.
 * @param {State} state
 */
export function isByWidth(state) {
  return state.sort ? state.sort === "width" : state.bottomUp;
}

/** @returns {State} */
export function stateFromUrl() {
  const values = new URLSearchParams(location.hash.slice(1));
  /** @param {string} key */
  const ids = (key) =>
    (values.get(key) ?? "")
      .split(".")
      .map(Number)
      .filter((id) => id && Number.isInteger(id));
  /* Links made for flamegraph.pl's graphs have the search in the query. */
  const search =
    values.get("s") ?? (location.hash ? "" : new URLSearchParams(location.search).get("s"));
  return {
    zoom: ids("zoom")[0] ?? 0,
    search: search ?? "",
    matchCase: values.has("case"),
    bottomUp: values.has("up"),
    focus: Math.max(0, ids("focus")[0] ?? 0),
    hidden: ids("hide"),
    hiddenHere: ids("hide-here"),
    sort: values.get("sort") ?? "",
  };
}

/**
 * @param {State} state
 * @param {boolean} isStep whether Back should undo it
 */
export function stateToUrl(state, isStep) {
  const values = {
    zoom: state.zoom,
    s: state.search,
    case: Number(state.matchCase),
    up: Number(state.bottomUp),
    focus: state.focus,
    hide: state.hidden.join("."),
    "hide-here": state.hiddenHere.join("."),
    sort: state.sort,
  };
  const given = Object.entries(values).filter(([, value]) => value);
  const url = new URL(location.href);
  url.hash = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  if (url.href === location.href) return;
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", url);
  } catch {
    /* A sandboxed frame has no history, and works without. */
  }
}
