/*
 * The colour of a frame: its name's own, that of its change on the scale of palette.c, or that of
 * its kind of code or its package. All are light enough for a dark label.
 */
import { change } from "./names.js";

/** @typedef {import("./profile.js").Name} Name */
/** @typedef {import("./profile.js").Profile} Profile */

/**
 * @typedef {object} Grouping
 * @property {number[]} colours by name
 * @property {{label: string, colour: number}[]} legend
 */

export const MATCH_COLOUR = 0xe58af5;
const UNCHANGED = 0xe4e1dc;
const GROWN = 0xf4604e;
const SHRUNK = 0x4f97ee;
const SHADES = 48;
const GREY = 0xc9c4bd;
const FADING = 0.55;
const NATIVE = 0xf9a24f;
/** @type {Record<string, [string, number]>} */
const KINDS_BY_MARK = {
  k: ["kernel", 0x8bb7f4],
  j: ["JIT or interpreted", 0x84d18a],
  i: ["inlined", 0x76d4d2],
  w: ["waker", 0xc8a0ee],
};
const PACKAGE_COLOURS = [
  0xf9a24f, 0x8bb7f4, 0x84d18a, 0xf48a80, 0xeed35f, 0x76d4d2, 0xb9a8f0, 0xc2d66b, 0xd9b08c,
];

/** The first of these that a name matches gives its package. */
const PACKAGES = [
  /* [libc.so.6+0x2724a] */
  /^\[(?!unknown|truncated)(\S+?)(?:\+0x\w+| <\w+>)?\]$/,
  /* org.shop.Oven.knead */
  /^(?:\S+ )?((?:[a-z_]\w*\.)+)[A-Z][\w$]*\.[\w$<>]+(?:\(.*\)| \(\S+\.\w+\))?$/,
  /* org/shop/Oven:::knead */
  /^L?((?:[a-z_]\w*\/)+)[A-Z][\w$]*[;:]/,
  /* Oven.knead (shop/oven.py) */
  / \((?:.*node_modules\/)?((?:@[^/]+\/)?[^/():]+)[^()]*\)$/,
  /* void shop::Oven::knead */
  /^(?:[^<(]* )?<?(?:&|mut |dyn )*(\w+)::/,
  /* net/http.Serve */
  /^((?:[\w.~-]+\/)*[\w%-]+)\.(?!(?:cold|part|isra|constprop|localalias)\b)[(A-Za-z_]/,
];

/** @param {number} colour */
export function cssColour(colour) {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} fraction
 */
function mix(from, to, fraction) {
  let colour = 0;
  for (const shift of [0, 8, 16]) {
    const [a, b] = [(from >> shift) & 0xff, (to >> shift) & 0xff];
    colour |= Math.round(a + (b - a) * fraction) << shift;
  }
  return colour;
}

/**
 * Toward grey, not toward the page, which may be too dark to read the label on.
 * @param {number} colour
 */
export function faded(colour) {
  return mix(colour, GREY, FADING);
}

/**
 * @param {Profile} profile
 * @returns {Grouping}
 */
function groupByKind({ names }) {
  const hasKernel = names.some(({ mark }) => mark === "k");
  const native = hasKernel ? "native" : "native or kernel (pcollapse --all tells them apart)";
  /** @type {(name: Name) => [string, number]} */
  const kindOf = ({ text, mark }) =>
    KINDS_BY_MARK[mark] ?? (/^\[.*\]$/.test(text) ? ["no name", GREY] : [native, NATIVE]);
  const kinds = names.slice(1).map(kindOf);
  const legend = [...new Map(kinds)].map(([label, colour]) => ({ label, colour }));
  return { colours: [names[0].colour, ...kinds.map(([, colour]) => colour)], legend };
}

/** @param {Name} name */
function packageOf({ text, brief, mark }) {
  if (mark === "k") return "kernel";
  for (const pattern of PACKAGES) {
    const found = pattern.exec(text.endsWith(")") ? text : brief);
    if (found) return found[1].replace(/[./]$/, "");
  }
  return "";
}

/**
 * The packages that are in the most stacks get a colour each.
 * @param {Profile} profile
 * @returns {Grouping}
 */
function groupByPackage({ names, tree }) {
  /** @type {Map<string, {weight: number, countedUpTo: number, colour: number}>} */
  const packages = new Map();
  const byName = names.map(packageOf).map((label) => {
    const group = packages.get(label) ?? { weight: 0, countedUpTo: 0, colour: GREY };
    packages.set(label, group);
    return group;
  });
  tree.name.forEach((name, node) => {
    if (node < byName[name].countedUpTo) return;
    byName[name].weight += tree.width[node];
    byName[name].countedUpTo = tree.end[node];
  });
  packages.delete("");
  const heaviest = [...packages].sort((a, b) => b[1].weight - a[1].weight);
  const legend = heaviest.slice(0, PACKAGE_COLOURS.length).map(([label, group], index) => {
    group.colour = PACKAGE_COLOURS[index];
    return { label, colour: group.colour };
  });
  legend.push({ label: "others, or none", colour: GREY });
  return { colours: byName.map(({ colour }) => colour), legend };
}

export const GROUPINGS = new Map([
  ["kind", groupByKind],
  ["package", groupByPackage],
]);

/**
 * @param {Profile} profile
 * @param {Grouping | undefined} grouping
 * @param {import("./tree.js").Tree} tree
 * @param {number} node
 */
export function colourOf(profile, grouping, tree, node) {
  if (grouping) return grouping.colours[tree.name[node]];
  if (!tree.old.length) return profile.names[tree.name[node]].colour;
  const steps = change(profile, tree.total[node], tree.old[node]);
  const strength = Math.ceil(Math.sqrt(Math.abs(steps) / (tree.largestChange || 1)) * SHADES);
  return mix(UNCHANGED, steps > 0 ? GROWN : SHRUNK, strength / SHADES);
}
