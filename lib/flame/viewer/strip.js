/* Draws the strip above the graph: activity over time, the heat map, and a lane for each thread. */
import { AXIS_HEIGHT, dateInWords, drawAxis, timeInWords } from "./axis.js";
import { block, html, setAttributes, svgElement } from "./dom.js";
import { HeatMap, SHORTEST_WITH_HEAT } from "./heat.js";
import { MARGIN } from "./layout.js";
import { DOT, amount, label } from "./names.js";
import { NS_PER_S, parseRange, resample, threadsInOrder } from "./timeline.js";

/** @typedef {import("./timeline.js").Activity} Activity */
/** @typedef {import("./scene.js").Scene} Scene */

const GUTTER = 132;
const GUTTER_COLUMNS = 19;
/** Room for the lanes' scroll bar. */
const RIGHT_MARGIN = 20;
const OVERVIEW_HEIGHT = 24;
const LANE_HEIGHT = 12;
const FEWEST_HEAT_COLUMNS = 5;
const LOWEST_BAR = 1.5;
/** A thread is busy if it has this much of the busiest one's weight. */
const BUSY_SHARE = 0.01;
/** A bar of fewer samples would show their spacing, not the load. */
const SAMPLES_IN_A_BAR = 4;

/**
 * The outline of bars that stand side by side.
 * @param {Float64Array} rates
 * @param {number} full the rate that fills the height
 * @param {{base: number, height: number, barWidth: number}} place
 */
function barsPath(rates, full, { base, height, barWidth }) {
  let path = `M${GUTTER} ${base}`;
  let last = 0;
  rates.forEach((rate, index) => {
    const top = rate && Math.max(LOWEST_BAR, Math.round(2 * Math.min(1, rate / full) * height) / 2);
    if (top !== last) path += `H${(GUTTER + index * barWidth).toFixed(1)}V${base - (last = top)}`;
  });
  return `${path}H${(GUTTER + rates.length * barWidth).toFixed(1)}V${base}z`;
}

/** @param {Float64Array} values */
const largestOf = (values) => values.reduce((a, b) => Math.max(a, b), 0);

/** @param {import("./timeline.js").Timeline} timeline */
function busyThreads({ activity, threads }) {
  const sums = activity.byThread.map((series) => series.reduce((a, b) => a + b, 0));
  const least = BUSY_SHARE * Math.max(...sums);
  return threadsInOrder(threads).filter((thread) => sums[thread] >= least);
}

export class Strip {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./timeline.js").Timeline} timeline
   * @param {HTMLElement[]} buttons
   */
  constructor(profile, timeline, buttons) {
    const { activity, duration } = timeline;
    this.profile = profile;
    this.timeline = timeline;
    this.threads = busyThreads(timeline);
    /** At its two ends. */
    this.times = [0, duration];
    this.width = this.fullOverview = this.fullLane = 0;
    this.bars = { start: 0, step: 0, count: 0 };
    /** @type {number[]} */
    this.selected = [];
    /** @type {Activity | undefined} */
    this.lit = undefined;

    this.words = html("div", { id: "range" });
    this.overview = svgElement("svg", { id: "overview", height: AXIS_HEIGHT + OVERVIEW_HEIGHT });
    this.lanes = svgElement("svg", { id: "lanes", height: this.threads.length * LANE_HEIGHT });
    this.litPaths = [svgElement("path", { class: "lit" }), svgElement("path", { class: "lit" })];
    this.band = html("div", { id: "band" });
    /* A chart with lanes needs the room. */
    const hasHeat = duration >= SHORTEST_WITH_HEAT && !profile.ownSpans.length;
    this.heat = hasHeat ? new HeatMap(activity) : undefined;
    this.plots = html("div", { id: "plots" }, this.overview);
    if (this.heat) this.plots.append(this.makeHeatRow(this.heat));
    this.plots.append(block("lanes", this.lanes), this.band);
    this.element = html("div", { id: "strip" }, block("bar", this.words, ...buttons), this.plots);
  }

  /** @param {HeatMap} heat */
  makeHeatRow({ canvas, column }) {
    const window = block("window", canvas);
    window.style.margin = `0 ${RIGHT_MARGIN}px 0 ${GUTTER}px`;
    return block("heat", block("caption", `\u2193 each ${timeInWords(column)}`), window);
  }

  /**
   * @param {Activity} activity
   * @returns {string[]} the paths of the overview and of the lanes
   */
  pathsOf({ all, byThread, bin }) {
    const barWidth = this.width / this.bars.count;
    /** @type {(series: Float64Array, full: number, base: number, height: number) => string} */
    const pathOf = (series, full, base, height) =>
      barsPath(resample(series, bin, this.bars), full, { base, height, barWidth });
    const lanes = (byThread.length ? this.threads : []).map((thread, lane) =>
      pathOf(byThread[thread], this.fullLane, (lane + 1) * LANE_HEIGHT, LANE_HEIGHT - 2),
    );
    const bottom = AXIS_HEIGHT + OVERVIEW_HEIGHT;
    return [pathOf(all, this.fullOverview, bottom, OVERVIEW_HEIGHT - 1), lanes.join("")];
  }

  chooseScales() {
    const { profile, times, width } = this;
    const { all, byThread, bin } = this.timeline.activity;
    const isTime = profile.number("time") > 0;
    const shortest = Math.max(bin, isTime ? SAMPLES_IN_A_BAR * profile.number("period") : 0);
    const length = times[1] - times[0];
    const count = Math.max(1, Math.floor(Math.min(width, length / shortest)));
    this.bars = { start: times[0], step: length / count, count };
    /** @param {Float64Array} series */
    const peakOf = (series) => largestOf(resample(series, bin, this.bars));
    this.fullOverview = peakOf(all);
    /* A thread that runs without a break fills its lane, though a lane of several may be busier. */
    const withoutBreak = isTime ? 1 / profile.number("step") : Infinity;
    this.fullLane = Math.min(withoutBreak, Math.max(...byThread.map(peakOf)));
  }

  draw() {
    const { timeline, times, width, litPaths } = this;
    this.chooseScales();
    const [overview, lanes] = this.pathsOf(timeline.activity);
    /** @type {(y: number, text: string) => Element} */
    const caption = (y, text) => svgElement("text", { x: MARGIN, y }, text);
    this.overview.replaceChildren(
      drawAxis(timeline, times, GUTTER, width),
      caption(11, "from the start"),
      caption(23, timeline.date ? `${dateInWords(timeline, times[0]).split(" ")[0]} UTC` : ""),
      caption(AXIS_HEIGHT + OVERVIEW_HEIGHT - 6, "all threads"),
      svgElement("path", { class: "activity", d: overview }),
      litPaths[0],
    );
    const labels = this.threads.map((thread, lane) => {
      const text = timeline.threads[thread].label;
      const brief = label({ text, brief: text, scopes: [] }, GUTTER_COLUMNS);
      return caption((lane + 1) * LANE_HEIGHT - 2, brief);
    });
    const bars = svgElement("path", { class: "activity", d: lanes });
    this.lanes.replaceChildren(...labels, bars, litPaths[1]);
    this.heat?.place(times, width);
    this.element.classList.toggle("brief", (this.heat?.columns ?? 0) < FEWEST_HEAT_COLUMNS);
    this.light(this.lit);
  }

  /** @param {Activity | undefined} activity of the stacks that are to stand out */
  light(activity) {
    const paths = activity && this.width ? this.pathsOf(activity) : ["", ""];
    this.litPaths.forEach((path, index) => path.setAttribute("d", paths[index]));
    this.lit = activity;
    if (this.width) this.heat?.paint(this.selected, activity);
  }

  /** @param {Scene} scene */
  describe({ selection, whole }) {
    const { timeline, selected, words } = this;
    const thread = timeline.threads[selection?.thread ?? -1]?.label;
    const [from, to] = selected;
    const hint = timeline.byThread && this.threads.length > 1 && "click a label for its thread";
    const parts = selected.length
      ? [
          `${timeInWords(from)} to ${timeInWords(to)} (${timeInWords(to - from)})`,
          timeline.date && `${dateInWords(timeline, from).split(" ")[1]} UTC`,
        ]
      : [`Drag to select a time, in steps of ${timeInWords(timeline.slice)}`, !thread && hint];
    const weight = selection && `weight ${amount(this.profile, whole)}`;
    words.textContent = [...parts, thread, weight].filter(Boolean).join(DOT);
    const onClock = selected.map((time) => (timeline.clock + time / NS_PER_S).toFixed(6));
    words.title = selected.length ? `For finer steps: pscript --time ${onClock.join(",")}` : "";
  }

  /** @param {Scene} scene */
  show(scene) {
    const { timeline, band } = this;
    const [shown, selected] = [scene.state.strip, scene.state.range].map((text) => {
      const range = parseRange(timeline, text);
      return range ? [range.from * timeline.slice, range.to * timeline.slice] : [];
    });
    const times = shown.length ? shown : [0, timeline.duration];
    const width = Math.max(0, this.plots.clientWidth - GUTTER - RIGHT_MARGIN);
    const isSame = width === this.width && String(times) === String(this.times);
    Object.assign(this, { times, width, selected });
    if (width && !isSame) this.draw();
    else if (width) this.heat?.paint(selected, this.lit);

    const [left, right] = selected.map((time) => this.xOf(time));
    band.hidden = !(left < right);
    Object.assign(band.style, { left: `${left}px`, width: `${right - left}px` });
    this.lanes.querySelectorAll("text").forEach((text, lane) => {
      setAttributes(text, { "aria-current": this.threads[lane] === scene.selection?.thread });
    });
    this.describe(scene);
  }

  /** @param {number} time */
  xOf(time) {
    const [start, end] = this.times;
    return GUTTER + Math.min(1, Math.max(0, (time - start) / (end - start))) * this.width;
  }

  /**
   * @param {MouseEvent} event
   * @param {boolean} onHeat time goes down each column there
   */
  timeAt(event, onHeat) {
    const [start, end] = this.times;
    const x = event.clientX - this.plots.getBoundingClientRect().left - GUTTER;
    const time =
      onHeat && this.heat ? this.heat.timeAt(event) : start + (x / this.width) * (end - start);
    return Math.min(end, Math.max(start, time));
  }

  /** @param {MouseEvent} event */
  isOnLabels(event) {
    return event.clientX - this.plots.getBoundingClientRect().left < GUTTER - MARGIN;
  }

  /**
   * The label of the thread whose lane is there, or nothing.
   * @param {MouseEvent} event
   */
  threadAt({ target, clientY }) {
    if (!(target instanceof Node) || !this.lanes.contains(target)) return "";
    const lane = Math.floor((clientY - this.lanes.getBoundingClientRect().top) / LANE_HEIGHT);
    return this.timeline.threads[this.threads[lane]]?.label ?? "";
  }
}
