/*
 * Frames by name, so that a URL means the same in a graph that was made again.
 *
 * An address is words joined by semicolons: the view, then the functions from its root on.
 *
 *     all;app;main;bake    bottom-up;mix;knead    callees;knead;mix    callers;knead;bake
 *
 * Where a function is several frames side by side, as in a flame chart, "bake;;3" is the third.
 */
import { functionKey } from "./profile.js";
import { childrenOf, hasWeight } from "./tree.js";
import { aroundFunction, bottomUp, nameOf, parentOf, sidesOf, treeOf } from "./views.js";
import { leafOf } from "./wakers.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./views.js").View<import("./tree.js").Shape>} ViewShape */

export const WHOLE_VIEW = "all";
export const BOTTOM_UP_VIEW = "bottom-up";
/** Not the name of a destructor, which follows a colon. */
export const HASH_OF_WORD = /(?<!:)~[0-9a-z]{5,7}\b/g;
const LONGEST_WORD = 48;
const KEPT_OF_LONG_WORD = 32;
const MOST_KEPT_VIEWS = 3;

/**
 * FNV-1a.
 * @param {string} text
 */
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return (hash >>> 0).toString(36);
}

export class Addresses {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {Map<number, string>} */
    this.words = new Map();
    /**
     * The latest, by function; or by 0 for bottom-up.
     * @type {Map<number, ViewShape>}
     */
    this.views = new Map();
    this.whole = { tree: profile.tree, cutAt: 0 };
    /** Flags the stacks that have their tails in the bottom-up view. */
    this.tails = new Uint8Array(profile.tree.name.length);
  }

  /**
   * The word for a name's function. A long one is its end and a hash.
   * @param {number} id
   */
  wordOf(id) {
    const name = this.profile.names[this.profile.functions[id]];
    const key = functionKey(name);
    if (key && key.length <= LONGEST_WORD) return key;
    let word = this.words.get(id);
    if (!word) {
      word = `${[...name.brief].slice(-KEPT_OF_LONG_WORD).join("")}~${hashOf(key)}`;
      this.words.set(id, word);
    }
    return word;
  }

  /**
   * 0 if there is none.
   * @param {string} word
   */
  functionOf(word) {
    const { functions } = this.profile;
    return (word && functions.find((id) => id > 0 && this.wordOf(id) === word)) || 0;
  }

  /**
   * The bottom-up view has only the tails that have been asked for.
   * @param {(stack: number) => unknown} isWanted
   */
  addTails(isWanted) {
    const { tree } = this.profile;
    for (let stack = 0; stack < tree.name.length; stack++) {
      if (!hasWeight(tree, stack) || this.tails[stack] || !isWanted(stack)) continue;
      this.tails[stack] = 1;
      this.views.delete(0);
    }
  }

  /**
   * Adds the tails that an address in the bottom-up view may lead into.
   * @param {string} word its first function
   */
  addTailsOf(word) {
    const { tree, names, functions } = this.profile;
    const id = this.functionOf(word);
    if (id) this.addTails((stack) => functions[tree.name[leafOf(names, tree, stack)]] === id);
  }

  /** @param {number} id a function, or 0 for bottom-up */
  mergedView(id) {
    const { profile, views } = this;
    const view =
      views.get(id) ??
      (id ? aroundFunction(profile, id) : bottomUp(profile, profile.functions, this.tails));
    views.delete(id);
    views.set(id, view);
    if (views.size > MOST_KEPT_VIEWS) views.delete([...views.keys()][0]);
    return view;
  }

  /**
   * @param {ViewShape} view
   * @param {number} id
   */
  addressOf(view, id) {
    const { functions } = this.profile;
    const tree = treeOf(view, id);
    const words = [];
    for (let at = id; at; at = parentOf(view, at)) {
      const own = functions[nameOf(view, at)];
      const count = childrenOf(tree, Math.abs(parentOf(view, at))).filter(
        (node) => node <= Math.abs(at) && functions[tree.name[node]] === own,
      ).length;
      words.push(this.wordOf(own) + (count > 1 ? `;;${count}` : ""));
    }
    if (view.callers) words.push(this.wordOf(tree.name[0]), sidesOf(view)[Number(id < 0)]);
    else words.push(tree.nodeOf ? BOTTOM_UP_VIEW : WHOLE_VIEW);
    return words.reverse().join(";");
  }

  /**
   * If the frame does not exist, `isFound` is false, and the rest is the root of the view.
   * `word` is the address's last function.
   * @param {string} address
   * @returns {{view: ViewShape, id: number, isFound: boolean, word: string}}
   */
  find(address) {
    const [kind, ...steps] = address.split(/(?<!;);(?!;)/).map((step) => step.split(";;"));
    const word = steps.at(-1)?.[0] ?? "";
    const isAround = sidesOf(this.whole).includes(kind[0]);
    const focus = isAround ? this.functionOf(steps.shift()?.[0] ?? "") : 0;
    if (!focus && ![WHOLE_VIEW, BOTTOM_UP_VIEW].includes(kind[0])) {
      return { view: this.whole, id: 0, isFound: false, word };
    }
    if (kind[0] === BOTTOM_UP_VIEW) this.addTailsOf(steps[0]?.[0] ?? "");
    const view = kind[0] === WHOLE_VIEW ? this.whole : this.mergedView(focus);
    const side = kind[0] === sidesOf(view)[1] ? -1 : 1;
    const tree = treeOf(view, side);
    let node = 0;
    for (const [wanted, count = 1] of steps) {
      node = childrenOf(tree, node).filter(
        (child) => tree.name[child] && this.wordOf(tree.name[child]) === wanted,
      )[Number(count) - 1];
      if (!node) return { view, id: 0, isFound: false, word };
    }
    return { view, id: side * node + 0, isFound: true, word };
  }
}
