/* The table of functions. It follows the zoom, the selected time, what is hidden and the search. */
import { block, html, setAttributes } from "./dom.js";
import { amount, change, grouped, percent, points } from "./names.js";
import { functionKey } from "./profile.js";
import { wholeInWords } from "./scene.js";
import { functionSums, isZoomed, zoomedTotal } from "./sums.js";

/** @typedef {import("./scene.js").Scene} Scene */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} heading
 * @property {(a: number, b: number) => number} compare
 * @property {(id: number) => (Node | string)[]} cells
 */

export const DEFAULT_TABLE_ORDER = "self";
const MOST_TABLE_ROWS = 200;

/**
 * Without a unit that the caption can give for all.
 * @param {import("./profile.js").Profile} profile
 * @param {number} steps
 */
export function briefAmount(profile, steps) {
  const words = amount(profile, steps);
  return profile.number("time") || profile.number("size") ? words : words.split(" ")[0];
}

/**
 * Whether it lists only the matches of a search. Zoomed to one, it has what that calls too.
 * @param {Scene} scene
 */
function isNarrowed({ state, zoom }) {
  return state.search !== "" && !zoom;
}

/**
 * In parts, so that where it does not fit its scopes give way before its own name. The last has
 * what the brief form lacks, which may be all that tells two rows apart.
 * @param {import("./profile.js").Name} name
 */
function makeName(name) {
  const letters = [...functionKey({ ...name, text: name.brief })];
  const ownAt = name.scopes.reduce((a, b) => a + b, 0);
  const lacking = name.brief === name.text ? "" : (/ \(.*\)$|<.*>/.exec(name.text)?.[0] ?? "");
  const parts = [letters.slice(0, ownAt), letters.slice(ownAt), [lacking]];
  return html("button", { title: name.text }, ...parts.map((part) => block("", part.join(""))));
}

/**
 * @param {Scene} scene
 * @param {number} base what the shares are of
 * @returns {{columns: Column[], isListed: (id: number) => boolean}}
 */
function makeColumns(scene, base) {
  const { profile, matches } = scene;
  const { now, old } = functionSums(scene);
  /** @type {Column[]} */
  const columns = [];
  for (const key of /** @type {const} */ (["self", "total"])) {
    const [weights, oldWeights] = [now[key], old[key]];
    columns.push({
      key,
      heading: key === "self" ? "Self" : "Total",
      compare: (a, b) => weights[b] - weights[a] || now.total[b] - now.total[a],
      cells: (id) => [briefAmount(profile, weights[id]), percent(weights[id], base)],
    });
    if (!profile.tree.old.length) continue;
    /** @param {number} id */
    const changeOf = (id) => change(profile, weights[id], oldWeights[id]);
    columns.push({
      key: `${key}-change`,
      heading: "Points",
      compare: (a, b) => changeOf(b) - changeOf(a),
      cells: (id) => [points(scene, weights[id], oldWeights[id])],
    });
  }
  columns.push({
    key: "name",
    heading: "Function",
    compare: (a, b) => a - b,
    cells: (id) => [makeName(profile.names[id])],
  });
  /** @param {number} id */
  const isListed = (id) =>
    id > 0 && now.total[id] + old.total[id] > 0 && (!isNarrowed(scene) || matches.names[id] > 0);
  return { columns, isListed };
}

export class Table {
  /** @param {import("./explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    this.element = html("div", { id: "functions" });
    /** @type {Map<number, HTMLElement>} */
    this.rows = new Map();
    /** @type {HTMLElement | undefined} */
    this.pointed = undefined;
  }

  /**
   * @param {Column} column
   * @param {string} order
   */
  makeHeading({ key, heading, cells }, order) {
    const onclick = () => {
      this.explorer.update({ table: order === key ? `-${key}` : key });
      document.getElementById(`by-${key}`)?.focus();
    };
    const button = html("button", { id: `by-${key}`, onclick }, heading);
    const cell = html("th", { colSpan: cells(0).length }, button);
    const isDescending = (order === key) !== (key === "name");
    if (order === key || order === `-${key}`) {
      setAttributes(cell, { "aria-sort": isDescending ? "descending" : "ascending" });
    }
    return cell;
  }

  /**
   * @param {Column[]} columns
   * @param {number} id
   */
  makeRow(columns, id) {
    const { explorer } = this;
    const cells = columns.flatMap((column) => column.cells(id));
    const row = html("tr", {}, ...cells.map((content) => html("td", {}, content)));
    row.onmouseenter = () => explorer.pointAtFunction(id);
    row.onmouseleave = () => explorer.pointAtFunction(0);
    row.onclick = () => {
      explorer.choose(id);
      this.rows.get(id)?.querySelector("button")?.focus();
    };
    setAttributes(row, { "aria-selected": id === explorer.scene.chosen });
    return row;
  }

  /** @param {Scene} scene */
  show(scene) {
    const { profile, state } = scene;
    this.element.hidden = !state.table;
    this.rows.clear();
    if (!state.table) return;
    const base = isZoomed(scene) ? zoomedTotal(scene) : scene.whole;
    const { columns, isListed } = makeColumns(scene, base);
    const direction = state.table.startsWith("-") ? -1 : 1;
    const { compare } =
      columns.find(({ key }) => key === state.table.replace(/^-/, "")) ?? columns[0];
    const ids = [...profile.names.keys()]
      .filter(isListed)
      .sort((a, b) => direction * compare(a, b));
    for (const id of ids.slice(0, MOST_TABLE_ROWS)) this.rows.set(id, this.makeRow(columns, id));

    const of = isZoomed(scene) ? "zoomed" : wholeInWords(scene);
    let caption = `Shares of ${of} (${amount(profile, base)})`;
    if (profile.tree.old.length) caption += "; changes in points of all";
    if (isNarrowed(scene)) caption += "; only matches";
    const headings = html("tr", {}, ...columns.map((each) => this.makeHeading(each, state.table)));
    const more = ids.length - this.rows.size;
    this.element.replaceChildren(
      block("caption", caption),
      html("table", {}, html("thead", {}, headings), html("tbody", {}, ...this.rows.values())),
      block("caption", more ? `${grouped(more)} more; search for them` : ""),
    );
  }

  /** @param {number} id a function, or 0 */
  point(id) {
    this.pointed?.classList.remove("pointed");
    this.pointed = this.rows.get(id);
    this.pointed?.classList.add("pointed");
  }
}
