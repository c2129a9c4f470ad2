/* What a flame chart with lanes has besides its frames: the axis, and labels. */
import { AXIS_HEIGHT, drawAxis } from "./axis.js";
import { setAttributes, svgElement } from "./dom.js";
import { MARGIN } from "./layout.js";
import { nameOf } from "./views.js";

/** @typedef {import("./graph.js").Graph} Graph */
/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./scene.js").Scene} Scene */

/** In pixels. */
const LONGEST_PAUSE = 12;
const LABELLED_WIDTH = 32;

/**
 * Joins neighbours of one name that only brief pauses part, as when a thread waits for a CPU.
 * Returns the stretches of which no piece is wide enough for a label.
 * @param {Scene} scene
 * @param {Box[]} boxes row by row, and from left to right
 * @returns {Box[]}
 */
function findStretches({ view }, boxes) {
  /** @type {(Box & {widest: number})[]} */
  const stretches = [];
  for (const box of boxes.filter(({ kind }) => kind !== "mark")) {
    const last = stretches.at(-1);
    const isSame = last?.row === box.row && nameOf(view, last.id) === nameOf(view, box.id);
    if (last && isSame && box.x - (last.x + last.width) <= LONGEST_PAUSE) {
      last.width = box.x + box.width - last.x;
      last.widest = Math.max(last.widest, box.width);
    } else {
      stretches.push({ ...box, widest: box.width });
    }
  }
  return stretches.filter(({ widest, width }) => widest < LABELLED_WIDTH && width > LABELLED_WIDTH);
}

/**
 * @param {Graph} graph
 * @param {Box} stretch
 */
function labelStretch(graph, stretch) {
  const { x, row } = stretch;
  const text = graph.labelOf(stretch);
  const width = Math.min(stretch.width, (text.length + 0.5) * graph.letterWidth);
  const place = { x, y: graph.topOf(row), width, height: graph.frameHeight, rx: 2 };
  const plate = svgElement("rect", { ...place, fill: graph.fillOf(stretch) });
  return svgElement("g", { class: "stretch" }, plate, graph.labelAt(x, row, text));
}

/**
 * @param {Graph} graph
 * @param {import("./timeline.js").Timeline} timeline
 * @returns {Element[]}
 */
export function drawLanes(graph, timeline) {
  const { lanes, times } = graph.layout;
  if (!times) return [];
  const floor = graph.inverted ? graph.frameHeight : 0;
  const floors = lanes.map(({ row }) => `M${MARGIN} ${graph.topOf(row) + floor}h${graph.span}`);
  const axis = drawAxis(timeline, times, MARGIN, graph.span);
  axis.prepend(svgElement("rect", { width: "100%", height: AXIS_HEIGHT }));
  setAttributes(axis, { transform: `translate(0 ${graph.scroller.scrollTop})` });
  return [
    ...lanes.map(({ row, label }) => graph.labelAt(MARGIN, row, label)),
    ...findStretches(graph.scene, graph.boxesInView()).map((each) => labelStretch(graph, each)),
    svgElement("path", { class: "rule", d: floors.join("") }),
    axis,
  ];
}
