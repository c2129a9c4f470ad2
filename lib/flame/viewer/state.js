/* All that the reader has chosen, kept in the URL's fragment so that links and Back work. */
import { WHOLE_VIEW } from "./address.js";
import { readNumberedUrl } from "./numbered_url.js";

/**
 * Each is in words that hold for any graph, and is empty unless chosen.
 * @typedef {object} State
 * @property {string} at the address of the zoomed frame, which says the view too
 * @property {string[]} hidden addresses
 * @property {string} chosen the word of a function that was picked in the table
 * @property {string} search
 * @property {string} matchCase
 * @property {string} sort "width" or "name"
 * @property {string} table the column that it is sorted by, after a "-" if backwards
 * @property {string} colour "kind" or "package"
 * @property {string} range "12.5-12.7", in seconds from the start
 * @property {string} strip likewise, what the strip shows
 * @property {string} thread its label
 */

/** @type {Record<Exclude<keyof State, "hidden">, string>} */
const URL_KEYS = {
  at: "at",
  chosen: "function",
  search: "s",
  matchCase: "case",
  sort: "sort",
  table: "table",
  colour: "colour",
  range: "range",
  strip: "strip",
  thread: "thread",
};
const HIDDEN_KEY = "not";

/**
 * @param {import("./address.js").Addresses} addresses
 * @returns {{state: State, isByNumber: boolean}}
 */
export function stateFromUrl(addresses) {
  const values = new URLSearchParams(location.hash.slice(1));
  const given = Object.entries(URL_KEYS).map(([field, key]) => [field, values.get(key) ?? ""]);
  const numbered = readNumberedUrl(addresses, values);
  /** @type {State} */
  const state = { ...Object.fromEntries(given), hidden: values.getAll(HIDDEN_KEY), ...numbered };
  state.at ||= WHOLE_VIEW;
  /* Links made for flamegraph.pl's graphs have the search in the query. */
  if (!location.hash) state.search = new URLSearchParams(location.search).get("s") ?? "";
  return { state, isByNumber: Boolean(numbered?.at.includes(";") || numbered?.hidden.length) };
}

/**
 * @param {State} state
 * @param {boolean} isStep whether Back should undo it
 */
export function stateToUrl(state, isStep) {
  const values = new URLSearchParams();
  for (const [field, key] of Object.entries(URL_KEYS)) {
    const value = state[/** @type {keyof URL_KEYS} */ (field)];
    if (value && !(field === "at" && value === WHOLE_VIEW)) values.set(key, value);
  }
  for (const address of state.hidden) values.append(HIDDEN_KEY, address);
  const url = new URL(location.href);
  url.hash = values.toString().replace(/%3A|%3B|%2F|%7E/g, decodeURIComponent);
  if (url.href === location.href) return;
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", url);
  } catch {
    /* A sandboxed frame has no history, and works without. */
  }
}
