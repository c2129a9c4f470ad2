/* Places the frames that are wide enough to see at the current zoom. */
import { parentOf, treeOf } from "./views.js";
import { isByWidth } from "./state.js";
import { hasMatchWithin } from "./search.js";

/**
 * @typedef {object} Box
 * @property {number} id
 * @property {number} row
 * @property {number} x
 * @property {number} width
 * @property {"frame" | "caller" | "mark"} kind a mark stands for matches too narrow to draw
 */

/**
 * @typedef {object} Layout
 * @property {Box[][]} rows from the deepest caller, if there are callers, to the deepest callee
 * @property {Map<number, Box>} boxes by id
 */

export const MARGIN = 10;
const NARROWEST = 0.3;

/**
 * @typedef {object} Scene
 * @property {import("./profile.js").Profile} profile
 * @property {import("./views.js").View} view
 * @property {import("./state.js").State} state
 * @property {import("./search.js").Matches} matches
 */

/**
 * @param {import("./profile.js").Tree} tree
 * @param {number} node
 * @param {boolean} byWidth
 */
function childrenOf(tree, node, byWidth) {
  const children = [];
  for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) children.push(child);
  if (!byWidth) return children;
  return children.filter((child) => tree.name[child]).sort((a, b) => tree.width[b] - tree.width[a]);
}

/**
 * Adds to `placed` all that is above a box; or below it, if `side` is -1.
 * @param {Scene} scene
 * @param {Box} base
 * @param {number} side
 * @param {Box[]} placed
 */
function placeBeyond({ profile, view, state, matches }, base, side, placed) {
  const tree = treeOf(view, side);
  const leastByShare = (base.width * profile.number("min-percent")) / 100;
  const least = Math.max(NARROWEST, profile.number("min-pixels"), leastByShare);
  const scale = base.width / tree.width[Math.abs(base.id)];
  for (const pending = [base]; pending.length;) {
    const box = /** @type {Box} */ (pending.pop());
    let x = box.x;
    let markedUpTo = -Infinity;
    for (const child of childrenOf(tree, Math.abs(box.id), isByWidth(state))) {
      const place = { id: side * child, row: box.row + side, x, width: tree.width[child] * scale };
      if (tree.name[child] && place.width >= least) {
        pending.push({ ...place, kind: "frame" });
        placed.push(pending[pending.length - 1]);
      } else if (x >= markedUpTo && matches.ids.length && hasMatchWithin(matches, tree, place.id)) {
        placed.push({ ...place, width: 1, kind: "mark" });
        markedUpTo = x + 1;
      }
      x += place.width;
    }
  }
}

/**
 * @param {Scene} scene
 * @param {number} pageWidth
 * @returns {Layout}
 */
export function layOut(scene, pageWidth) {
  const { view, state } = scene;
  const span = { x: MARGIN, width: Math.max(1, pageWidth - 2 * MARGIN) };
  /** @type {Box[]} */
  const placed = [{ id: state.zoom, row: 0, ...span, kind: "frame" }];
  for (let id = state.zoom, row = 0; id;) {
    id = parentOf(view, id);
    row -= Math.sign(state.zoom);
    placed.push({ id, row, ...span, kind: "caller" });
  }
  if (state.zoom >= 0) placeBeyond(scene, placed[0], 1, placed);
  if (state.zoom <= 0 && view.callers) placeBeyond(scene, placed[0], -1, placed);

  const lowest = placed.reduce((row, box) => Math.min(row, box.row), 0);
  /** @type {Layout} */
  const layout = { rows: [], boxes: new Map() };
  for (const box of placed) {
    box.row -= lowest;
    (layout.rows[box.row] ??= []).push(box);
    layout.boxes.set(box.id, box);
  }
  for (const row of layout.rows) row.sort((a, b) => a.x - b.x);
  return layout;
}
