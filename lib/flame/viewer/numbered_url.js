/*
 * Reads the first form of URL, which gives frames by number: zoom=5, up=1, focus=3, hide=4.9 and
 * hide-here=2. The numbers count the nodes of views in which names with different marks are apart
 * and a stack is parted at its outermost call of a function, so those views are made here.
 */
import { keepFlagged, nodesNamed, weigh } from "./tree.js";
import { aroundCalls, bottomUp, nameOf, treeOf } from "./views.js";

/**
 * Returns nothing if the URL has none of these.
 * @param {import("./address.js").Addresses} addresses
 * @param {URLSearchParams} values
 * @returns {{at: string, hidden: string[]} | undefined}
 */
export function readNumberedUrl(addresses, values) {
  if (!["zoom", "up", "focus", "hide"].some((key) => values.has(key))) return undefined;
  const { names, tree } = addresses.profile;
  /** @param {string} key */
  const numbers = (key) => (values.get(key) ?? "").split(".").map(Number);
  /** @type {(key: string, view: import("./address.js").ViewShape) => number[]} */
  const frames = (key, view) =>
    numbers(key).filter((id) => id && (id > 0 || view.callers) && nameOf(view, id));

  const isHidden = new Uint8Array(tree.name.length);
  const hidden = frames("hide", addresses.whole);
  for (const node of hidden) isHidden.fill(1, node, tree.end[node]);

  const asTheyAre = Int32Array.from(names.keys());
  const [focus] = numbers("focus");
  /** @type {import("./address.js").ViewShape} */
  let view = addresses.whole;
  if (focus && names[focus]) {
    const isIt = Uint8Array.from(names, ({ text }, id) => Number(id && text === names[focus].text));
    view = aroundCalls(tree, asTheyAre, focus, nodesNamed(tree, isIt, false));
  } else if (values.has("up")) {
    view = bottomUp({ names, tree: weigh(tree, keepFlagged(tree, isHidden, 0)) }, asTheyAre);
  }

  /** @param {number} id */
  const addressOf = (id) => {
    const address = addresses.addressOf(view, id);
    return treeOf(view, id).nodeOf ? address.replace(/;;\d+/g, "") : address;
  };
  return {
    at: addressOf(frames("zoom", view)[0] ?? 0),
    hidden: [
      ...hidden.map((node) => addresses.addressOf(addresses.whole, node)),
      ...frames("hide-here", view).map(addressOf),
    ],
  };
}
