/* The colour of a frame. Names bring their own; changes are on the scale of palette.c. */
import { cssColour } from "./profile.js";
import { change } from "./names.js";

export const MATCH_COLOUR = "#e58af5";
const UNCHANGED = 0xe4e1dc;
const GROWN = 0xf4604e;
const SHRUNK = 0x4f97ee;
const SHADES = 48;

/**
 * @param {import("./profile.js").Profile} profile
 * @param {import("./profile.js").Tree} tree
 * @param {number} node
 */
export function colourOf(profile, tree, node) {
  if (!tree.old.length) return profile.names[tree.name[node]].colour;
  const steps = change(profile, tree, node);
  const strength =
    Math.ceil(Math.sqrt(Math.abs(steps) / (tree.largestChange || 1)) * SHADES) / SHADES;
  let colour = 0;
  for (const shift of [0, 8, 16]) {
    const from = (UNCHANGED >> shift) & 0xff;
    const to = ((steps > 0 ? GROWN : SHRUNK) >> shift) & 0xff;
    colour |= Math.round(from + (to - from) * strength) << shift;
  }
  return cssColour(colour);
}
