/* Frames in words: labels, amounts and tooltips, as picture.c and label.c write them. */

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./scene.js").Scene} Scene */

export const DOT = " \u00b7 ";
const FIRST_WIDE = 0x2e80;
const FEWEST_COLUMNS = 4;
const ELLIPSIS_COLUMNS = 2;
const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

/**
 * @param {string} text
 * @param {number} columns
 */
function fit(text, columns) {
  let used = 0;
  let length = 0;
  for (const character of text) {
    used += (character.codePointAt(0) ?? 0) >= FIRST_WIDE ? 2 : 1;
    if (used > columns) break;
    length += character.length;
  }
  return text.slice(0, length);
}

/**
 * @param {Pick<import("./profile.js").Name, "text" | "brief" | "scopes">} name
 * @param {number} columns
 */
export function label({ text, brief, scopes }, columns) {
  if (fit(text, columns) === text) return text;
  if (columns < FEWEST_COLUMNS) return "";
  let rest = brief;
  for (const length of scopes) {
    if (fit(rest, columns) !== rest) rest = [...rest].slice(length).join("");
  }
  return fit(rest, columns) === rest ? rest : `${fit(rest, columns - ELLIPSIS_COLUMNS)}\u2026`;
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const EXACT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 });

/** @param {number} value */
export function grouped(value) {
  return WHOLE.format(value);
}

/**
 * @param {number} value
 * @param {string} unit
 */
function inUnit(value, unit) {
  return `${(value < 100 ? THREE_DIGITS : WHOLE).format(value)} ${unit}`;
}

/** @param {number} bytes */
function sizeInWords(bytes) {
  let power = 0;
  while (power + 1 < SIZE_UNITS.length && bytes >= 999.5 * 1000 ** power) power++;
  return inUnit(bytes / 1000 ** power, SIZE_UNITS[power]);
}

/**
 * @param {Profile} profile
 * @param {number} steps
 */
export function amount(profile, steps) {
  const value = steps * profile.number("step");
  if (profile.number("size")) return sizeInWords(value);
  if (!profile.number("time")) {
    const digits = (Number.isSafeInteger(value) ? WHOLE : EXACT).format(value);
    return `${value > Number.MAX_SAFE_INTEGER ? "\u2248" : ""}${digits} ${profile.text("unit")}`;
  }
  return value >= 999.5e6 ? inUnit(value / 1e9, "s") : inUnit(value / 1e6, "ms");
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  /* Odd eighths are the only exact ties; printf rounds them to even, and toFixed would not. */
  const isTie = (share * 8) % 2 === 1;
  return `${(isTie ? Math.round(share * 50) / 50 : share).toFixed(2)}%`;
}

/**
 * In steps; positive is red.
 * @param {Profile} profile
 * @param {number} weight
 * @param {number} old
 */
export function change(profile, weight, old) {
  return (weight - old) * (profile.number("negate") ? -1 : 1);
}

/**
 * @param {number} part
 * @param {number} whole
 */
function signedPercent(part, whole) {
  return (part < 0 ? "-" : "+") + percent(Math.abs(part), whole);
}

/**
 * A change as a share of the whole, which is not by how much the frame grew.
 * @param {Scene} scene
 * @param {number} weight
 * @param {number} old
 */
export function points({ profile, whole }, weight, old) {
  return signedPercent(change(profile, weight, old), whole).slice(0, -1);
}

/** @param {Profile} profile */
function vanishedInWords(profile) {
  return profile.number("negate") ? "only in the first" : "vanished";
}

/**
 * "was 200 ms (+50.00%, +10.00 points of all)". Points compare the weights as pdiff scaled them.
 * @param {Scene} scene
 * @param {number} weight
 * @param {number} old
 */
export function changeInWords(scene, weight, old) {
  const { profile } = scene;
  const isNegated = profile.number("negate") > 0;
  const was = isNegated ? "first" : "was";
  const scale = Number(profile.text("old-scale") || 1);
  const share = `${scale === 1 ? "" : "share "}${points(scene, weight, old)} points of all`;
  if (Number.isNaN(scale)) return `${was} ${amount(profile, old)}, scaled (${share})`;

  const step = profile.number("step");
  const trueOld = scale === 1 ? old : Math.round((old * step) / scale) / step;
  let growth = signedPercent(change(profile, weight, trueOld), isNegated ? weight : trueOld);
  if (!weight) growth = vanishedInWords(profile);
  else if (!old) growth = isNegated ? "only in the second" : "new";
  else if (growth.slice(1) === "0.00%") growth = "unchanged";
  return `${was} ${amount(profile, trueOld)} (${growth}, ${share})`;
}

/**
 * @param {Scene} scene
 * @param {Tree} tree
 * @param {number} node
 */
export function tooltip(scene, tree, node) {
  const { profile, whole } = scene;
  const name = profile.names[tree.name[node]];
  const total = tree.total[node];
  let share = !tree.name[node] && total && total === whole ? "100%" : percent(total, whole);
  if (tree.old.length) share += `; ${points(scene, total, tree.old[node])}%`;
  if (tree.old.length && !total) share += `, ${vanishedInWords(profile)}`;
  return (
    name.extra?.getAttribute("tooltip") || `${name.text} (${amount(profile, total)}, ${share})`
  );
}
