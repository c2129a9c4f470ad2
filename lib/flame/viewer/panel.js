/* The bars above and below the graph, and the list of keys. */
import { isWithin, selfOf, treeOf } from "./views.js";
import { firstMatchFrom } from "./search.js";
import { amount, changeInWords, grouped, percent } from "./names.js";
import { svgElement } from "./graph.js";

/**
 * @typedef {object} Command
 * @property {string} id
 * @property {string[]} keys
 * @property {string} help
 * @property {() => void} run
 * @property {string} [button] its label, if it has one
 * @property {boolean} [bySearch] the button stands beside the search box
 * @property {() => boolean} [isOn]
 * @property {() => boolean} [isPossible]
 */

const XHTML = "http://www.w3.org/1999/xhtml";
const DOT = " \u00b7 ";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function html(tag, properties, ...children) {
  const element = /** @type {HTMLElementTagNameMap[Tag]} */ (document.createElementNS(XHTML, tag));
  element.append(...children);
  return Object.assign(element, properties);
}

/** @param {Command[]} commands */
function helpTable(commands) {
  const rows = commands.map(({ keys, help }) => {
    const caps = keys.flatMap((key) => [html("kbd", {}, key.replace("Arrow", "")), " "]);
    return html("tr", {}, html("td", {}, ...caps), html("td", {}, help));
  });
  const advice = "Click a frame to zoom. Commands act on the outlined frame, or the zoomed one.";
  return html(
    "div",
    { id: "help", hidden: true },
    html("p", {}, advice),
    html("table", {}, ...rows),
  );
}

/**
 * @param {string} className
 * @param {Node[]} children
 */
function block(className, ...children) {
  return html("div", { className }, ...children);
}

/** @param {Command} command */
function makeButton({ id, keys, help, button, run }) {
  return html("button", { id, title: `${help} (${keys[0]})`, textContent: button, onclick: run });
}

/** @param {HTMLElement} app */
function replacePicture(app) {
  const page = svgElement("foreignObject", { width: "100%", height: "100%" });
  page.append(app);
  document.documentElement.removeAttribute("viewBox");
  document.documentElement.setAttribute("style", "width: 100vw; height: 100vh");
  document.getElementById("picture")?.replaceWith(page);
}

/**
 * What the view's `tree` and `callers` hold, which --reverse swaps.
 * @param {import("./views.js").View} view
 */
function sidesOf(view) {
  return view.tree.reversed ? ["callers", "callees"] : ["callees", "callers"];
}

/** @param {import("./layout.js").Scene} scene */
function matchesInWords({ profile, view, state, matches }) {
  const count = matches.ids.length;
  if (!state.search) return "";
  if (!count) return matches.isValid ? "No match" : "Not a regular expression";
  const shares = matches.totals.map((total, side) => {
    const where = view.callers ? ` in ${sidesOf(view)[side]}` : "";
    return percent(total, profile.number("whole")) + where;
  });
  const index = firstMatchFrom(matches, state.zoom);
  const position = matches.ids[index] === state.zoom ? `${grouped(index + 1)} of ` : "";
  const frames = `${grouped(count)} frame${count === 1 ? "" : "s"}`;
  return `Matched: ${shares.join(", ")}${DOT}${position}${frames}`;
}

export class Panel {
  /**
   * Replaces the picture.
   * @param {import("./profile.js").Profile} profile
   * @param {Command[]} commands
   */
  constructor(profile, commands) {
    /** @type {Map<Command, HTMLButtonElement>} */
    this.buttons = new Map();
    for (const command of commands) {
      if (command.button) this.buttons.set(command, makeButton(command));
    }
    const words = { placeholder: "Search (regex)", ariaLabel: "Search" };
    this.search = html("input", { id: "search", spellcheck: false, ...words });
    this.scroller = html("div", { id: "scroller", tabIndex: -1 });
    this.help = helpTable(commands);
    this.name = html("div", { id: "details" });
    this.numbers = html("div", { id: "numbers" });
    this.matched = html("div", { id: "matched", role: "status" });
    this.note = html("div", { id: "footer" });

    const middle = block("middle", this.scroller, this.help);
    const lines = [block("line", this.name, this.matched), block("line", this.numbers, this.note)];
    const footer = html("footer", {}, ...lines);
    replacePicture(html("div", { id: "app" }, this.makeHeader(profile), middle, footer));
    document.title = profile.text("title");
  }

  /** @param {import("./profile.js").Profile} profile */
  makeHeader(profile) {
    const words = ["title", "subtitle"].map((id) => {
      return html("div", { id, title: profile.text(id) }, profile.text(id));
    });
    const [views, search] = [block("group"), block("group", this.search)];
    for (const [command, element] of this.buttons) {
      (command.bySearch ? search : views).append(element);
    }
    return html("header", {}, block("words", ...words), views, search);
  }

  /**
   * @param {import("./layout.js").Scene} scene
   * @param {number} id
   */
  describeFrame({ profile, view, state }, id) {
    const tree = treeOf(view, id);
    const node = Math.abs(id);
    const zoomed = treeOf(view, state.zoom).total[Math.abs(state.zoom)];
    const isInZoomed = (state.zoom || state.focus) && zoomed && isWithin(view, id, state.zoom);
    /** @type {(what: string, steps: number) => string} */
    const figure = (what, steps) => {
      const ofAll = `${percent(steps, profile.number("whole"))} of all`;
      const ofZoomed = isInZoomed ? `, ${percent(steps, zoomed)} of zoomed` : "";
      return `${what} ${amount(profile, steps)} (${ofAll}${ofZoomed})`;
    };
    const figures = [figure("total", tree.total[node]), figure("self", selfOf(view, id))];
    if (tree.old.length) {
      const was = profile.number("negate") ? "first" : "was";
      figures.push(
        `${was} ${amount(profile, tree.old[node])} (${changeInWords(profile, tree, node)})`,
      );
    }
    this.numbers.textContent = figures.join(DOT);
    this.showName(profile.text("name-type"), profile.names[tree.name[node]]);

    for (const [command, element] of this.buttons) {
      element.disabled = command.isPossible?.() === false;
      if (command.isOn) element.setAttribute("aria-pressed", String(command.isOn()));
    }
  }

  /**
   * Template arguments give way if they would push the function's own name out of sight.
   * @param {string} type
   * @param {import("./profile.js").Name} name
   */
  showName(type, { text, brief }) {
    const line = this.name;
    line.title = text;
    line.textContent = `${type} ${text}`;
    if (brief !== text && line.scrollWidth > line.clientWidth)
      line.textContent = `${type} ${brief}`;
  }

  /** @param {import("./layout.js").Scene} scene */
  describeView(scene) {
    const { profile, view, state, matches } = scene;
    if (this.search.value !== state.search) this.search.value = state.search;
    this.search.setAttribute("aria-invalid", String(!matches.isValid));
    this.matched.textContent = matchesInWords(scene);

    const hidden = state.hidden.length + state.hiddenHere.length;
    const [above, below] = profile.number("inverted") ? sidesOf(view).reverse() : sidesOf(view);
    const notes = [
      view.callers && `${above} above, ${below} below`,
      view.note,
      hidden && `${hidden} hidden`,
      profile.text("footer"),
    ];
    this.note.textContent = this.note.title = notes.filter(Boolean).join(DOT);
  }
}
