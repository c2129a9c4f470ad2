/*
 * Trees in flat arrays, each node before its children.
 *
 * A *stack* is a node of the profile's own tree, with its own weight. All that is shown is a sum of
 * stacks: a range of time or a hidden frame changes their weights, but never a tree's shape.
 */

/**
 * @typedef {object} Shape
 * @property {Int32Array} name 0 for the root, and for a gap in a flame chart
 * @property {Int32Array} parent
 * @property {Int32Array} end the first node after its subtree
 * @property {boolean} reversed children are callers
 * @property {Int32Array} [nodeOf] by stack, where it ends, or -1; absent in the profile's own tree
 */

/**
 * In steps, by node.
 * @typedef {object} Weights
 * @property {Float64Array} self
 * @property {Float64Array} oldSelf empty unless the graph is differential
 */

/**
 * @typedef {object} Sums
 * @property {Float64Array} total
 * @property {Float64Array} old
 * @property {Float64Array} width its total, and what has vanished below it
 * @property {number} largestChange
 */

/** @typedef {Shape & Weights & Sums} Tree */

/**
 * @param {Int32Array} name
 * @param {Int32Array} parent
 * @param {boolean} reversed
 * @returns {Shape}
 */
export function makeShape(name, parent, reversed) {
  const end = new Int32Array(name.length);
  for (let node = name.length - 1; node > 0; node--) {
    end[node] ||= node + 1;
    end[parent[node]] ||= end[node];
  }
  end[0] = name.length;
  return { name, parent, end, reversed };
}

/**
 * Each node's own amount with those of all its descendants.
 * @param {Shape} shape
 * @param {Float64Array} own
 */
export function sumUpward({ parent }, own) {
  const sums = own.slice();
  for (let node = sums.length - 1; node > 0; node--) sums[parent[node]] += sums[node];
  return sums;
}

/**
 * @param {Shape} shape
 * @param {Float64Array} byStack
 */
function gather({ name, nodeOf }, byStack) {
  if (!nodeOf || !byStack.length) return byStack;
  const byNode = new Float64Array(name.length);
  for (let stack = 0; stack < byStack.length; stack++) {
    if (nodeOf[stack] >= 0) byNode[nodeOf[stack]] += byStack[stack];
  }
  return byNode;
}

/** @param {Shape & Weights & Pick<Sums, "total" | "old">} tree */
function compare({ parent, self, total, oldSelf, old }) {
  const vanishedScale = total[0] > 0 ? Math.min(1, total[0] / old[0]) : 1;
  const width = new Float64Array(old.length);
  let largestChange = 0;
  for (let node = old.length - 1; node >= 0; node--) {
    width[node] += total[node] ? self[node] : oldSelf[node] * vanishedScale;
    if (node) width[parent[node]] += width[node];
    largestChange = Math.max(largestChange, Math.abs(total[node] - old[node]));
  }
  return { width, largestChange };
}

/**
 * @param {Shape} shape
 * @param {Weights} stacks
 * @returns {Tree}
 */
export function weigh(shape, stacks) {
  const [self, oldSelf] = [gather(shape, stacks.self), gather(shape, stacks.oldSelf)];
  const [total, old] = [sumUpward(shape, self), sumUpward(shape, oldSelf)];
  const tree = { ...shape, self, oldSelf, total, old, width: total, largestChange: 0 };
  return old.length ? { ...tree, ...compare(tree) } : tree;
}

/**
 * The weights of only the stacks that have this flag.
 * @param {Weights} stacks
 * @param {Uint8Array} flags
 * @param {number} flag
 * @returns {Weights}
 */
export function keepFlagged(stacks, flags, flag) {
  const [self, oldSelf] = [stacks.self.slice(), stacks.oldSelf.slice()];
  for (const weights of [self, oldSelf]) {
    for (let stack = 0; stack < weights.length; stack++) {
      if (flags[stack] !== flag) weights[stack] = 0;
    }
  }
  return { self, oldSelf };
}

/**
 * @param {Shape} tree
 * @param {Uint8Array} names
 * @param {boolean} nested also those within others
 */
export function nodesNamed(tree, names, nested) {
  const nodes = [];
  for (let node = 1; node < tree.name.length;) {
    if (names[tree.name[node]]) nodes.push(node);
    node = names[tree.name[node]] && !nested ? tree.end[node] : node + 1;
  }
  return nodes;
}

/**
 * Flags each stack that has a frame with a flagged name.
 * @param {Shape} shape
 * @param {Uint8Array} names
 */
export function stacksWith(shape, names) {
  const flags = new Uint8Array(shape.name.length);
  for (const node of nodesNamed(shape, names, false)) flags.fill(1, node, shape.end[node]);
  return flags;
}

/**
 * @param {Weights} stacks
 * @param {number} stack
 */
export function hasWeight({ self, oldSelf }, stack) {
  return self[stack] > 0 || (oldSelf.length > 0 && oldSelf[stack] > 0);
}

/**
 * The node of a stack's last frame. A gap in a flame chart is its parent's own time.
 * @param {Shape} shape
 * @param {number} stack
 */
export function lastFrameOf({ name, parent }, stack) {
  return name[stack] ? stack : parent[stack];
}

/**
 * @param {Shape} shape
 * @param {number} node
 */
export function childrenOf({ end }, node) {
  const children = [];
  for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
  return children;
}
