/* The trees that are shown: the profile's own, bottom-up, or around one function. */
import { mergeDownward, mergeUpward } from "./merge.js";
import { namesOf } from "./profile.js";
import { hasWeight, nodesNamed } from "./tree.js";
import { isSeparator, leafOf } from "./wakers.js";

/** @typedef {import("./tree.js").Shape} Shape */
/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./profile.js").Profile} Profile */

/**
 * A frame's id is its node in `tree`, or minus its node in `callers`. The two share their root.
 * @template {Shape} [Side=Tree]
 * @typedef {object} View
 * @property {Side} tree
 * @property {Side} [callers]
 * @property {number} cutAt how deep the callers go, if that is not all the way; otherwise 0
 */

/**
 * @template {Shape} Side
 * @param {View<Side>} view
 * @param {number} id
 */
export function treeOf(view, id) {
  return id < 0 && view.callers ? view.callers : view.tree;
}

/**
 * @param {View<Shape>} view
 * @param {number} id
 */
export function nameOf(view, id) {
  return treeOf(view, id).name[Math.abs(id)];
}

/**
 * @param {View<Shape>} view
 * @param {number} id
 */
export function parentOf(view, id) {
  return id && Math.sign(id) * treeOf(view, id).parent[Math.abs(id)] + 0;
}

/**
 * What `tree` and `callers` hold, which --reverse swaps.
 * @param {View<Shape>} view
 */
export function sidesOf(view) {
  return view.tree.reversed ? ["callers", "callees"] : ["callees", "callers"];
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
 * Flags the stacks that a frame is the sum of.
 * @param {Profile} profile
 * @param {View<Shape>} view
 * @param {number} id
 */
export function stacksOf(profile, view, id) {
  const { nodeOf, end } = treeOf(view, id);
  const [first, after] = [Math.abs(id), end[Math.abs(id)]];
  const flags = new Uint8Array(profile.tree.name.length);
  if (!nodeOf) return flags.fill(1, first, after);
  for (let stack = 0; stack < flags.length; stack++) {
    if (nodeOf[stack] >= first && nodeOf[stack] < after) flags[stack] = 1;
  }
  return flags;
}

/**
 * The weight of the stacks in which the frame itself was running.
 * @param {Profile} profile
 * @param {View} view
 * @param {number} id
 */
export function selfOf({ names }, view, id) {
  const tree = !id && view.callers && view.tree.reversed ? view.callers : treeOf(view, id);
  const node = Math.abs(id);
  /* Bottom-up, a function's own time is the first row, and the rest is whom it was spent for. */
  if (tree.reversed) return !view.callers && tree.parent[node] === 0 ? tree.total[node] : 0;
  if (tree.name[node] && leafOf(names, tree, node) !== node) return 0;
  let self = tree.self[node];
  for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
    if (!tree.name[child]) self += tree.self[child];
    else if (isSeparator(names, tree, child)) self += tree.total[child];
  }
  return self;
}

/**
 * Most of such a tree is *tails*: the callers of one stack, from where it parts from all others.
 * @param {Pick<Profile, "tree" | "names">} profile
 * @param {Int32Array} mergedAs by name
 * @param {Uint8Array} [tails] flags the stacks that are to have theirs, if not all
 * @returns {View<Shape>}
 */
export function bottomUp({ tree, names }, mergedAs, tails) {
  const [stacks, starts] = /** @type {number[][]} */ ([[], []]);
  for (let stack = 1; stack < tree.name.length; stack++) {
    if (!hasWeight(tree, stack)) continue;
    stacks.push(stack);
    starts.push(leafOf(names, tree, stack));
  }
  /** @param {number} member */
  const hasTail = (member) => !tails || tails[stacks[member]] > 0;
  const { shape, ends, cutAt } = mergeUpward(tree, mergedAs, 0, starts, hasTail);
  const nodeOf = new Int32Array(tree.name.length).fill(-1);
  for (let index = 0; index < stacks.length; index++) nodeOf[stacks[index]] = ends[index];
  return { tree: { ...shape, nodeOf }, cutAt };
}

/**
 * Parts each stack at the last of `calls` that it has.
 * @param {Shape} tree the profile's own
 * @param {Int32Array} names what each name is merged as
 * @param {number} rootName
 * @param {number[]} calls
 * @returns {View<Shape>}
 */
export function aroundCalls(tree, names, rootName, calls) {
  const starts = calls.map((call) => tree.parent[call]);
  const { shape, ends, cutAt } = mergeUpward(tree, names, rootName, starts, () => true);
  const nodeOf = new Int32Array(tree.name.length).fill(-1);
  calls.forEach((call, index) => (nodeOf[call] = ends[index]));
  for (let stack = 1; stack < nodeOf.length; stack++) {
    if (nodeOf[stack] < 0) nodeOf[stack] = nodeOf[tree.parent[stack]];
  }
  const callees = mergeDownward(tree, names, rootName, calls);
  return { tree: callees, callers: { ...shape, nodeOf }, cutAt };
}

/**
 * A stack counts once, at its innermost call of the function. So the function has all of its own
 * time, and its outer calls are among its callers.
 * @param {Profile} profile
 * @param {number} id
 */
export function aroundFunction(profile, id) {
  const { tree, functions } = profile;
  return aroundCalls(tree, functions, id, nodesNamed(tree, namesOf(profile, id), !tree.reversed));
}
