/* Times in words, and the axis of the strip and of a flame chart. */
import { svgElement } from "./dom.js";
import { NS_PER_S } from "./timeline.js";

/** @typedef {import("./timeline.js").Timeline} Timeline */

export const AXIS_HEIGHT = 26;
export const NS_PER_MS = 1e6;
const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const ROOM_FOR_LABEL = 96;
/** In seconds. */
const TICK_STEPS = [
  ...[0.001, 0.01, 0.1, 1].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[10, 15, 30],
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];

/**
 * "250 ms", "12.5 s", "2 min 5 s" or "1 d 3 h", to the microsecond.
 * @param {number} time
 */
export function timeInWords(time) {
  const us = Math.round(time / 1000);
  if (us && us < 1e6) return `${us / 1000} ms`;
  const whole = Math.floor(us / 1e6);
  const counts = [whole / DAY, (whole % DAY) / HOUR, (whole % HOUR) / MINUTE].map(Math.floor);
  counts.push((us % (MINUTE * 1e6)) / 1e6);
  const parts = ["d", "h", "min", "s"].map((unit, at) => counts[at] && `${counts[at]} ${unit}`);
  return parts.filter(Boolean).join(" ") || "0 s";
}

/**
 * "2026-03-01 13:30:05.250", in UTC so that it is the same for every reader. Empty if unknown.
 * @param {Timeline} timeline
 * @param {number} time
 */
export function dateInWords({ date }, time) {
  return date ? new Date(date + time / NS_PER_MS).toISOString().replace("T", " ").slice(0, -1) : "";
}

/**
 * @param {Timeline} timeline
 * @param {number} time
 * @param {number} step in seconds, between this label and the next
 */
function tickDate(timeline, time, step) {
  const [day, clock = ""] = dateInWords(timeline, time).split(" ");
  if (step >= HOUR) return day && `${day.slice("2026-".length)} ${clock.slice(0, "13:30".length)}`;
  return step < 1 ? clock : clock.split(".")[0];
}

/**
 * @param {Timeline} timeline
 * @param {number[]} times at its two ends
 * @param {number} left
 * @param {number} width
 */
export function drawAxis(timeline, [start, end], left, width) {
  const least = (((end - start) / width) * ROOM_FOR_LABEL) / NS_PER_S;
  const step = TICK_STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const stepNs = Math.round(step * NS_PER_S);
  const axis = svgElement("g", { class: "axis" });
  let ticks = "";
  for (let time = Math.ceil(start / stepNs) * stepNs; time <= end; time += stepNs) {
    const x = left + ((time - start) / (end - start)) * width;
    ticks += `M${x} 2V${AXIS_HEIGHT}`;
    if (x + ROOM_FOR_LABEL * 0.8 > left + width) continue;
    axis.append(
      svgElement("text", { x: x + 3, y: 11 }, timeInWords(time)),
      svgElement("text", { x: x + 3, y: 23 }, tickDate(timeline, time, step)),
    );
  }
  axis.append(svgElement("path", { class: "rule", d: ticks }));
  return axis;
}
