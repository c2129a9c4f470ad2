/* Reads the names and the tree that pflame wrote into the SVG. payload.h describes the encoding. */
import { Digits, contentsOf, numberOf } from "./digits.js";
import { makeShape, weigh } from "./tree.js";

/**
 * @typedef {object} Name
 * @property {string} text
 * @property {string} brief without template arguments
 * @property {number[]} scopes the lengths, in characters, of the scopes that `brief` starts with
 * @property {number} colour
 * @property {string} mark the letter of _[k] and the like, or "-"
 * @property {Element} [extra] from --nameattr
 */

/**
 * @typedef {object} Profile
 * @property {Name[]} names
 * @property {Int32Array} functions by name, the first name of the same function, which is its id
 * @property {import("./tree.js").Tree} tree
 * @property {Float64Array} ownSpans by node, in ns; empty unless it is a flame chart with lanes
 * @property {(key: string) => string} text a setting
 * @property {(key: string) => number} number a setting, or 0
 * @property {import("./rows.js").Rows} [rows]
 * @property {import("./timeline.js").Timeline} [timeline]
 * @property {import("./lines.js").Places} [places]
 */

/** @param {string} text */
function readNames(text) {
  /** @type {Name[]} */
  const names = [{ text: "all", brief: "all", scopes: [], colour: 0xd6d0c8, mark: "-" }];
  let previous = "";
  for (const line of text.split("\n").slice(0, -1)) {
    const digits = new Digits(line);
    const colour = digits.next();
    const mark = line[digits.at++];
    const shared = previous.slice(0, digits.next());
    const scopes = [];
    for (let length = digits.next(); length; length = digits.next()) scopes.push(length);
    const [rest, brief] = line.slice(digits.at).split("\t");
    previous = shared + rest;
    names.push({ text: previous, brief: brief ?? previous, scopes, colour, mark });
  }
  return names;
}

/**
 * A function is the same whether it was called, inlined or compiled by a JIT. The kernel's function
 * of that name is another, and so is one in a waker's stack.
 * @param {Name} name
 */
export function functionKey({ text, mark }) {
  return "kw".includes(mark) ? `${text}_[${mark}]` : text;
}

/** @param {Name[]} names */
function findFunctions(names) {
  /** @type {Map<string, number>} */
  const ids = new Map();
  return Int32Array.from(names, (name, id) => {
    const key = functionKey(name);
    if (id && !ids.has(key)) ids.set(key, id);
    return ids.get(key) ?? 0;
  });
}

/**
 * Flags the names of one function.
 * @param {Profile} profile
 * @param {number} id
 */
export function namesOf({ functions }, id) {
  return Uint8Array.from(functions, (each) => Number(id > 0 && each === id));
}

/**
 * @param {string} text
 * @param {number} count
 * @param {boolean} hasSecond a second amount: the old weight, or the span
 */
function readNodes(text, count, hasSecond) {
  const digits = new Digits(text);
  const name = new Int32Array(count);
  const parent = new Int32Array(count);
  const self = new Float64Array(count);
  const second = new Float64Array(hasSecond ? count : 0);
  for (let node = 0; node < count; node++) {
    name[node] = digits.next();
    const shape = digits.next();
    let above = node - 1;
    for (let levels = shape >> 2; levels > 0; levels--) above = parent[above];
    parent[node] = above;
    if (shape & 1) self[node] = digits.next();
    if (shape & 2) second[node] = digits.next();
  }
  return { name, parent, self, second };
}

/**
 * @param {Element} payload
 * @returns {Profile}
 */
export function readProfile(payload) {
  /** @param {string} key */
  const text = (key) => payload.getAttribute(key) ?? "";
  /** @param {string} key */
  const number = (key) => numberOf(payload, key);

  const names = readNames(contentsOf(payload, "names"));
  for (const extra of payload.getElementsByTagName("extra")) {
    names[numberOf(extra, "line")].extra = extra;
  }
  const hasLanes = payload.querySelector("timeline[lanes]") !== null;
  const hasSecond = hasLanes || number("differential") > 0;
  const nodes = readNodes(contentsOf(payload, "nodes"), number("nodes"), hasSecond);
  const none = new Float64Array(0);
  const [oldSelf, ownSpans] = hasLanes ? [none, nodes.second] : [nodes.second, none];
  const shape = makeShape(nodes.name, nodes.parent, number("reversed") > 0);
  const tree = weigh(shape, { self: nodes.self, oldSelf });
  return { names, functions: findFunctions(names), tree, ownSpans, text, number };
}
