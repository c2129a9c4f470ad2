/* The page: the bars above and below the graph, and the list of keys. */
import { GROUPINGS, cssColour } from "./colours.js";
import { HASH_OF_WORD } from "./address.js";
import { block, html, svgElement } from "./dom.js";
import { DOT, amount, changeInWords, grouped, percent } from "./names.js";
import { wholeInWords } from "./scene.js";
import { firstMatchFrom } from "./search.js";
import { functionSums, isZoomed, zoomedTotal } from "./sums.js";
import { isWithin, selfOf, sidesOf, treeOf } from "./views.js";

/** @typedef {import("./commands.js").Command} Command */
/** @typedef {import("./scene.js").Scene} Scene */

/** What the viewer's bars take beyond the picture's captions, and the least that is of use. */
const ROOM_FOR_BARS = 100;
const LOWEST_PAGE = 450;

/** @param {Command[]} commands */
function makeHelp(commands) {
  const rows = commands.map(({ keys, help }) => {
    const caps = keys.flatMap((key) => [html("kbd", {}, key.replace("Arrow", "")), " "]);
    return block("key", html("span", {}, ...caps), help);
  });
  const advice = "Click a frame to zoom. Commands act on the outlined frame, or the zoomed one.";
  return html("div", { id: "help", hidden: true }, html("p", {}, advice), block("keys", ...rows));
}

/** @param {Command} command */
function makeButton({ id, keys, help, button, run }) {
  return html("button", { id, title: `${help} (${keys[0]})`, textContent: button, onclick: run });
}

/**
 * An <object> with no size of its own takes the root's width and height. So those stay, and the
 * root is made to fill its window by limits on them.
 * @param {HTMLElement} app
 */
function replacePicture(app) {
  const root = document.documentElement;
  const page = svgElement("foreignObject", { width: "100%", height: "100%" }, app);
  root.removeAttribute("viewBox");
  const height = Math.max(LOWEST_PAGE, Number(root.getAttribute("height")) + ROOM_FOR_BARS);
  root.setAttribute("height", String(height));
  root.classList.add("viewer");
  document.getElementById("picture")?.replaceWith(page);
}

/** @param {Scene} scene */
function matchesInWords({ view, state, matches, zoom, whole }) {
  const count = matches.ids.length;
  if (!state.search) return "";
  if (!count) return matches.isValid ? "No match" : "Not a regular expression";
  const shares = matches.totals.map((total, side) => {
    const where = view.callers ? ` in ${sidesOf(view)[side]}` : "";
    return percent(total, whole) + where;
  });
  const index = firstMatchFrom(matches, zoom);
  const position = matches.ids[index] === zoom ? `${grouped(index + 1)} of ` : "";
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
    this.buttons = commands
      .filter(({ button }) => button)
      .map((command) => ({ command, element: makeButton(command) }));
    const words = { placeholder: "Search (regex)", ariaLabel: "Search" };
    this.search = html("input", { id: "search", spellcheck: false, ...words });
    this.scroller = html("div", { id: "scroller", tabIndex: -1 });
    this.side = html("aside", {});
    this.help = makeHelp(commands);
    this.name = html("div", { id: "details" });
    this.numbers = html("div", { id: "numbers" });
    this.matched = html("div", { id: "matched", role: "status" });
    this.note = html("div", { id: "footer" });
    this.notice = html("div", { id: "notice", role: "status" });
    this.legend = html("div", { id: "legend" });

    this.header = this.makeHeader(profile);
    const middle = block("middle", block("graph", this.scroller), this.side);
    const lines = [block("line", this.name, this.matched), this.numbers];
    const footer = html(
      "footer",
      {},
      ...lines,
      block("notes", this.notice, this.legend, this.note),
    );
    const className = profile.tree.old.length ? "differential" : "";
    replacePicture(html("div", { id: "app", className }, this.header, middle, footer, this.help));
    document.title = profile.text("title");
  }

  /** @param {Command["place"]} place */
  buttonsAt(place) {
    return this.buttons.flatMap(({ command, element }) => (command.place === place ? element : []));
  }

  /** @param {import("./profile.js").Profile} profile */
  makeHeader(profile) {
    const words = ["title", "subtitle"].map((id) => {
      return html("div", { id, title: profile.text(id) }, profile.text(id));
    });
    const views = block("group", ...this.buttonsAt(undefined));
    const search = block("group", this.search, ...this.buttonsAt("search"));
    return html("header", {}, block("words", ...words), block("controls", views, search));
  }

  /**
   * @param {Scene} scene
   * @param {number} id
   */
  describeFrame(scene, id) {
    const { view, zoom } = scene;
    const { total, old, name } = treeOf(view, id);
    const node = Math.abs(id);
    const weights = { total: total[node], self: selfOf(scene.profile, view, id), old: old[node] };
    this.describe(scene, name[node], weights, isWithin(view, id, zoom));
  }

  /**
   * @param {Scene} scene
   * @param {number} id
   */
  describeFunction(scene, id) {
    const { now, old } = functionSums(scene);
    this.describe(
      scene,
      id,
      { total: now.total[id], self: now.self[id], old: old.total[id] },
      true,
    );
  }

  /**
   * @param {Scene} scene
   * @param {number} name
   * @param {{total: number, self: number, old: number}} weights
   * @param {boolean} isInZoomed
   */
  describe(scene, name, { total, self, old }, isInZoomed) {
    const { profile } = scene;
    const zoomed = isZoomed(scene) && isInZoomed ? zoomedTotal(scene) : 0;
    /** @type {(what: string, steps: number) => string} */
    const figure = (what, steps) => {
      const ofAll = `${percent(steps, scene.whole)} of ${wholeInWords(scene)}`;
      const ofZoomed = zoomed ? `, ${percent(steps, zoomed)} of zoomed` : "";
      return `${what} ${amount(profile, steps)} (${ofAll}${ofZoomed})`;
    };
    const figures = [figure("total", total), figure("self", self)];
    if (profile.tree.old.length) figures.push(changeInWords(scene, total, old));
    this.numbers.textContent = figures.join(DOT);
    this.showName(profile.text("name-type"), profile.names[name]);
  }

  /**
   * In place of a frame's name and numbers.
   * @param {string} words
   */
  say(words) {
    this.name.textContent = words;
    this.numbers.textContent = "";
  }

  updateButtons() {
    for (const { command, element } of this.buttons) {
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

  /** @param {import("./colours.js").Grouping | undefined} grouping */
  showLegend(grouping) {
    const entries = (grouping?.legend ?? []).map(({ label, colour }) => {
      const swatch = html("i", {});
      swatch.style.background = cssColour(colour);
      return html("span", {}, swatch, label);
    });
    this.legend.replaceChildren(...entries);
  }

  /**
   * @param {Scene} scene
   * @param {string} linkNotice
   */
  describeView(scene, linkNotice) {
    const { profile, view, state, matches, hiddenCount } = scene;
    if (this.search.value !== state.search) this.search.value = state.search;
    this.search.setAttribute("aria-invalid", String(!matches.isValid));
    this.matched.textContent = matchesInWords(scene);

    const [above, below] = profile.number("inverted") ? sidesOf(view).reverse() : sidesOf(view);
    const isGrouped = GROUPINGS.has(state.colour);
    const notes = [
      view.callers && `${above} above, ${below} below`,
      view.cutAt && `callers are shown ${view.cutAt} deep`,
      hiddenCount && `${hiddenCount} hidden`,
      profile.places && !isZoomed(scene) && !scene.chosen && "click a frame for its lines",
      /* What red and blue mean holds only while frames have the colours of their changes. */
      ...profile
        .text("footer")
        .split(DOT)
        .filter((note) => !(isGrouped && /^red /.test(note))),
    ];
    this.note.textContent = notes.filter(Boolean).join(DOT);
    const notices = [scene.zoomNotice, ...scene.notices, linkNotice];
    this.notice.textContent = notices.filter(Boolean).join(DOT).replace(HASH_OF_WORD, "");
  }
}
