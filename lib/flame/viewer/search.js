/* Finds the frames whose names match, whether or not they are wide enough to be drawn. */

/** @typedef {import("./profile.js").Tree} Tree */

/**
 * @typedef {object} Matches
 * @property {boolean} isValid the search is a regular expression, or part of a name
 * @property {Uint8Array} names 1 for each that matches
 * @property {number[]} ids of the frames, those of callers first; in order
 * @property {number[]} totals the weight of the stacks that have any, in `tree` and in `callers`
 */

/**
 * @param {Tree} tree
 * @param {Uint8Array} names
 */
function findIn(tree, names) {
  const nodes = [];
  let total = 0;
  let countedUpTo = 0;
  for (let node = 0; node < tree.name.length; node++) {
    if (!names[tree.name[node]] || !tree.width[node]) continue;
    nodes.push(node);
    if (node >= countedUpTo) {
      total += tree.total[node];
      countedUpTo = tree.end[node];
    }
  }
  return { nodes, total };
}

/**
 * @param {string} source
 * @param {string} flags
 */
function compile(source, flags) {
  try {
    return new RegExp(source, flags);
  } catch {
    return undefined;
  }
}

/**
 * A name also matches if it holds the very text, so that `operator++` or a pasted name is found.
 * @param {import("./profile.js").Profile} profile
 * @param {import("./views.js").View} view
 * @param {import("./state.js").State} state
 * @returns {Matches}
 */
export function findMatches(profile, view, { search, matchCase }) {
  if (!search) return { isValid: true, names: new Uint8Array(0), ids: [], totals: [] };
  const flags = matchCase ? "" : "i";
  const pattern = compile(search, flags);
  const literal = compile(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  const names = new Uint8Array(profile.names.length);
  for (let id = 1; id < names.length; id++) {
    const { text } = profile.names[id];
    if (pattern?.test(text) || literal?.test(text)) names[id] = 1;
  }
  const isValid = pattern !== undefined || names.includes(1);
  const above = findIn(view.tree, names);
  if (!view.callers) return { isValid, names, ids: above.nodes, totals: [above.total] };
  const below = findIn(view.callers, names);
  const idsBelow = below.nodes.filter(Boolean).map((node) => -node);
  const ids = idsBelow.reverse().concat(above.nodes);
  return { isValid, names, ids, totals: [above.total, below.total] };
}

/**
 * The index of the first match whose id is at least `id`.
 * @param {Matches} matches
 * @param {number} id
 */
export function firstMatchFrom({ ids }, id) {
  let low = 0;
  for (let high = ids.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (ids[middle] < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {Matches} matches
 * @param {Tree} tree
 * @param {number} id
 */
export function hasMatchWithin(matches, tree, id) {
  const [first, last] = id < 0 ? [1 - tree.end[-id], id] : [id, tree.end[id] - 1];
  return matches.ids[firstMatchFrom(matches, first)] <= last;
}
