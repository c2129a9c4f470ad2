/* A stack may go on past its leaf, with -- and then the waker's frames: see profile/wakers.h. */
import { lastFrameOf } from "./tree.js";

/** @typedef {import("./tree.js").Shape} Shape */
/** @typedef {import("./profile.js").Name} Name */

/**
 * Whether a node is the -- that the frames of wakers stand on.
 * @param {Name[]} names
 * @param {Shape} shape
 * @param {number} node
 */
export function isSeparator(names, { name, end }, node) {
  const hasChild = node + 1 < end[node];
  return names[name[node]].text === "--" && hasChild && names[name[node + 1]].mark === "w";
}

/**
 * The node of the frame that a stack's own time goes to. For a wait, that is where it waited.
 * @param {Name[]} names
 * @param {Shape} shape
 * @param {number} stack
 */
export function leafOf(names, shape, stack) {
  const last = lastFrameOf(shape, stack);
  let node = last;
  while (node > 0 && names[shape.name[node]].mark === "w") node = shape.parent[node];
  return node !== last && !shape.reversed && isSeparator(names, shape, node)
    ? shape.parent[node]
    : last;
}
