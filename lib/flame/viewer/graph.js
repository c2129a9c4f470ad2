/* Paints the rows that are in view, and tells which frame is at a point. */
import { AXIS_HEIGHT } from "./axis.js";
import { MATCH_COLOUR, colourOf, cssColour, faded } from "./colours.js";
import { setAttributes, svgElement } from "./dom.js";
import { drawLanes } from "./lane_marks.js";
import { Lanes } from "./lanes.js";
import { MARGIN, layOut } from "./layout.js";
import { label, tooltip } from "./names.js";
import { isInLanes } from "./scene.js";
import { nameOf, treeOf } from "./views.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./scene.js").Scene} Scene */

/** Narrower frames are drawn together, as one path for each colour. */
const NARROWEST_ELEMENT = 3;
const LABEL_INSET = 3;
const HALF_LETTER_HEIGHT = 0.35;
const GAP = 0.5;
const PADDING = 8;
const ROWS_OF_CONTEXT = 4;

export class Graph {
  /**
   * @param {HTMLElement} scroller
   * @param {Scene} scene
   */
  constructor(scroller, scene) {
    const { profile } = scene;
    this.scroller = scroller;
    this.scene = scene;
    this.rowHeight = profile.number("row-height");
    this.frameHeight = this.rowHeight > 2 ? this.rowHeight - 1 : this.rowHeight;
    this.fontSize = profile.number("font-size");
    this.letterWidth = this.fontSize * profile.number("font-width");
    this.inverted = profile.number("inverted") > 0;
    this.lanes =
      profile.ownSpans.length && profile.timeline && new Lanes(profile, profile.timeline);
    /** @type {import("./colours.js").Grouping | undefined} */
    this.grouping = undefined;
    /** @type {import("./layout.js").Layout} */
    this.layout = { rows: [], boxes: new Map(), lanes: [] };
    this.span = this.height = this.headroom = 0;
    /** Of the scroller, when the frames were laid out. */
    this.size = "";
    this.paintedAt = NaN;
    /* Kept here, since the scroller's own figures no longer give it once the window is resized. */
    this.fromBase = 0;
    /* A page that is hidden has no size, so scrolling has to wait until it is shown. */
    this.mustScrollToZoomed = true;
    /** The function whose frames are outlined, or 0. */
    this.marked = 0;

    this.frames = svgElement("g", { id: "frames" });
    this.marks = svgElement("path", { id: "marks" });
    this.cursor = svgElement("rect", { id: "cursor", rx: 2 });
    this.times = svgElement("g", { id: "times" });
    this.sheet = svgElement("svg", { width: "100%", "font-size": this.fontSize });
    this.sheet.append(this.frames, this.marks, this.cursor, this.times);
    scroller.append(this.sheet);
    scroller.addEventListener("scroll", () => {
      if (scroller.clientHeight && scroller.scrollTop !== this.paintedAt) this.paint();
    });
  }

  /** @param {number} row */
  topOf(row) {
    const fromBase = PADDING + row * this.rowHeight;
    return this.inverted ? this.headroom + fromBase : this.height - fromBase - this.rowHeight;
  }

  /** @param {number} y */
  rowAt(y) {
    const fromBase = this.inverted ? y - this.headroom : this.height - y;
    return Math.floor((fromBase - PADDING) / this.rowHeight);
  }

  /**
   * How far from the base to scroll, for the zoomed frame and what is beyond it to be in view.
   * @param {number} room
   */
  distanceToZoomed(room) {
    const { zoom, view } = this.scene;
    const { boxes, lanes } = this.layout;
    const [busiest] = [...lanes].sort((a, b) => b.covered - a.covered);
    if (busiest && !zoom) return busiest.row * this.rowHeight;
    const zoomed = (boxes.get(zoom)?.row ?? 0) * this.rowHeight;
    const context = ROWS_OF_CONTEXT * this.rowHeight;
    if (zoom < 0) return zoomed + context - room;
    return zoomed - (view.callers && !zoom ? room / 2 : context);
  }

  /**
   * @param {Scene} scene
   * @param {boolean} toZoomed scroll to the zoomed frame; otherwise keep the distance from the root
   */
  show(scene, toZoomed) {
    const { scroller, lanes } = this;
    const room = scroller.clientHeight;
    this.scene = scene;
    this.mustScrollToZoomed ||= toZoomed;
    this.size = `${scroller.clientWidth} ${room}`;
    if (!room) return;
    this.span = Math.max(1, scroller.clientWidth - 2 * MARGIN);
    this.layout =
      lanes && isInLanes(scene) ? lanes.layOut(scene, this.span) : layOut(scene, this.span);
    this.headroom = this.layout.times ? AXIS_HEIGHT : 0;
    const rowsHeight = this.layout.rows.length * this.rowHeight;
    this.height = Math.max(room, this.headroom + rowsHeight + 2 * PADDING);
    this.sheet.setAttribute("height", String(this.height));
    const fromBase = this.mustScrollToZoomed ? this.distanceToZoomed(room) : this.fromBase;
    this.mustScrollToZoomed = false;
    scroller.scrollTop = this.inverted ? fromBase : this.height - fromBase - room;
    this.paint();
  }

  fitsScroller() {
    return this.size === `${this.scroller.clientWidth} ${this.scroller.clientHeight}`;
  }

  /** @param {Box} box */
  fillOf(box) {
    const { profile, view, matches } = this.scene;
    const isMatch = box.kind === "mark" || matches.names[nameOf(view, box.id)];
    if (isMatch) return cssColour(MATCH_COLOUR);
    const colour = colourOf(profile, this.grouping, treeOf(view, box.id), Math.abs(box.id));
    return cssColour(box.kind === "caller" ? faded(colour) : colour);
  }

  /**
   * @param {number} x
   * @param {number} row
   * @param {string} text
   */
  labelAt(x, row, text) {
    const y = this.topOf(row) + this.frameHeight / 2 + this.fontSize * HALF_LETTER_HEIGHT;
    return svgElement("text", { x: x + LABEL_INSET, y }, text);
  }

  /** @param {Box} box */
  labelOf({ id, width }) {
    const { profile, view } = this.scene;
    const columns = Math.floor((width - LABEL_INSET - 1) / this.letterWidth);
    return label(profile.names[nameOf(view, id)], columns);
  }

  /** @param {Box} box */
  elementOf(box) {
    const { profile, view } = this.scene;
    const tree = treeOf(view, box.id);
    const node = Math.abs(box.id);
    const name = profile.names[tree.name[node]];

    const given = name.extra?.firstElementChild;
    const group = given ? document.importNode(given) : svgElement("g", {});
    const shape = { x: box.x, y: this.topOf(box.row), width: box.width - GAP, rx: 2 };
    const rect = svgElement("rect", { ...shape, height: this.frameHeight, fill: this.fillOf(box) });
    if (view.callers && !box.id) group.classList.add("chosen");
    if (tree.old.length && !tree.total[node]) rect.classList.add("vanished");
    group.append(svgElement("title", {}, tooltip(this.scene, tree, node)), rect);
    const text = this.labelOf(box);
    if (text) group.append(this.labelAt(box.x, box.row, text));
    return group;
  }

  /** @param {Box} box */
  pathOf({ x, row, width }) {
    const length = width.toFixed(2);
    return `M${x.toFixed(2)} ${this.topOf(row)}h${length}v${this.frameHeight}h-${length}z`;
  }

  boxesInView() {
    const { scrollTop, clientHeight } = this.scroller;
    const edges = [this.rowAt(scrollTop), this.rowAt(scrollTop + clientHeight)];
    return this.layout.rows
      .slice(Math.max(0, Math.min(...edges) - 1), Math.max(0, Math.max(...edges) + 2))
      .flat();
  }

  paint() {
    const { scrollTop, clientHeight } = this.scroller;
    const painted = document.createDocumentFragment();
    /** @type {Map<string, string>} */
    const slivers = new Map();
    for (const box of this.boxesInView()) {
      if (box.width >= NARROWEST_ELEMENT) {
        painted.append(this.elementOf(box));
        continue;
      }
      const fill = this.fillOf(box);
      slivers.set(fill, (slivers.get(fill) ?? "") + this.pathOf(box));
    }
    for (const [fill, d] of slivers) painted.append(svgElement("path", { fill, d }));
    this.frames.replaceChildren(painted);
    if (this.lanes) this.times.replaceChildren(...drawLanes(this, this.lanes.timeline));
    this.mark(this.marked);
    this.paintedAt = scrollTop;
    this.fromBase = this.inverted ? scrollTop : this.height - scrollTop - clientHeight;
  }

  /**
   * Outlines every frame of a function.
   * @param {number} id 0 for none
   */
  mark(id) {
    const { profile, view } = this.scene;
    this.marked = id;
    const boxes = id ? this.boxesInView() : [];
    const own = boxes.filter((box) => profile.functions[nameOf(view, box.id)] === id);
    this.marks.setAttribute("d", own.map((box) => this.pathOf(box)).join(""));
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
    const [x, width] = [box?.x ?? 0, box?.width ?? 0];
    setAttributes(this.cursor, { x, y, width, height: this.frameHeight });
    if (box && reveal) {
      const lowestTop = y + this.rowHeight + PADDING - this.scroller.clientHeight;
      const highestTop = y - PADDING - this.headroom;
      this.scroller.scrollTop = Math.min(highestTop, Math.max(lowestTop, this.scroller.scrollTop));
    }
  }
}
