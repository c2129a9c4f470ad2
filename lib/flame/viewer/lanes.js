/*
 * Lays out a flame chart against time, with a lane for each thread. The root's children are those
 * of one lane after another, and the spans of each lane add up to the length of the run.
 */
import { MARGIN, Placer, indexBoxes } from "./layout.js";
import { childrenOf, sumUpward } from "./tree.js";

/** @typedef {import("./scene.js").Scene} Scene */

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
    const only = scene.selection?.thread ?? -1;
    const shown = [...this.roots.keys()].filter((lane) => only < 0 || lane === only);
    /* Rows count from the base, and the first lane is at the top. */
    if (!scene.profile.number("inverted")) shown.reverse();

    let row = 0;
    /** @type {import("./layout.js").Layout["lanes"]} */
    const lanes = [];
    const placed = shown.flatMap((lane) => {
      lanes.push({ row, label: byThread ? threads[lane].label : "all threads" });
      const placer = new Placer(scene, { side: 1, widths: this.spans, scale, span });
      placer.place(this.roots[lane], row + 1, MARGIN - times[0] * scale);
      const boxes = placer.finish();
      row = boxes.reduce((highest, box) => Math.max(highest, box.row), row) + 2;
      return boxes;
    });
    const layout = indexBoxes(placed);
    layout.rows.length = row;
    return { ...layout, lanes, times };
  }
}
