/*
 * Reads the rows of the payload. A row is a stack of the input, with the source line of each of its
 * frames, and with its cells: its weight in each slice of time and thread.
 */
import { Digits, contentsOf, numberOf } from "./digits.js";

/**
 * @typedef {object} Cells
 * @property {Int32Array} first by row; and one more, for the end of the last
 * @property {Uint16Array} slice
 * @property {Uint8Array} thread
 * @property {Float64Array} weight
 */

/**
 * Rows share the places that they start with, as links in chains that lead to the root.
 * @typedef {object} Rows
 * @property {Int32Array} stack
 * @property {Float64Array} weight
 * @property {Int32Array} lastLink
 * @property {{place: number[], above: number[]}} links
 * @property {Cells} cells
 */

/**
 * Reads a count, and then as many weights, each with its key.
 * @param {Digits} digits
 * @param {(key: number, weight: number) => void} take
 */
export function readKeyedWeights(digits, take) {
  for (let left = digits.next(), key = 0; left > 0; left--) {
    const code = digits.next();
    key += code >> 1;
    take(key, code & 1 ? digits.next() : 1);
  }
}

/**
 * @param {Element} payload
 * @returns {Rows}
 */
export function readRows(payload) {
  const [count, cellCount] = [numberOf(payload, "stacks"), numberOf(payload, "cells")];
  const hasPlaces = numberOf(payload, "places") > 0;
  const timeline = payload.querySelector("timeline");
  const slices = timeline ? numberOf(timeline, "slices") : 0;
  const [stack, lastLink] = [new Int32Array(count), new Int32Array(count)];
  const weight = new Float64Array(count);
  /** @type {Rows["links"]} */
  const links = { place: [], above: [] };
  const cells = {
    first: new Int32Array(count + 1),
    slice: new Uint16Array(cellCount),
    thread: new Uint8Array(cellCount),
    weight: new Float64Array(cellCount),
  };
  let cell = 0;
  /** @type {(key: number, amount: number) => void} */
  const takeCell = (key, amount) => {
    cells.thread[cell] = key / slices;
    cells.slice[cell] = key % slices;
    cells.weight[cell++] = amount;
  };

  const digits = new Digits(contentsOf(payload, "stacks"));
  /** @type {number[]} */
  const chain = [];
  for (let row = 0, node = 0; row < count; row++) {
    stack[row] = node += digits.next();
    weight[row] = digits.next();
    if (hasPlaces) {
      chain.length = digits.next();
      for (let more = digits.next(); more > 0; more--) {
        links.above.push(chain.at(-1) ?? -1);
        chain.push(links.place.push(digits.next()) - 1);
      }
      lastLink[row] = chain.at(-1) ?? -1;
    }
    if (slices) readKeyedWeights(digits, takeCell);
    cells.first[row + 1] = cell;
  }
  return { stack, weight, lastLink, links, cells };
}
