/* The trees that are shown: the profile's own, bottom-up, or around one function. */
import { completeTree } from "./profile.js";

/** @typedef {import("./profile.js").Tree} Tree */
/** @typedef {import("./profile.js").Profile} Profile */

/**
 * A frame's id is its node in `tree`, or minus its node in `callers`. The two share their root.
 * @typedef {object} View
 * @property {Tree} tree
 * @property {Tree} [callers]
 * @property {string} note
 */

/** Turning a tree over repeats each stack in full, so a huge one has to stop somewhere. */
const MOST_REVERSED_FRAMES = 8e6;

/**
 * @param {View} view
 * @param {number} id
 */
export function treeOf(view, id) {
  return id < 0 && view.callers ? view.callers : view.tree;
}

/**
 * @param {View} view
 * @param {number} id
 */
export function parentOf(view, id) {
  return id && Math.sign(id) * treeOf(view, id).parent[Math.abs(id)] + 0;
}

/**
 * Whether a frame is `base`, or is drawn on it.
 * @param {View} view
 * @param {number} id
 * @param {number} base
 */
export function isWithin(view, id, base) {
  const [node, first] = [Math.abs(id), Math.abs(base)];
  return !base || (id * base > 0 && node >= first && node < treeOf(view, base).end[first]);
}

/**
 * The weight of the stacks in which the frame itself was running.
 * @param {View} view
 * @param {number} id
 */
export function selfOf(view, id) {
  const tree = !id && view.callers && view.tree.reversed ? view.callers : treeOf(view, id);
  const node = Math.abs(id);
  /* Bottom-up, a function's own time is the first row, and the rest is whom it was spent for. */
  if (tree.reversed) return !view.callers && tree.parent[node] === 0 ? tree.total[node] : 0;
  let self = tree.self[node];
  for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
    if (!tree.name[child]) self += tree.self[child];
  }
  return self;
}

/**
 * @param {Tree} tree
 * @param {number[]} nodes
 */
function without(tree, nodes) {
  if (!nodes.length) return tree;
  const self = tree.self.slice();
  const oldSelf = tree.oldSelf.slice();
  for (const node of nodes.filter((each) => each > 0 && each < self.length)) {
    self.fill(0, node, tree.end[node]);
    oldSelf.fill(0, node, tree.end[node]);
  }
  return completeTree({ ...tree, self, oldSelf });
}

/**
 * Builds a tree by merging groups of members. `expand` takes one member of a node, and either
 * gives the node weight or passes members on to its children.
 * @template Member
 * @param {Tree} source
 * @param {{name: number, members: Member[], reversed: boolean}} root
 * @param {(member: Member, depth: number, keep: (weight: number, old: number) => void,
 *   pass: (name: number, member: Member) => void) => void} expand
 */
function merge(source, root, expand) {
  /** @type {number[][]} */
  const [name, parent, self, oldSelf] = [[], [], [], []];
  /** @type {{name: number, members: Member[], parent: number, depth: number}[]} */
  const pending = [{ name: root.name, members: root.members, parent: -1, depth: 0 }];
  /* By name, where in `pending` the child of that name was last put. */
  const places = new Int32Array(source.name.reduce((a, b) => Math.max(a, b)) + 1);
  let depth = 0;
  /** @type {(weight: number, old: number) => void} */
  const keep = (weight, old) => {
    self[self.length - 1] += weight;
    if (source.old.length) oldSelf[oldSelf.length - 1] += old;
  };
  /** @type {(child: number, member: Member) => void} */
  const pass = (child, member) => {
    const node = name.length - 1;
    const group = pending[places[child]];
    if (group?.parent === node && group.name === child) group.members.push(member);
    else places[child] = pending.push({ name: child, members: [member], parent: node, depth }) - 1;
  };

  for (let next = pending.pop(); next; next = pending.pop()) {
    name.push(next.name);
    parent.push(next.parent);
    self.push(0);
    if (source.old.length) oldSelf.push(0);
    const first = pending.length;
    depth = next.depth + 1;
    for (const member of next.members) expand(member, next.depth, keep, pass);
    if (pending.length - first < 2) continue;
    for (const child of pending.splice(first).sort((a, b) => b.name - a.name)) pending.push(child);
  }
  return completeTree({
    name: Int32Array.from(name),
    parent: Int32Array.from(parent),
    self: Float64Array.from(self),
    oldSelf: Float64Array.from(oldSelf),
    reversed: root.reversed,
  });
}

/**
 * @param {Tree} tree
 * @param {number} name
 * @param {number[]} nodes
 */
function mergeCallees(tree, name, nodes) {
  const root = { name, members: nodes, reversed: tree.reversed };
  return merge(tree, root, (node, _depth, keep, pass) => {
    keep(tree.self[node], tree.oldSelf[node]);
    for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
      if (tree.name[child]) pass(tree.name[child], child);
      else keep(tree.self[child], tree.oldSelf[child]);
    }
  });
}

/** @typedef {{next: number, weight: number, old: number}} Climber */

/**
 * @param {Tree} tree
 * @param {number} name
 * @param {Climber[]} climbers
 * @returns {View}
 */
function mergeCallers(tree, name, climbers) {
  const deepest = Math.ceil(MOST_REVERSED_FRAMES / climbers.length);
  let note = "";
  const root = { name, members: climbers, reversed: !tree.reversed };
  const merged = merge(tree, root, (climber, depth, keep, pass) => {
    if (climber.next > 0 && depth < deepest) {
      pass(tree.name[climber.next], climber);
      climber.next = tree.parent[climber.next];
      return;
    }
    keep(climber.weight, climber.old);
    if (climber.next > 0) note = `callers are shown ${deepest} deep`;
  });
  return { tree: merged, note };
}

/** @param {Tree} tree */
function bottomUp(tree) {
  const climbers = [];
  for (let node = 1; node < tree.name.length; node++) {
    if (!tree.self[node] && !tree.oldSelf[node]) continue;
    const next = tree.name[node] ? node : tree.parent[node];
    climbers.push({ next, weight: tree.self[node], old: tree.oldSelf[node] });
  }
  return mergeCallers(tree, 0, climbers);
}

/**
 * Only the outermost calls count, so that recursion is counted once.
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {number} name
 * @returns {View}
 */
function aroundFunction({ names }, tree, name) {
  const isIt = names.map((other, id) => id > 0 && other.text === names[name].text);
  const calls = [];
  for (let node = 1; node < tree.name.length;) {
    if (isIt[tree.name[node]]) calls.push(node);
    node = isIt[tree.name[node]] ? tree.end[node] : node + 1;
  }
  const climbers = calls.map((node) => ({
    next: tree.parent[node],
    weight: tree.total[node],
    old: tree.old[node],
  }));
  const callers = mergeCallers(tree, name, climbers);
  return { tree: mergeCallees(tree, name, calls), callers: callers.tree, note: callers.note };
}

/**
 * @param {Profile} profile
 * @param {import("./state.js").State} state
 * @returns {View}
 */
export function makeView(profile, state) {
  const source = without(profile.tree, state.hidden);
  /** @type {View} */
  let view = { tree: source, note: "" };
  if (state.focus) view = aroundFunction(profile, source, state.focus);
  else if (state.bottomUp) view = bottomUp(source);
  const hiddenCallers = state.hiddenHere.map((id) => -id);
  const callers = view.callers && without(view.callers, hiddenCallers);
  return { ...view, tree: without(view.tree, state.hiddenHere), callers };
}
