/* Frames in words: labels, amounts and tooltips, as picture.c and label.c write them. */

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Tree} Tree */

const FIRST_WIDE = 0x2e80;
const FEWEST_COLUMNS = 4;
const ELLIPSIS_COLUMNS = 2;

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
 * @param {import("./profile.js").Name} name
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
 * @param {Profile} profile
 * @param {number} steps
 */
export function amount(profile, steps) {
  const value = steps * profile.number("step");
  if (!profile.number("time")) {
    const digits = (Number.isSafeInteger(value) ? WHOLE : EXACT).format(value);
    return `${value > Number.MAX_SAFE_INTEGER ? "\u2248" : ""}${digits} ${profile.text("unit")}`;
  }
  const [size, unit] = value >= 999.5e6 ? [value / 1e9, "s"] : [value / 1e6, "ms"];
  return `${(size < 100 ? THREE_DIGITS : WHOLE).format(size)} ${unit}`;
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
 * @param {Tree} tree
 * @param {number} node
 */
export function change(profile, tree, node) {
  return (tree.total[node] - tree.old[node]) * (profile.number("negate") ? -1 : 1);
}

/**
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {number} node
 */
export function changeInWords(profile, tree, node) {
  const steps = change(profile, tree, node);
  const sign = steps < 0 ? "-" : "+";
  const words = sign + percent(Math.abs(steps), profile.number("whole"));
  if (tree.total[node]) return words;
  return `${words}, ${profile.number("negate") ? "only in the first" : "vanished"}`;
}

/**
 * @param {Profile} profile
 * @param {Tree} tree
 * @param {number} node
 */
export function tooltip(profile, tree, node) {
  const name = profile.names[tree.name[node]];
  const total = tree.total[node];
  const whole = profile.number("whole");
  const share = !tree.name[node] && total === whole ? "100%" : percent(total, whole);
  const difference = tree.old.length ? `; ${changeInWords(profile, tree, node)}` : "";
  const words = `${name.text} (${amount(profile, total)}, ${share}${difference})`;
  return name.extra?.getAttribute("tooltip") || words;
}
