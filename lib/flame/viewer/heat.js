/*
 * The heat map of a long run. Each column is a second, or a few, and time goes down it. So what
 * recurs every second is a level line, and what nearly does a slanting one.
 */
import { MATCH_COLOUR } from "./colours.js";
import { html } from "./dom.js";
import { NS_PER_S, resample } from "./timeline.js";

/** @typedef {import("./timeline.js").Activity} Activity */

export const SHORTEST_WITH_HEAT = 20 * NS_PER_S;
const HEAT_ROWS = 25;
const HEAT_COLOUR = 0xe2501e;
const SELECTED_HEAT_COLOUR = 0x2f6fc0;
/** So that a few extreme cells do not leave all others one shade. */
const COLDEST_SHARE = 0.02;
const HOTTEST_SHARE = 0.999;
/** So that an even load does not have its noise blown up into a pattern. */
const LEAST_SPREAD = 0.25;
const FAINTEST = 0.08;

export class HeatMap {
  /** @param {Activity} activity */
  constructor(activity) {
    this.activity = activity;
    /** The time that a cell stands for. */
    this.step = Math.max(NS_PER_S / HEAT_ROWS, activity.bin);
    this.column = this.step * HEAT_ROWS;
    this.canvas = html("canvas", { id: "heat", height: HEAT_ROWS });
    this.start = this.columns = this.pixels = this.coldest = this.hottest = 0;
    /** @type {Float64Array} */
    this.rates = new Float64Array(0);
  }

  /**
   * By pixel, then row. Where columns share a pixel the hottest shows, or a spike would fade away.
   * @param {Activity} activity
   */
  ratesOf({ all, bin }) {
    const { start, step, columns, pixels } = this;
    const cells = resample(all, bin, { start, step, count: columns * HEAT_ROWS });
    const rates = new Float64Array(pixels * HEAT_ROWS);
    for (let cell = 0; cell < cells.length; cell++) {
      const pixel = Math.floor((Math.floor(cell / HEAT_ROWS) * pixels) / columns);
      const at = pixel * HEAT_ROWS + (cell % HEAT_ROWS);
      rates[at] = Math.max(rates[at], cells[cell]);
    }
    return rates;
  }

  /**
   * @param {number[]} times at the two ends of the strip
   * @param {number} width of the strip
   */
  place([from, to], width) {
    const { column, canvas } = this;
    this.start = Math.floor(from / column) * column;
    this.columns = Math.ceil((to - this.start) / column);
    canvas.width = this.pixels = Math.min(this.columns, Math.ceil(width));
    const scale = width / (to - from);
    canvas.style.marginLeft = `${(this.start - from) * scale}px`;
    canvas.style.width = `${this.columns * column * scale}px`;
    this.rates = this.ratesOf(this.activity);
    const sorted = this.rates.slice().sort();
    this.coldest = sorted[Math.floor(sorted.length * COLDEST_SHARE)];
    this.hottest = sorted[Math.floor(sorted.length * HOTTEST_SHARE)] || sorted[sorted.length - 1];
    this.coldest = Math.min(this.coldest, this.hottest * (1 - LEAST_SPREAD));
  }

  /**
   * @param {number[]} selected the times at its ends, or none
   * @param {Activity} [lit]
   */
  paint([from, to], lit) {
    const { pixels, columns, coldest, hottest } = this;
    const litRates = lit && lit.bin < this.column / 2 ? this.ratesOf(lit) : undefined;
    const image = new ImageData(pixels, HEAT_ROWS);
    const bytes = new DataView(image.data.buffer);
    this.rates.forEach((rate, at) => {
      const [pixel, row] = [Math.floor(at / HEAT_ROWS), at % HEAT_ROWS];
      const column = Math.ceil((pixel * columns) / pixels);
      const time = this.start + column * this.column + (row + 0.5) * this.step;
      let colour = time >= from && time < to ? SELECTED_HEAT_COLOUR : HEAT_COLOUR;
      let strength = rate && Math.max(FAINTEST, (rate - coldest) / (hottest - coldest));
      if (litRates?.[at]) [colour, strength] = [MATCH_COLOUR, FAINTEST + litRates[at] / rate];
      else if (litRates) strength /= 2;
      const alpha = Math.round(Math.min(1, strength) * 0xff);
      bytes.setUint32((row * pixels + pixel) * 4, colour * 0x100 + alpha);
    });
    this.canvas.getContext("2d")?.putImageData(image, 0, 0);
  }

  /**
   * @param {MouseEvent} event
   */
  timeAt({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const column = Math.floor(((clientX - left) / width) * this.columns);
    const down = Math.min(1, Math.max(0, (clientY - top) / height));
    return this.start + (column + down) * this.column;
  }
}
