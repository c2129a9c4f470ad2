/*
 * Lays out a flame chart against time, with a lane for each thread. The root's children are those
 * of one lane after another, and the spans of each lane add up to the length of the run.
 */
import { MARGIN, Placer, indexBoxes } from "./layout.js";
import { threadsInOrder } from "./timeline.js";
import { childrenOf, sumUpward } from "./tree.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @typedef {import("./layout.js").Box} Box */

/** Above these, a lane leaves out its thin towers, which would push the others out of sight. */
const ROWS_IN_ANY_LANE = 12;
const SPARSE_SHARE = 0.05;
const SPARSE_PIXELS = 8;

/** @param {Box[]} boxes */
function coverByRow(boxes) {
  const covered = [0];
  for (const { row, width } of boxes) covered[row] = (covered[row] ?? 0) + width;
  return covered;
}

export class Lanes {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./timeline.js").Timeline} timeline
   */
  constructor({ tree, ownSpans }, timeline) {
    this.timeline = timeline;
    this.spans = sumUpward(tree, ownSpans);
    /** By node, the time at which it starts. */
    this.starts = new Float64Array(tree.name.length);
    /** @type {number[][]} */
    this.roots = [[]];
    let time = 0;
    for (const node of childrenOf(tree, 0)) {
      if (time >= timeline.duration && this.spans[node]) {
        this.roots.push([]);
        time -= timeline.duration;
      }
      this.roots[this.roots.length - 1].push(node);
      this.starts[node] = time;
      time += this.spans[node];
    }
    const next = this.starts.slice();
    for (let node = 1; node < tree.name.length; node++) {
      if (!tree.parent[node]) continue;
      next[node] = this.starts[node] = next[tree.parent[node]];
      next[tree.parent[node]] += this.spans[node];
    }
  }

  /**
   * The times at the two margins: those of the zoomed frame, within the selected range.
   * @param {Scene} scene
   */
  timesOf({ zoom, selection }) {
    const { slice, duration } = this.timeline;
    const range = selection ? [selection.from * slice, selection.to * slice] : [0, duration];
    if (!zoom || !this.spans[zoom]) return range;
    const frame = [this.starts[zoom], this.starts[zoom] + this.spans[zoom]];
    const both = [Math.max(range[0], frame[0]), Math.min(range[1], frame[1])];
    return both[0] < both[1] ? both : frame;
  }

  /**
   * @param {Scene} scene
   * @param {number} span between the margins
   * @returns {import("./layout.js").Layout}
   */
  layOut(scene, span) {
    const { byThread, threads } = this.timeline;
    const times = this.timesOf(scene);
    const scale = span / (times[1] - times[0]);
    const order = byThread ? threadsInOrder(threads) : [0];
    /* Rows count from the base, and the first lane is at the top. */
    if (!scene.profile.number("inverted")) order.reverse();

    let row = 0;
    /** @type {import("./layout.js").Layout["lanes"]} */
    const lanes = [];
    const placed = order.flatMap((lane) => {
      const placer = new Placer(scene, { side: 1, widths: this.spans, scale, span });
      placer.place(this.roots[lane] ?? [], 1, MARGIN - times[0] * scale);
      const boxes = placer.finish();
      if (!boxes.length) return [];
      const covered = coverByRow(boxes);
      const least = Math.max(SPARSE_PIXELS, SPARSE_SHARE * covered[1]);
      const rows = covered.findLastIndex((width, at) => at <= ROWS_IN_ANY_LANE || width >= least);
      const name = byThread ? threads[lane].label : "all threads";
      const more = covered.length - 1 - rows;
      const label = more ? `${name} (zoom in for ${more} more rows)` : name;
      const base = row;
      lanes.push({ row: base, label, covered: covered[1] });
      row += rows + 2;
      return boxes.filter((box) => box.row <= rows).map((box) => ({ ...box, row: base + box.row }));
    });
    const layout = indexBoxes(placed);
    layout.rows.length = row;
    return { ...layout, lanes, times };
  }
}
