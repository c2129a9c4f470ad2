/* What the pointer and the keys do to time. */
import { NS_PER_MS, dateInWords, timeInWords } from "./axis.js";
import { DOT } from "./names.js";
import { parseRange, printRange } from "./timeline.js";

/** @typedef {import("./explorer.js").Explorer} Explorer */
/** @typedef {import("./strip.js").Strip} Strip */

/** In pixels. Less is a click. */
const SHORTEST_DRAG = 3;

/**
 * @param {Explorer} explorer
 * @param {import("./timeline.js").Timeline} timeline
 * @returns {import("./commands.js").Command[]}
 */
export function timeCommands(explorer, timeline) {
  const state = () => explorer.scene.state;
  /** @param {number} direction */
  const shift = (direction) => {
    const range = parseRange(timeline, state().range);
    if (!range) return;
    const length = range.to - range.from;
    const from = Math.max(0, Math.min(timeline.slices - length, range.from + direction * length));
    const moved = printRange(timeline, { from, to: from + length });
    const shown = parseRange(timeline, state().strip);
    const staysInSight = !shown || (from >= shown.from && from + length <= shown.to);
    explorer.update({ range: moved, strip: staysInSight ? state().strip : moved });
  };
  return [
    {
      id: "magnify",
      keys: ["z"],
      button: "Magnify",
      place: "strip",
      help: "Fill the strip with the selected time",
      run: () => explorer.update({ strip: state().range }),
      isPossible: () => state().range !== "" && state().range !== state().strip,
    },
    {
      id: "whole-run",
      keys: ["Z"],
      button: "Whole run",
      place: "strip",
      help: "Show all times and threads",
      run: () => explorer.update({ range: "", strip: "", thread: "" }),
      isPossible: () => Boolean(state().range || state().strip || state().thread),
    },
    {
      id: "fold",
      keys: ["l"],
      button: "Lanes",
      place: "strip",
      help: "Show or put away the lanes and heat map",
      run: () => {
        explorer.strip?.element.classList.toggle("folded");
        explorer.describe();
      },
      isOn: () => !explorer.strip?.element.classList.contains("folded"),
    },
    { id: "earlier", keys: ["["], help: "Select the time before", run: () => shift(-1) },
    { id: "later", keys: ["]"], help: "Select the time after", run: () => shift(1) },
  ];
}

/**
 * The slices between two times, each edge at the nearest seam. At least one.
 * @param {import("./timeline.js").Timeline} timeline
 * @param {number[]} times
 */
function rangeBetween(timeline, times) {
  const [start, end] = [Math.min(...times), Math.max(...times)].map(
    (time) => time / timeline.slice,
  );
  let [from, to] = [Math.round(start), Math.round(end)];
  if (from === to) from = Math.min(timeline.slices - 1, Math.floor((start + end) / 2));
  to = Math.max(to, from + 1);
  return printRange(timeline, { from, to });
}

/**
 * A drag selects a time. A click selects all time again; or on a lane's label, that thread.
 * @param {Explorer} explorer
 * @param {Strip} strip
 */
export function listenToStrip(explorer, strip) {
  const { plots, timeline } = strip;
  /** @type {{start: PointerEvent, onHeat: boolean, hasMoved: boolean} | undefined} */
  let drag;
  /** @param {MouseEvent} event */
  const isOnHeat = (event) => event.target === strip.heat?.canvas;

  /** @param {PointerEvent} event */
  const follow = (event) => {
    if (!drag) return;
    const { start, onHeat } = drag;
    const down = onHeat ? event.clientY - start.clientY : 0;
    drag.hasMoved ||= Math.hypot(event.clientX - start.clientX, down) >= SHORTEST_DRAG;
    const times = [start, event].map((each) => strip.timeAt(each, onHeat));
    const range = rangeBetween(timeline, times);
    if (drag.hasMoved && range !== explorer.scene.state.range) explorer.show({ range });
  };

  plots.addEventListener("pointerdown", (event) => {
    const isOnScrollBar = event.target === strip.lanes.parentNode;
    if (event.button || isOnScrollBar || strip.isOnLabels(event)) return;
    drag = { start: event, onHeat: isOnHeat(event), hasMoved: false };
    plots.setPointerCapture(event.pointerId);
  });
  strip.lanes.addEventListener("click", (event) => {
    const thread = strip.threadAt(event);
    if (!timeline.byThread || !strip.isOnLabels(event) || event.detail > 1) return;
    explorer.update({ thread: thread === explorer.scene.state.thread ? "" : thread });
  });
  plots.addEventListener("pointermove", (event) => {
    follow(event);
    const time = strip.timeAt(event, drag?.onHeat ?? isOnHeat(event));
    const toMs = Math.round(time / NS_PER_MS) * NS_PER_MS;
    const when = [timeInWords(toMs), timeline.date && `${dateInWords(timeline, toMs)} UTC`];
    const words = [strip.threadAt(event), ...(strip.isOnLabels(event) ? [] : when)];
    explorer.panel.say(words.filter(Boolean).join(DOT));
  });
  plots.addEventListener("pointerup", (event) => {
    follow(event);
    if (drag) explorer.update(drag.hasMoved ? {} : { range: "" });
    drag = undefined;
  });
  plots.addEventListener("pointercancel", () => (drag = undefined));
  plots.addEventListener("pointerleave", () => explorer.describe());
}
