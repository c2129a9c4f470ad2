/* Places the frames that are wide enough to see at the current zoom. */
import { isByWidth } from "./scene.js";
import { hasMatchWithin } from "./search.js";
import { childrenOf } from "./tree.js";
import { parentOf, treeOf } from "./views.js";

/** @typedef {import("./scene.js").Scene} Scene */

/**
 * A mark stands for matches that are too narrow to draw. A run stands for all the thin frames of a
 * flame chart in one pixel of a row, and has the id of the widest.
 * @typedef {object} Box
 * @property {number} id
 * @property {number} row
 * @property {number} x
 * @property {number} width
 * @property {"frame" | "caller" | "mark" | "run"} kind
 */

/**
 * @typedef {object} Layout
 * @property {Box[][]} rows from the deepest caller, if there are callers, to the deepest callee
 * @property {Map<number, Box>} boxes by id
 * @property {{row: number, label: string, covered: number}[]} lanes the row that each stands on,
 *   and how much of its width has frames
 * @property {number[]} [times] at the two margins, if there are lanes
 */

export const MARGIN = 10;
const NARROWEST = 0.3;
const NARROWEST_RUN = 0.1;

/** Places subtrees of one side of a view, at one scale and within the margins. */
export class Placer {
  /**
   * @param {Scene} scene
   * @param {{side: number, widths: Float64Array, scale: number, span: number}} measures
   */
  constructor(scene, { side, widths, scale, span }) {
    const { profile, view } = scene;
    this.scene = scene;
    this.tree = treeOf(view, side);
    this.side = side;
    this.widths = widths;
    this.scale = scale;
    this.right = MARGIN + span;
    const asked = profile.number("min-pixels") + (span * profile.number("min-percent")) / 100;
    this.least = Math.max(NARROWEST, asked);
    this.byWidth = isByWidth(scene);
    this.drawsRuns = !asked && profile.number("ordered") > 0 && !this.tree.nodeOf;
    /** @type {Box[]} */
    this.boxes = [];
    /**
     * By row and pixel.
     * @type {Box[][]}
     */
    this.runs = [];
  }

  /**
   * Without this, a stretch of thin frames would be blank, like their caller's own time.
   * @param {number} first
   * @param {number} firstRow
   * @param {number} x
   */
  addToRuns(first, firstRow, x) {
    const { tree, widths } = this;
    const pixel = Math.floor(x);
    const ends = [];
    for (let node = first; node < tree.end[first]; node++) {
      while (ends.length && ends[ends.length - 1] <= node) ends.pop();
      const row = firstRow + ends.length;
      ends.push(tree.end[node]);
      if (!tree.name[node] || !tree.width[node]) continue;
      const run = ((this.runs[row] ??= [])[pixel] ??= { id: node, row, x, width: 0, kind: "run" });
      run.width += widths[node] * this.scale;
      if (widths[node] > widths[run.id]) run.id = node;
    }
  }

  /**
   * Places nodes side by side from `left` on, and all that is beyond them.
   * @param {number[]} siblings
   * @param {number} firstRow
   * @param {number} left
   */
  place(siblings, firstRow, left) {
    const { tree, widths, side } = this;
    const { matches } = this.scene;
    for (
      let pending = [{ nodes: siblings, row: firstRow, x: left }], next;
      (next = pending.pop());
    ) {
      let { nodes, x } = next;
      const { row } = next;
      if (this.byWidth) {
        nodes = nodes.filter((node) => tree.name[node]).sort((a, b) => widths[b] - widths[a]);
      }
      let markedUpTo = -Infinity;
      for (const node of nodes) {
        const [start, fullWidth] = [x, widths[node] * this.scale];
        x += fullWidth;
        if (!tree.name[node] || !tree.width[node] || x < MARGIN || start > this.right) continue;
        const from = Math.max(MARGIN, start);
        const width = Math.min(this.right, x) - from;
        const id = side * node;
        if (width >= this.least) {
          this.boxes.push({ id, row, x: from, width, kind: "frame" });
          pending.push({ nodes: childrenOf(tree, node), row: row + side, x: start });
          continue;
        }
        if (this.drawsRuns && fullWidth < this.least) this.addToRuns(node, row, from);
        if (from >= markedUpTo && matches.ids.length && hasMatchWithin(matches, tree, id)) {
          this.boxes.push({ id, row, x: from, width: 1, kind: "mark" });
          markedUpTo = from + 1;
        }
      }
    }
  }

  finish() {
    return this.boxes.concat(this.runs.flat().filter(({ width }) => width >= NARROWEST_RUN));
  }
}

/**
 * @param {Box[]} placed
 * @returns {Layout}
 */
export function indexBoxes(placed) {
  const lowest = placed.reduce((row, box) => Math.min(row, box.row), 0);
  /** @type {Layout} */
  const layout = { rows: [], boxes: new Map(), lanes: [] };
  for (const box of placed) {
    box.row -= lowest;
    (layout.rows[box.row] ??= []).push(box);
    layout.boxes.set(box.id, box);
  }
  layout.rows.forEach((row) => row.sort((a, b) => a.x - b.x));
  return layout;
}

/**
 * @param {Scene} scene
 * @param {number} span between the margins
 */
export function layOut(scene, span) {
  const { view, zoom } = scene;
  /** @type {Box[]} */
  let placed = [{ id: zoom, row: 0, x: MARGIN, width: span, kind: "frame" }];
  for (let id = zoom, row = 0; id;) {
    id = parentOf(view, id);
    row -= Math.sign(zoom);
    placed.push({ id, row, x: MARGIN, width: span, kind: "caller" });
  }
  for (const side of view.callers ? [1, -1] : [1]) {
    const [tree, base] = [treeOf(view, side), Math.abs(zoom)];
    if (side * zoom < 0 || !tree.width[base]) continue;
    const scale = span / tree.width[base];
    const placer = new Placer(scene, { side, widths: tree.width, scale, span });
    placer.place(childrenOf(tree, base), side, MARGIN);
    placed = placed.concat(placer.finish());
  }
  return indexBoxes(placed);
}
