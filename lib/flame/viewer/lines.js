/* The lines of one function by cost, with their text if pflame --source embedded it. */
import { Digits, contentsOf, numberOf } from "./digits.js";
import { block, html } from "./dom.js";
import { amount, grouped, percent } from "./names.js";
import { zoomedStacks } from "./sums.js";
import { briefAmount } from "./table.js";
import { lastFrameOf } from "./tree.js";
import { leafOf } from "./wakers.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {{path: string, text: Map<number, string>, problem: string}} SourceFile */
/** @typedef {{file: SourceFile, line: number}} Place */
/** @typedef {(Place | undefined)[]} Places by id; 0 is for a frame with no line */
/** @typedef {{place: Place | undefined, self: number, total: number, lastRow: number}} LineCost */

const LINES_OF_CONTEXT = 3;
const MOST_LINES = 200;

/**
 * @param {Element} payload
 * @returns {Places}
 */
export function readPlaces(payload) {
  const paths = contentsOf(payload, "files").split("\n");
  const files = paths.map((path) => ({ path, text: new Map(), problem: "" }));
  for (const source of payload.getElementsByTagName("source")) {
    const file = files[numberOf(source, "file")];
    file.problem ||= source.getAttribute("problem") ?? "";
    const lines = source.hasAttribute("first") ? (source.textContent ?? "").split("\n") : [];
    lines.forEach((text, index) => file.text.set(numberOf(source, "first") + index, text));
  }
  const digits = new Digits(contentsOf(payload, "places"));
  const length = numberOf(payload, "places");
  const places = Array.from({ length }, () => ({
    file: files[digits.next()],
    line: digits.next(),
  }));
  return [undefined, ...places];
}

/**
 * A stack counts once in a line's total, and once in the function's.
 * @param {Scene} scene
 * @param {number} id a function
 */
function costLines(scene, id) {
  const { rows, places, tree, names, functions } = scene.profile;
  /** @type {Map<number, LineCost>} */
  const costs = new Map();
  let total = 0;
  if (!rows || !places) return { costs: [], total };
  const isShown = zoomedStacks(scene).self;
  (scene.rowWeights ?? rows.weight).forEach((weight, row) => {
    const stack = rows.stack[row];
    if (!weight || !isShown[stack]) return;
    const last = lastFrameOf(tree, stack);
    const leaf = leafOf(names, tree, stack);
    let hasIt = false;
    for (let node = last, link = rows.lastLink[row]; node; node = tree.parent[node]) {
      const place = rows.links.place[link];
      link = rows.links.above[link];
      if (functions[tree.name[node]] !== id) continue;
      const cost = costs.get(place) ?? { place: places[place], self: 0, total: 0, lastRow: -1 };
      costs.set(place, cost);
      if (tree.reversed ? !tree.parent[node] : node === leaf) cost.self += weight;
      if (cost.lastRow !== row) cost.total += weight;
      cost.lastRow = row;
      hasIt = true;
    }
    if (hasIt) total += weight;
  });
  const inOrder = [...costs].sort(([a], [b]) => a - b).map(([, cost]) => cost);
  return { costs: inOrder.sort((a, b) => b.total - a.total), total };
}

/** @param {Place} place */
function makeContext({ file, line }) {
  const context = block("context");
  for (let at = line - LINES_OF_CONTEXT; at <= line + LINES_OF_CONTEXT; at++) {
    const text = `${String(at).padStart(String(line).length + 1)}  ${file.text.get(at)}`;
    if (file.text.has(at)) context.append(block(at === line ? "hot" : "", text));
  }
  return context;
}

/**
 * @param {Scene} scene
 * @param {LineCost} cost
 * @param {number} base
 * @param {boolean} isOpen shows the text around it
 */
function makeLineRows({ profile }, { place, self, total }, base, isOpen) {
  const where = place ? `${place.file.path.split("/").pop()}:${place.line}` : "no line";
  const text = place?.file.text.get(place.line);
  const figures = [percent(self, base), briefAmount(profile, total), percent(total, base)];
  const code = html("code", {}, text?.trim() ?? "");
  const name = html("button", { title: place?.file.path ?? "" }, `${where} `, code);
  const row = html("tr", {}, ...[...figures, name].map((content) => html("td", {}, content)));
  if (!place || text === undefined) return [row];
  const cell = html("td", { colSpan: figures.length + 1 }, makeContext(place));
  const around = html("tr", { className: "around", hidden: !isOpen }, cell);
  row.onclick = () => around.toggleAttribute("hidden");
  return [row, around];
}

/**
 * @param {HTMLElement} element
 * @param {Scene} scene
 * @param {number} id a function, or 0
 */
export function showLines(element, scene, id) {
  element.hidden = !id;
  if (!id) return;
  const { profile } = scene;
  const { costs, total } = costLines(scene, id);
  const shown = costs.slice(0, MOST_LINES);
  const rows = shown.flatMap((cost, index) => makeLineRows(scene, cost, total, index === 0));
  const headings = ["Self", "Total", "Line"].map((heading) =>
    html("th", { colSpan: heading === "Total" ? 2 : 1 }, heading),
  );
  const files = new Set(shown.map(({ place }) => place?.file));
  const problems = [...files].flatMap((file) =>
    file?.problem ? `${file.path}: ${file.problem}` : [],
  );
  const more = costs.length - shown.length;
  element.replaceChildren(
    block(
      "caption",
      `Lines of ${profile.names[id].brief}, as shares of its ${amount(profile, total)}`,
    ),
    html("table", {}, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...rows)),
    ...[more ? `${grouped(more)} more` : "", ...problems].map((words) => block("caption", words)),
  );
}
