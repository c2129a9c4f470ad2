/* The bars above and below the graph, and the list of keys. */
import { treeOf } from "./views.js";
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

const DOT = " \u00b7 ";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function html(tag, properties, ...children) {
  const element = /** @type {HTMLElementTagNameMap[Tag]} */ (document.createElementNS("http://www.w3.org/1999/xhtml", tag));
  element.append(...children);
  return Object.assign(element, properties);
}

/** @param {Command[]} commands */
function helpTable(commands) {
  const rows = commands.map(({ keys, help }) => {
    const caps = keys.flatMap((key) => [html("kbd", {}, key.replace("Arrow", "")), " "]);
    return html("tr", {}, html("td", {}, ...caps), html("td", {}, help));
  });
  const advice = "Click a frame to zoom. Keys and buttons act on the outlined frame, or else on the zoomed one.";
  return html("div", { id: "help", hidden: true }, html("p", {}, advice), html("table", {}, ...rows));
}

export class Panel {
  /**
   * Replaces the picture.
   * @param {import("./profile.js").Profile} profile
   * @param {Command[]} commands
   */
  constructor(profile, commands) {
    this.buttons = commands.flatMap((command) => {
      const title = `${command.help} (${command.keys[0]})`;
      const properties = { id: command.id, title, onclick: command.run };
      return command.button ? [{ command, element: html("button", properties, command.button) }] : [];
    });
    /** @param {boolean} bySearch */
    const buttons = (bySearch) => this.buttons.filter((each) => !each.command.bySearch !== bySearch).map((each) => each.element);

    this.search = html("input", { id: "search", placeholder: "Search (regex)", ariaLabel: "Search", spellcheck: false });
    this.scroller = html("div", { id: "scroller", tabIndex: -1 });
    this.help = helpTable(commands);
    this.name = html("div", { id: "details" });
    this.numbers = html("div", { id: "numbers" });
    this.matched = html("div", { id: "matched", role: "status" });
    this.note = html("div", { id: "footer" });

    const title = profile.text("title");
    const header = html(
      "header",
      {},
      html("div", { className: "words" }, html("div", { id: "title", title }, title), html("div", { id: "subtitle" }, profile.text("subtitle"))),
      html("div", { className: "group" }, ...buttons(false)),
      html("div", { className: "group" }, this.search, ...buttons(true)),
    );
    const footer = html(
      "footer",
      {},
      html("div", { className: "line" }, this.name, this.matched),
      html("div", { className: "line" }, this.numbers, this.note),
    );
    const page = svgElement("foreignObject", { width: "100%", height: "100%" });
    page.append(html("div", { id: "app" }, header, this.scroller, this.help, footer));

    const root = document.documentElement;
    root.removeAttribute("viewBox");
    root.setAttribute("style", "width: 100vw; height: 100vh");
    document.getElementById("picture")?.replaceWith(page);
    document.title = title;
  }

  toggleHelp() {
    this.scroller.hidden = this.help.hidden;
    this.help.hidden = !this.help.hidden;
  }

  /**
   * @param {import("./layout.js").Scene} scene
   * @param {number} id
   */
  describeFrame({ profile, view, state }, id) {
    const tree = treeOf(view, id);
    const node = Math.abs(id);
    const zoomed = treeOf(view, state.zoom).total[Math.abs(state.zoom)];
    /** @type {(what: string, steps: number) => string} */
    const figure = (what, steps) => {
      const ofZoomed = (state.zoom || state.focus) && steps <= zoomed ? `, ${percent(steps, zoomed)} of zoomed` : "";
      return `${what} ${amount(profile, steps)} (${percent(steps, profile.number("whole"))} of all${ofZoomed})`;
    };

    let self = tree.self[node];
    for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
      if (!tree.name[child]) self += tree.self[child];
    }
    /* Bottom-up, a function's own time is the first row, and the rest is whom it was spent for. */
    if (tree.reversed) self = tree === view.tree && tree.parent[node] === 0 ? tree.total[node] : 0;
    const figures = [figure("total", tree.total[node]), figure("self", self)];
    if (tree.old.length) figures.push(`was ${amount(profile, tree.old[node])} (${changeInWords(profile, tree, node)})`);

    this.name.textContent = this.name.title = `${profile.text("name-type")} ${profile.names[tree.name[node]].text}`;
    this.numbers.textContent = figures.join(DOT);
    for (const { command, element } of this.buttons) {
      element.disabled = command.isPossible?.() === false;
      if (command.isOn) element.setAttribute("aria-pressed", String(command.isOn()));
    }
  }

  /** @param {import("./layout.js").Scene} scene */
  describeView({ profile, view, state, matches }) {
    if (this.search.value !== state.search) this.search.value = state.search;
    this.search.setAttribute("aria-invalid", String(!matches.isValid));
    const count = matches.ids.length;
    const position = matches.ids.indexOf(state.zoom) + 1;
    const frames = `${position ? `${grouped(position)} of ` : ""}${grouped(count)} frame${count === 1 ? "" : "s"}`;
    const found = count ? `Matched: ${percent(matches.total, profile.number("whole"))}${DOT}${frames}` : "No match";
    this.matched.textContent = state.search && (matches.isValid ? found : "Not a regular expression");

    const hidden = state.hidden.length + state.hiddenHere.length;
    const sides = profile.number("inverted") ? "callers above, callees below" : "callees above, callers below";
    const notes = [view.callers && sides, view.note, hidden && `${hidden} hidden`, profile.text("footer")];
    this.note.textContent = notes.filter(Boolean).join(DOT);
  }
}
