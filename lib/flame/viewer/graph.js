/* Paints the rows that are in view, and tells which frame is at a point. */
import { treeOf } from "./views.js";
import { label, tooltip } from "./names.js";
import { MATCH_COLOUR, colourOf } from "./colours.js";
import { layOut } from "./layout.js";

/** @typedef {import("./layout.js").Box} Box */

const SVG = "http://www.w3.org/2000/svg";
/** Narrower frames are drawn together, as one path for each colour. */
const NARROWEST_ELEMENT = 3;
const LABEL_INSET = 3;
const HALF_LETTER_HEIGHT = 0.35;
const GAP = 0.5;
const PADDING = 8;
const ROWS_OF_CONTEXT = 4;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
export function svgElement(tag, attributes, text) {
  const element = document.createElementNS(SVG, tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  if (text) element.textContent = text;
  return element;
}

export class Graph {
  /**
   * @param {HTMLElement} scroller
   * @param {import("./layout.js").Scene} scene
   */
  constructor(scroller, scene) {
    this.scroller = scroller;
    this.scene = scene;
    this.rowHeight = scene.profile.number("row-height");
    this.frameHeight = this.rowHeight > 2 ? this.rowHeight - 1 : this.rowHeight;
    this.fontSize = scene.profile.number("font-size");
    this.letterWidth = this.fontSize * scene.profile.number("font-width");
    this.inverted = scene.profile.number("inverted") > 0;
    /** @type {import("./layout.js").Layout} */
    this.layout = { rows: [], boxes: new Map() };
    this.height = 0;
    this.paintedAt = NaN;
    /* Kept here, since the scroller's own figures no longer give it once the window is resized. */
    this.fromBase = 0;

    this.frames = svgElement("g", { id: "frames" });
    this.cursor = svgElement("rect", { id: "cursor", rx: 2 });
    this.sheet = svgElement("svg", { width: "100%", "font-size": this.fontSize });
    this.sheet.append(this.frames, this.cursor);
    scroller.append(this.sheet);
    scroller.addEventListener("scroll", () => {
      if (scroller.scrollTop !== this.paintedAt) this.paint();
    });
  }

  /** @param {number} row */
  topOf(row) {
    const fromBase = PADDING + row * this.rowHeight;
    return this.inverted ? fromBase : this.height - fromBase - this.rowHeight;
  }

  /** @param {number} y */
  rowAt(y) {
    return Math.floor(((this.inverted ? y : this.height - y) - PADDING) / this.rowHeight);
  }

  /**
   * @param {import("./layout.js").Scene} scene
   * @param {boolean} toZoomed scroll to the zoomed frame; otherwise keep the distance from the root
   */
  show(scene, toZoomed) {
    const { scroller } = this;
    const room = scroller.clientHeight;
    let { fromBase } = this;
    this.scene = scene;
    this.layout = layOut(scene, scroller.clientWidth);
    this.height = Math.max(room, this.layout.rows.length * this.rowHeight + 2 * PADDING);
    this.sheet.setAttribute("height", String(this.height));
    if (toZoomed) {
      const zoomed = (this.layout.boxes.get(scene.state.zoom)?.row ?? 0) * this.rowHeight;
      const context = ROWS_OF_CONTEXT * this.rowHeight;
      if (scene.state.zoom < 0) fromBase = zoomed + context - room;
      else fromBase = zoomed - (scene.view.callers && !scene.state.zoom ? room / 2 : context);
    }
    scroller.scrollTop = this.inverted ? fromBase : this.height - fromBase - room;
    this.paint();
  }

  /** @param {Box} box */
  fillOf(box) {
    const { profile, view, matches } = this.scene;
    const tree = treeOf(view, box.id);
    const node = Math.abs(box.id);
    if (box.kind === "mark" || matches.names[tree.name[node]]) return MATCH_COLOUR;
    return colourOf(profile, tree, node);
  }

  /** @param {Box} box */
  elementOf(box) {
    const { profile, view } = this.scene;
    const tree = treeOf(view, box.id);
    const node = Math.abs(box.id);
    const name = profile.names[tree.name[node]];
    const y = this.topOf(box.row);
    const height = this.frameHeight;

    const given = name.extra?.firstElementChild;
    const group = given ? document.importNode(given) : svgElement("g", {});
    const shape = { x: box.x, y, width: box.width - GAP, height, rx: 2 };
    const rect = svgElement("rect", { ...shape, fill: this.fillOf(box) });
    if (box.kind === "caller") group.classList.add("caller");
    if (tree.old.length && !tree.total[node]) rect.classList.add("vanished");
    group.append(svgElement("title", {}, tooltip(profile, tree, node)), rect);
    const text = label(name, Math.floor((box.width - LABEL_INSET - 1) / this.letterWidth));
    const baseline = y + height / 2 + this.fontSize * HALF_LETTER_HEIGHT;
    if (text) group.append(svgElement("text", { x: box.x + LABEL_INSET, y: baseline }, text));
    return group;
  }

  paint() {
    const { scrollTop, clientHeight } = this.scroller;
    const edges = [this.rowAt(scrollTop), this.rowAt(scrollTop + clientHeight)];
    const inView = this.layout.rows.slice(
      Math.max(0, Math.min(...edges) - 1),
      Math.max(...edges) + 2,
    );
    const painted = document.createDocumentFragment();
    /** @type {Map<string, string>} */
    const slivers = new Map();
    for (const box of inView.flat()) {
      if (box.width >= NARROWEST_ELEMENT) {
        painted.append(this.elementOf(box));
        continue;
      }
      const fill = this.fillOf(box);
      const width = box.width.toFixed(2);
      const corner = `${box.x.toFixed(2)} ${this.topOf(box.row)}`;
      const outline = `M${corner}h${width}v${this.frameHeight}h-${width}z`;
      slivers.set(fill, (slivers.get(fill) ?? "") + outline);
    }
    for (const [fill, d] of slivers) painted.append(svgElement("path", { fill, d }));
    this.frames.replaceChildren(painted);
    this.paintedAt = scrollTop;
    this.fromBase = this.inverted ? scrollTop : this.height - scrollTop - clientHeight;
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const sheet = this.sheet.getBoundingClientRect();
    const x = event.clientX - sheet.left;
    const row = this.layout.rows[this.rowAt(event.clientY - sheet.top)] ?? [];
    /* The pointer moves in whole pixels, and a frame may lie between two. */
    /** @param {number} slack */
    const within = (slack) =>
      row.find((box) => x >= box.x - slack && x < box.x + box.width + slack);
    return within(0) ?? within(1);
  }

  /**
   * @param {Box | undefined} box
   * @param {boolean} reveal scroll to it, if need be
   */
  outline(box, reveal) {
    const y = box ? this.topOf(box.row) : 0;
    const place = { x: box?.x ?? 0, y, width: box?.width ?? 0, height: this.frameHeight };
    for (const [key, value] of Object.entries(place)) this.cursor.setAttribute(key, String(value));
    if (box && reveal) {
      const lowestTop = y + this.rowHeight + PADDING - this.scroller.clientHeight;
      this.scroller.scrollTop = Math.min(y - PADDING, Math.max(lowestTop, this.scroller.scrollTop));
    }
  }
}
