/* From what the reader chose to what is shown. Only what a change calls for is made again. */
import { BOTTOM_UP_VIEW } from "./address.js";
import { findMatches, findNames } from "./search.js";
import { selectTime, weighRange } from "./timeline.js";
import { keepFlagged, stacksWith, weigh } from "./tree.js";
import { parentOf, stacksOf, treeOf } from "./views.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./state.js").State} State */
/** @typedef {import("./address.js").Addresses} Addresses */

/**
 * @typedef {object} Weighed
 * @property {import("./timeline.js").Selection} [selection] of time and thread, if there is one
 * @property {Float64Array} [rowWeights] within that
 * @property {number} whole what 100% is
 * @property {Tree} stacks the profile's own tree, within the selection and less what is hidden
 * @property {number} hiddenCount
 * @property {string[]} notices about what the state names but this graph lacks
 */

/**
 * @typedef {object} Shown
 * @property {import("./profile.js").Profile} profile
 * @property {State} state
 * @property {import("./address.js").ViewShape} shape
 * @property {import("./views.js").View} view
 * @property {number} zoom a frame's id
 * @property {string} zoomNotice why that is not the frame that the state names
 * @property {number} chosen a function's id, or 0
 * @property {import("./search.js").Matches} matches
 */

/** @typedef {Weighed & Shown} Scene */

/** A frame with less of the width is too narrow to draw, even in a window of 9,000 pixels. */
const LEAST_VISIBLE_SHARE = 1 / 30000;

/**
 * @param {Addresses} addresses
 * @param {State} state
 * @returns {Weighed}
 */
function weighStacks(addresses, state) {
  const { profile } = addresses;
  const { timeline, rows, tree } = profile;
  /** @type {string[]} */
  const notices = [];
  const selection = timeline && selectTime(timeline, state, notices);
  const timed = selection && rows && weighRange(rows, selection, tree.name.length);
  if (!timeline && (state.range || state.thread)) notices.push("this graph has no timeline");

  /** @type {import("./tree.js").Weights} */
  let weights = timed ? { self: timed.byStack, oldSelf: tree.oldSelf } : tree;
  let hiddenCount = 0;
  for (const address of state.hidden) {
    const { view, id, isFound, word } = addresses.find(address);
    if (isFound) weights = keepFlagged(weights, stacksOf(profile, view, id), 0);
    else notices.push(`${word} is not where it was hidden`);
    hiddenCount += Number(isFound);
  }
  const stacks = weights === tree ? tree : weigh(tree, weights);
  const whole = timed?.total ?? profile.number("whole");
  return { selection, rowWeights: timed?.byRow, whole, stacks, hiddenCount, notices };
}

/**
 * Has the bottom-up view hold all that can be seen at its root, and all that matches the search.
 * @param {Addresses} addresses
 * @param {Tree} stacks
 * @param {Uint8Array} names
 */
function addTailsInSight(addresses, stacks, names) {
  const { self, oldSelf, total } = stacks;
  const least = total[0] * LEAST_VISIBLE_SHARE;
  const matching = names.length ? stacksWith(stacks, names) : undefined;
  addresses.addTails((stack) => self[stack] + (oldSelf[stack] ?? 0) > least || matching?.[stack]);
}

/**
 * @param {import("./address.js").ViewShape} shape
 * @param {Tree} stacks
 * @returns {import("./views.js").View}
 */
function weighView({ tree, callers, cutAt }, stacks) {
  return {
    tree: tree.nodeOf ? weigh(tree, stacks) : stacks,
    callers: callers && weigh(callers, stacks),
    cutAt,
  };
}

/**
 * 0 if the function has no frame.
 * @param {Int32Array} functions
 * @param {Tree} tree
 * @param {number} id
 */
function widestFrameOf(functions, { name, width }, id) {
  let widest = 0;
  for (let node = 1; id && node < name.length; node++) {
    if (functions[name[node]] === id && width[node] > (widest && width[widest])) widest = node;
  }
  return widest;
}

/**
 * @param {Addresses} addresses
 * @param {import("./views.js").View} view
 * @param {ReturnType<Addresses["find"]>} wanted
 */
function chooseZoom(addresses, view, { id, isFound, word }) {
  if (!isFound) {
    const { functions } = addresses.profile;
    /* Bottom-up, another frame of the function may lack its tails. */
    const instead = isBottomUp({ view }) ? 0 : addresses.functionOf(word);
    const zoom = widestFrameOf(functions, view.tree, instead);
    const remedy = zoom ? "; this is its widest frame" : "";
    return { zoom, zoomNotice: `${word || "the view"} is not where the link says${remedy}` };
  }
  let zoom = id;
  while (zoom && !treeOf(view, zoom).width[Math.abs(zoom)]) zoom = parentOf(view, zoom);
  return { zoom, zoomNotice: zoom === id ? "" : `${word} has no weight in what is shown` };
}

/**
 * @param {Addresses} addresses
 * @param {State} state
 * @param {Scene} [before]
 * @returns {Scene}
 */
export function makeScene(addresses, state, before) {
  const { profile } = addresses;
  /** @param {(keyof State)[]} keys */
  const keeps = (...keys) =>
    before && keys.every((key) => String(state[key]) === String(before.state[key])) ? before : null;
  const weighed = keeps("range", "thread", "hidden") ?? weighStacks(addresses, state);
  const searched = keeps("search", "matchCase")?.matches;
  const found = searched ?? findNames(profile, state);
  if (state.at.startsWith(BOTTOM_UP_VIEW)) addTailsInSight(addresses, weighed.stacks, found.names);
  const wanted = addresses.find(state.at);
  const isSameView = weighed === before && wanted.view === before.shape;
  const view = isSameView ? before.view : weighView(wanted.view, weighed.stacks);
  return {
    ...weighed,
    ...chooseZoom(addresses, view, wanted),
    profile,
    state,
    shape: wanted.view,
    view,
    chosen: addresses.functionOf(state.chosen),
    matches: isSameView && searched ? searched : findMatches(found, weighed.stacks, view),
  };
}

/** @param {Pick<Scene, "view">} scene */
export function isBottomUp({ view }) {
  return Boolean(view.tree.nodeOf) && !view.callers;
}

/** @param {Scene} scene */
export function isInLanes({ profile, view }) {
  return profile.ownSpans.length > 0 && !view.tree.nodeOf;
}

/**
 * Bottom-up has a frame for every function in its first row, so the widest had better lead.
 * @param {Scene} scene
 */
export function isByWidth(scene) {
  return !isInLanes(scene) && (scene.state.sort ? scene.state.sort === "width" : isBottomUp(scene));
}

/**
 * What a share is "of".
 * @param {Scene} scene
 */
export function wholeInWords({ selection }) {
  return selection ? "selection" : "all";
}
