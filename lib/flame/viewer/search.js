/* Finds the frames whose names match, whether or not they are wide enough to be drawn. */

/** @typedef {import("./profile.js").Tree} Tree */

/**
 * @typedef {object} Matches
 * @property {boolean} isValid the pattern is a regular expression
 * @property {Uint8Array} names 1 for each that matches
 * @property {number[]} ids of the frames, those of callers first; in order
 * @property {number} total the weight of the stacks that have any of them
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
 * @param {import("./profile.js").Profile} profile
 * @param {import("./views.js").View} view
 * @param {import("./state.js").State} state
 * @returns {Matches}
 */
export function findMatches(profile, view, { search, matchCase }) {
  const none = { isValid: true, names: new Uint8Array(0), ids: [], total: 0 };
  if (!search) return none;
  let pattern;
  try {
    pattern = new RegExp(search, matchCase ? "" : "i");
  } catch {
    return { ...none, isValid: false };
  }
  const names = Uint8Array.from(profile.names, (name, id) => Number(id > 0 && pattern.test(name.text)));
  const callees = findIn(view.tree, names);
  if (!view.callers) return { isValid: true, names, ids: callees.nodes, total: callees.total };
  const callers = findIn(view.callers, names);
  const callerIds = callers.nodes.filter(Boolean).map((node) => -node);
  /* The two sides weigh the same stacks, so their sum could count one twice. */
  const total = Math.max(callees.total, callers.total);
  return { isValid: true, names, ids: [...callerIds.reverse(), ...callees.nodes], total };
}

/**
 * The index of the first match whose id is at least `id`.
 * @param {Matches} matches
 * @param {number} id
 */
export function firstMatchFrom({ ids }, id) {
  let low = 0;
  for (let high = ids.length; low < high; ) {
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
