/* Reads the tree that pflame wrote into the SVG. payload.h describes the encoding. */

/**
 * @typedef {object} Name
 * @property {string} text
 * @property {string} brief without template arguments
 * @property {number[]} scopes the lengths, in characters, of the scopes that `brief` starts with
 * @property {string} colour
 * @property {Element} [extra] from --nameattr
 */

/**
 * A tree in flat arrays, each node before its children. Weights are in steps.
 * @typedef {object} Tree
 * @property {Int32Array} name 0 for the root, and for a gap in a flame chart
 * @property {Int32Array} parent
 * @property {Int32Array} end the first node after its subtree
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {Float64Array} oldSelf empty unless the graph is differential
 * @property {Float64Array} old
 * @property {Float64Array} width its total, and what has vanished below it
 * @property {number} largestChange
 * @property {boolean} reversed children are callers
 */

/**
 * @typedef {object} Profile
 * @property {Name[]} names
 * @property {Tree} tree
 * @property {(key: string) => string} text a setting
 * @property {(key: string) => number} number a setting, or 0
 */

const FIRST_DIGIT = 63;
const MORE = 32;

class Digits {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= MORE) {
      const digit = this.text.charCodeAt(this.at++) - FIRST_DIGIT;
      if (!(digit >= MORE)) return value + digit * scale;
      value += (digit - MORE) * scale;
    }
  }
}

/** @param {number} colour */
export function cssColour(colour) {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

/** @param {string} text */
function readNames(text) {
  /** @type {Name[]} */
  const names = [{ text: "all", brief: "all", scopes: [], colour: "#d6d0c8" }];
  let previous = "";
  for (const line of text.split("\n").slice(0, -1)) {
    const digits = new Digits(line);
    const colour = cssColour(digits.next());
    digits.at++;
    const shared = previous.slice(0, digits.next());
    const scopes = [];
    for (let length = digits.next(); length; length = digits.next()) scopes.push(length);
    const [rest, brief] = line.slice(digits.at).split("\t");
    previous = shared + rest;
    names.push({ text: previous, brief: brief ?? previous, scopes, colour });
  }
  return names;
}

/**
 * Works out the rest of a tree from each node's name, parent and own weights.
 * @param {Pick<Tree, "name" | "parent" | "self" | "oldSelf" | "reversed">} nodes
 * @returns {Tree}
 */
export function completeTree({ name, parent, self, oldSelf, reversed }) {
  const end = new Int32Array(name.length);
  const total = self.slice();
  for (let node = name.length - 1; node > 0; node--) {
    end[node] ||= node + 1;
    end[parent[node]] ||= end[node];
    total[parent[node]] += total[node];
  }
  end[0] = name.length;
  const tree = { name, parent, end, self, total, oldSelf, reversed };
  if (oldSelf.length) return { ...tree, ...compare(tree) };
  return { ...tree, old: oldSelf, width: total, largestChange: 0 };
}

/** @param {Pick<Tree, "parent" | "self" | "total" | "oldSelf">} tree */
function compare({ parent, self, total, oldSelf }) {
  const old = oldSelf.slice();
  for (let node = old.length - 1; node > 0; node--) old[parent[node]] += old[node];
  const vanishedScale = total[0] > 0 ? Math.min(1, total[0] / old[0]) : 1;
  const width = new Float64Array(old.length);
  let largestChange = 0;
  for (let node = old.length - 1; node >= 0; node--) {
    width[node] += total[node] ? self[node] : oldSelf[node] * vanishedScale;
    if (node) width[parent[node]] += width[node];
    largestChange = Math.max(largestChange, Math.abs(total[node] - old[node]));
  }
  return { old, width, largestChange };
}

/**
 * @param {string} text
 * @param {number} count
 * @param {boolean} differential
 */
function readNodes(text, count, differential) {
  const digits = new Digits(text);
  const name = new Int32Array(count);
  const parent = new Int32Array(count);
  const self = new Float64Array(count);
  const oldSelf = new Float64Array(differential ? count : 0);
  for (let node = 0; node < count; node++) {
    name[node] = digits.next();
    const shape = digits.next();
    let above = node - 1;
    for (let levels = shape >> 2; levels > 0; levels--) above = parent[above];
    parent[node] = above;
    if (shape & 1) self[node] = digits.next();
    if (shape & 2) oldSelf[node] = digits.next();
  }
  return { name, parent, self, oldSelf };
}

/**
 * @param {Element} element
 * @returns {Profile}
 */
export function readProfile(element) {
  /** @param {string} key */
  const text = (key) => element.getAttribute(key) ?? "";
  /** @param {string} key */
  const number = (key) => Number(text(key));
  /** @param {string} tag */
  const contents = (tag) =>
    Array.from(element.getElementsByTagName(tag), (part) => part.textContent).join("");

  const names = readNames(contents("names"));
  for (const extra of element.getElementsByTagName("extra")) {
    names[Number(extra.getAttribute("line"))].extra = extra;
  }
  const nodes = readNodes(contents("nodes"), number("nodes"), number("differential") > 0);
  const tree = completeTree({ ...nodes, reversed: number("reversed") > 0 });
  return { names, tree, text, number };
}
