/* Makes the shape of a tree from the paths that lead up, or down, from some nodes of another. */
import { makeShape } from "./tree.js";

/** @typedef {import("./tree.js").Shape} Shape */

/** Turning a tree over repeats each stack in full, so a huge one has to stop somewhere. */
const MOST_REVERSED_FRAMES = 8e6;
/** Above any node's number. An entry is a name times this, plus a member, so it sorts by name. */
const NAME_SCALE = 2 ** 26;

/** Adds nodes in order. Each stands for a group of entries, whose members all have one path. */
class Merger {
  /**
   * @param {number} mostNodes
   * @param {number} mostEntries
   */
  constructor(mostNodes, mostEntries) {
    this.name = new Int32Array(mostNodes);
    this.parent = new Int32Array(mostNodes);
    this.count = 0;
    this.entries = new Float64Array(mostEntries);
    /** @type {{name: number, parent: number, depth: number, from: number, to: number}[]} */
    this.pending = [];
  }

  /**
   * @param {number} name
   * @param {number} parent
   */
  add(name, parent) {
    this.name[this.count] = name;
    this.parent[this.count] = parent;
    return this.count++;
  }

  /**
   * Leaves pending a child for each name among these entries, and leaves only members in them.
   * @param {number} parent
   * @param {number} depth
   * @param {number} from
   * @param {number} to
   */
  split(parent, depth, from, to) {
    const { entries } = this;
    let sorted = from + 1;
    while (sorted < to && entries[sorted - 1] < entries[sorted]) sorted++;
    if (sorted < to) entries.subarray(from, to).sort();
    for (let first = to; first > from; to = first) {
      const name = Math.floor(entries[first - 1] / NAME_SCALE);
      const least = name * NAME_SCALE;
      while (first > from && entries[first - 1] >= least) entries[--first] -= least;
      this.pending.push({ name, parent, depth, from: first, to });
    }
  }

  /** @param {boolean} reversed */
  finish(reversed) {
    const [name, parent] = [this.name, this.parent].map((all) => all.subarray(0, this.count));
    return makeShape(name, parent, reversed);
  }
}

/**
 * Merges the paths from each of `starts` up to the root. `ends` has the node where each ended, and
 * `cutAt` is the depth at which some were cut, or 0.
 * @param {Shape} source
 * @param {Int32Array} names what each name of the source is merged as
 * @param {number} rootName
 * @param {number[]} starts
 * @param {(member: number) => boolean} hasTail whether that path goes on once it is alone
 */
export function mergeUpward({ name, parent, reversed }, names, rootName, starts, hasTail) {
  const deepest = Math.ceil(MOST_REVERSED_FRAMES / starts.length);
  const merger = new Merger(MOST_REVERSED_FRAMES + starts.length + 1, starts.length);
  const { entries, pending } = merger;
  const [next, ends] = [Int32Array.from(starts), new Int32Array(starts.length)];
  let cutAt = 0;
  for (let member = 0; member < starts.length; member++) entries[member] = member;
  pending.push({ name: rootName, parent: -1, depth: 0, from: 0, to: starts.length });
  for (let group; (group = pending.pop());) {
    let node = merger.add(group.name, group.parent);
    let { depth } = group;
    if (group.to - group.from === 1) {
      const member = entries[group.from];
      let at = hasTail(member) ? next[member] : 0;
      for (; at > 0 && depth < deepest; at = parent[at], depth++) {
        node = merger.add(names[name[at]], node);
      }
      next[member] = at;
    }
    let to = group.from;
    for (let index = group.from; index < group.to; index++) {
      const member = entries[index];
      const at = next[member];
      if (at > 0 && depth < deepest) {
        entries[to++] = names[name[at]] * NAME_SCALE + member;
        next[member] = parent[at];
      } else {
        ends[member] = node;
        if (at > 0) cutAt = deepest;
      }
    }
    merger.split(node, depth + 1, group.from, to);
  }
  return { shape: merger.finish(!reversed), ends, cutAt };
}

/**
 * Merges the subtrees of `starts`. One that lies within another is left out of the outer one.
 * @param {Shape} source
 * @param {Int32Array} names what each name of the source is merged as
 * @param {number} rootName
 * @param {number[]} starts
 * @returns {Shape}
 */
export function mergeDownward({ name, end, reversed }, names, rootName, starts) {
  const merger = new Merger(name.length, name.length);
  const { entries, pending } = merger;
  const nodeOf = new Int32Array(name.length).fill(-1);
  for (const start of starts) nodeOf[start] = 0;
  entries.set(starts);
  let used = starts.length;
  pending.push({ name: rootName, parent: -1, depth: 0, from: 0, to: used });
  for (let group; (group = pending.pop());) {
    const node = merger.add(group.name, group.parent);
    const from = used;
    for (let index = group.from; index < group.to; index++) {
      const member = entries[index];
      nodeOf[member] = node;
      for (let child = member + 1; child < end[member]; child = end[child]) {
        if (!name[child]) nodeOf[child] = node;
        else if (nodeOf[child] < 0) entries[used++] = names[name[child]] * NAME_SCALE + child;
      }
    }
    merger.split(node, 0, from, used);
  }
  return { ...merger.finish(reversed), nodeOf };
}
