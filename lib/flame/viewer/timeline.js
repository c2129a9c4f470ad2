/* When the stacks ran, and in which threads. Times are in ns from the start of the first slice. */
import { Digits, numberOf } from "./digits.js";
import { readKeyedWeights } from "./rows.js";

/** @typedef {import("./rows.js").Rows} Rows */

/**
 * Weight over time, in bins of equal length.
 * @typedef {object} Activity
 * @property {number} bin
 * @property {Float64Array} all
 * @property {Float64Array[]} byThread empty if that is not known
 */

/**
 * @typedef {object} Timeline
 * @property {number} slices
 * @property {number} slice the length of one
 * @property {number} duration
 * @property {number} clock the start, in seconds on the samples' clock
 * @property {number} date the start, in ms since 1970; 0 if unknown
 * @property {boolean} byThread cells have threads
 * @property {{label: string}[]} threads
 * @property {Activity} activity of all stacks, perhaps finer than the slices
 */

/**
 * @typedef {object} Selection
 * @property {number} from a slice
 * @property {number} to the slice after the last
 * @property {number} thread -1 for all
 */

export const NS_PER_S = 1e9;

/**
 * @param {Float64Array[]} series
 * @param {number} length
 */
function sumOfSeries(series, length) {
  const sums = new Float64Array(length);
  for (const each of series) for (let bin = 0; bin < length; bin++) sums[bin] += each[bin];
  return sums;
}

/**
 * @param {Omit<Timeline, "activity">} timeline
 * @param {Rows} rows
 * @param {Uint8Array} [flags] the stacks to count, if not all
 * @returns {Activity}
 */
export function activityOf({ slices, slice, byThread, threads }, { stack, cells }, flags) {
  const length = byThread ? threads.length : 1;
  const series = Array.from({ length }, () => new Float64Array(slices));
  for (let row = 0; row < stack.length; row++) {
    if (flags && !flags[stack[row]]) continue;
    for (let cell = cells.first[row]; cell < cells.first[row + 1]; cell++) {
      series[cells.thread[cell]][cells.slice[cell]] += cells.weight[cell];
    }
  }
  return { bin: slice, all: sumOfSeries(series, slices), byThread: byThread ? series : [] };
}

/**
 * @param {Element[]} threads
 * @param {number} bin
 * @param {number} length
 * @returns {Activity}
 */
function readActivity(threads, bin, length) {
  const byThread = threads.map((thread) => {
    const series = new Float64Array(length);
    readKeyedWeights(new Digits(thread.textContent ?? ""), (key, weight) => (series[key] = weight));
    return series;
  });
  return { bin, all: sumOfSeries(byThread, length), byThread };
}

/**
 * @param {Element} element
 * @param {Rows} rows
 * @returns {Timeline}
 */
export function readTimeline(element, rows) {
  const keys = ["slices", "slice", "time", "date", "beat", "by-thread"];
  const [slices, slice, clock, date, beat, hasThreads] = keys.map((key) => numberOf(element, key));
  const listed = [...element.getElementsByTagName("thread")];
  const threads = listed.map((thread, index) => {
    const words = [thread.getAttribute("name"), thread.getAttribute("tid")];
    return { label: words.filter(Boolean).join(" ") || `thread ${index + 1}` };
  });
  const duration = slices * slice;
  const timeline = { slices, slice, duration, clock, date, byThread: hasThreads > 0, threads };
  const activity = beat ? readActivity(listed, beat, duration / beat) : activityOf(timeline, rows);
  return { ...timeline, activity };
}

/**
 * The slices that "12.5-12.7" touches. Nothing if it touches none.
 * @param {Timeline} timeline
 * @param {string} text
 */
export function parseRange({ slices, slice }, text) {
  const [start, end] = text.split("-").map((time) => Math.round(Number(time) * NS_PER_S) / slice);
  const [from, to] = [Math.floor(start), Math.min(slices, Math.ceil(end))];
  return from < to ? { from, to } : undefined;
}

/**
 * @param {Timeline} timeline
 * @param {{from: number, to: number}} range
 */
export function printRange({ slice }, { from, to }) {
  return `${(from * slice) / NS_PER_S}-${(to * slice) / NS_PER_S}`;
}

/**
 * Nothing if all is selected.
 * @param {Timeline} timeline
 * @param {import("./state.js").State} state
 * @param {string[]} notices
 * @returns {Selection | undefined}
 */
export function selectTime(timeline, state, notices) {
  const range = parseRange(timeline, state.range);
  const threads = timeline.byThread ? timeline.threads : [];
  const thread = threads.findIndex(({ label }) => label === state.thread);
  if (state.range && !range) notices.push(`this run has no seconds ${state.range}`);
  if (state.thread && thread < 0) notices.push(`this run has no thread ${state.thread}`);
  return range || thread >= 0 ? { from: 0, to: timeline.slices, ...range, thread } : undefined;
}

/**
 * @param {Rows} rows
 * @param {Selection} selection
 * @param {number} stackCount
 */
export function weighRange({ stack, cells }, { from, to, thread }, stackCount) {
  const [byRow, byStack] = [new Float64Array(stack.length), new Float64Array(stackCount)];
  let total = 0;
  for (let row = 0; row < stack.length; row++) {
    let sum = 0;
    for (let cell = cells.first[row], end = cells.first[row + 1]; cell < end; cell++) {
      const slice = cells.slice[cell];
      if (slice < from || slice >= to) continue;
      if (thread < 0 || cells.thread[cell] === thread) sum += cells.weight[cell];
    }
    byRow[row] = sum;
    byStack[stack[row]] += sum;
    total += sum;
  }
  return { byRow, byStack, total };
}

/**
 * The mean weight of a ns in each of `count` equal steps from `start` on.
 * @param {Float64Array} series
 * @param {number} bin
 * @param {{start: number, step: number, count: number}} steps
 */
export function resample(series, bin, { start, step, count }) {
  const rates = new Float64Array(count);
  for (let index = 0; index < count; index++) {
    const from = (start + index * step) / bin;
    const to = Math.min(series.length, from + step / bin);
    let sum = 0;
    for (let at = Math.floor(from); at < to; at++) {
      sum += series[at] * (Math.min(to, at + 1) - Math.max(from, at));
    }
    rates[index] = sum / step;
  }
  return rates;
}

/**
 * Their indexes, in the order of their lanes.
 * @param {Timeline["threads"]} threads
 */
export function threadsInOrder(threads) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return [...threads.keys()].sort((a, b) => compare(threads[a].label, threads[b].label));
}
