/* Finds the frames whose names match, whether or not they are wide enough to be drawn. */

/** @typedef {import("./tree.js").Tree} Tree */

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
 * Flags the names that match, whole or as their labels spell them.
 * @param {import("./profile.js").Profile} profile
 * @param {RegExp | undefined} pattern
 */
function namesMatching({ names }, pattern) {
  const flags = new Uint8Array(names.length);
  for (let id = 1; pattern && id < names.length; id++) {
    const { text, brief } = names[id];
    if (pattern.test(text) || (brief !== text && pattern.test(brief))) flags[id] = 1;
  }
  return flags;
}

/**
 * A search is plain text if any name holds it, so that `operator++` or a pasted `[truncated]` finds
 * just that. Otherwise it is a regular expression.
 * @param {import("./profile.js").Profile} profile
 * @param {import("./state.js").State} state
 * @returns {Pick<Matches, "isValid" | "names">}
 */
export function findNames(profile, { search, matchCase }) {
  if (!search) return { isValid: true, names: new Uint8Array(0) };
  const flags = matchCase ? "" : "i";
  const text = search.replace(/(?<=.)\u2026$/, "").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const names = namesMatching(profile, compile(text, flags));
  if (names.includes(1)) return { isValid: true, names };
  const pattern = compile(search, flags);
  return { isValid: pattern !== undefined, names: namesMatching(profile, pattern) };
}

/**
 * @param {Pick<Matches, "isValid" | "names">} found
 * @param {Tree} stacks
 * @param {import("./views.js").View} view
 * @returns {Matches}
 */
export function findMatches({ isValid, names }, stacks, view) {
  if (!names.length) return { isValid, names, ids: [], totals: [] };
  const above = findIn(view.tree, names);
  if (!view.callers) {
    const { total } = view.cutAt ? findIn(stacks, names) : above;
    return { isValid, names, ids: above.nodes, totals: [total] };
  }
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
