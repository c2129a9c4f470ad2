/* Sums by function, over the stacks that the zoomed frame stands for. */
import { keepFlagged, sumUpward } from "./tree.js";
import { stacksOf, treeOf } from "./views.js";
import { leafOf } from "./wakers.js";

/** @typedef {import("./scene.js").Scene} Scene */

/**
 * Whether the graph shows only some of the stacks, as it is zoomed or is around one function.
 * @param {Scene} scene
 */
export function isZoomed({ zoom, view }) {
  return zoom !== 0 || view.callers !== undefined;
}

/** @param {Scene} scene */
export function zoomedTotal({ zoom, view }) {
  return treeOf(view, zoom).total[Math.abs(zoom)];
}

/**
 * @param {Scene} scene
 * @returns {import("./tree.js").Weights}
 */
export function zoomedStacks(scene) {
  const { profile, stacks, view, zoom } = scene;
  return isZoomed(scene) ? keepFlagged(stacks, stacksOf(profile, view, zoom), 1) : stacks;
}

/**
 * By function. A stack counts once in a total, however often the function is in it.
 * @param {import("./profile.js").Profile} profile
 * @param {Float64Array} weights by stack
 */
function sumByFunction({ tree, names, functions }, weights) {
  const { name, parent, end } = tree;
  const [self, total] = [new Float64Array(functions.length), new Float64Array(functions.length)];
  const totals = sumUpward(tree, weights);
  const countedUpTo = new Int32Array(functions.length);
  for (let node = 1; node < weights.length; node++) {
    const id = functions[name[node]];
    if (tree.reversed) self[id] += parent[node] ? 0 : totals[node];
    else if (weights[node]) self[functions[name[leafOf(names, tree, node)]]] += weights[node];
    if (node < countedUpTo[id]) continue;
    total[id] += totals[node];
    countedUpTo[id] = end[node];
  }
  return { self, total };
}

/** @type {WeakMap<Scene, Record<"now" | "old", ReturnType<sumByFunction>>>} */
const sumsByScene = new WeakMap();

/** @param {Scene} scene */
export function functionSums(scene) {
  let sums = sumsByScene.get(scene);
  if (!sums) {
    const { self, oldSelf } = zoomedStacks(scene);
    sums = { now: sumByFunction(scene.profile, self), old: sumByFunction(scene.profile, oldSelf) };
    sumsByScene.set(scene, sums);
  }
  return sums;
}
