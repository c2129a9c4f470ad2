/* What each key and button does. */
import { BOTTOM_UP_VIEW, WHOLE_VIEW } from "./address.js";
import { GROUPINGS } from "./colours.js";
import { isBottomUp, isByWidth, isInLanes } from "./scene.js";
import { firstMatchFrom } from "./search.js";
import { DEFAULT_TABLE_ORDER } from "./table.js";
import { parentOf, sidesOf } from "./views.js";

/** @typedef {import("./explorer.js").Explorer} Explorer */

/**
 * @typedef {object} Command
 * @property {string} id
 * @property {string[]} keys
 * @property {string} help
 * @property {() => void} run
 * @property {string} [button] its label, if it has one
 * @property {"search" | "strip"} [place] where the button stands, if not with the views
 * @property {() => boolean} [isOn]
 * @property {() => boolean} [isPossible]
 */

/**
 * That of the root of the function's callers view, which stands for all its stacks.
 * @param {Explorer} explorer
 */
function callersAddress(explorer) {
  const { addresses } = explorer;
  return `${sidesOf(addresses.whole)[0]};${addresses.wordOf(explorer.subjectFunction())}`;
}

/** @param {Explorer} explorer */
function showCallers(explorer) {
  const isShown = explorer.subjectFunction() === explorer.scene.view.tree.name[0];
  explorer.update({ at: isShown ? WHOLE_VIEW : callersAddress(explorer), chosen: "" });
}

/** @param {Explorer} explorer */
function hide(explorer) {
  const { state } = explorer.scene;
  const id = explorer.subject();
  const address = explorer.isSubjectChosen() ? callersAddress(explorer) : explorer.addressOf(id);
  explorer.show({ hidden: [...state.hidden, address] });
  /* The zoomed frame may have gone with it, and then the scene is at a caller. */
  explorer.zoomTo(explorer.scene.zoom);
}

/** @param {Explorer} explorer */
function changeColours(explorer) {
  const choices = ["", ...GROUPINGS.keys()];
  explorer.update({ colour: choices[choices.indexOf(explorer.scene.state.colour) + 1] ?? "" });
}

/** @param {Explorer} explorer */
async function copyName(explorer) {
  const { text } = explorer.profile.names[explorer.subjectFunction()];
  const { name, note } = explorer.panel;
  try {
    await navigator.clipboard.writeText(text);
    note.textContent = "copied";
  } catch {
    name.textContent = text;
    getSelection()?.selectAllChildren(name);
    note.textContent = "this page may not use the clipboard; the name is selected";
  }
}

/**
 * @param {Explorer} explorer
 * @param {number} direction
 */
function goToMatch(explorer, direction) {
  const { matches, zoom } = explorer.scene;
  const next = firstMatchFrom(matches, zoom + 1);
  const previous = firstMatchFrom(matches, zoom) - 1;
  explorer.zoomTo(matches.ids.at((direction > 0 ? next : previous) % matches.ids.length) ?? zoom);
}

/**
 * @param {Explorer} explorer
 * @param {number} across 1 is up the screen
 * @param {number} along 1 is to the right
 */
function moveOutline(explorer, across, along) {
  const { scene, graph } = explorer;
  const { rows, boxes } = graph.layout;
  const box = boxes.get(explorer.subject());
  explorer.panel.scroller.focus({ preventScroll: true });
  /* A chart with lanes has no root to start from. */
  if (!box) return explorer.outline(rows.flat()[0], true);
  const row = rows[box.row + (graph.inverted ? -across : across)] ?? [];
  const parent = parentOf(scene.view, box.id);
  const kin = row.filter(({ id }) => id === parent || parentOf(scene.view, id) === box.id);
  const next = along ? row[row.indexOf(box) + along] : kin.sort((a, b) => b.width - a.width)[0];
  explorer.outline(next ?? box, true);
}

/** @param {Explorer} explorer */
function backOut(explorer) {
  const { scene, panel } = explorer;
  if (!panel.help.hidden) panel.help.hidden = true;
  else if (scene.state.search) explorer.update({ search: "" });
  else if (scene.zoom || scene.chosen || !scene.selection) explorer.zoomTo(0);
  else explorer.update({ range: "", thread: "" });
}

/**
 * @param {Explorer} explorer
 * @returns {Command[]}
 */
function viewCommands(explorer) {
  const start = { at: WHOLE_VIEW, hidden: [], chosen: "", range: "", strip: "", thread: "" };
  const keysOfStart = /** @type {(keyof start)[]} */ (Object.keys(start));
  return [
    {
      id: "zoom",
      keys: ["Enter"],
      help: "Zoom to the frame",
      run: () => explorer.zoomTo(explorer.subject()),
    },
    {
      id: "zoom-out",
      keys: ["u", "Backspace"],
      help: "Zoom out one level",
      run: () => explorer.zoomTo(parentOf(explorer.scene.view, explorer.scene.zoom)),
    },
    {
      id: "reset",
      keys: ["0"],
      button: "Reset",
      help: "Show the whole graph, with nothing hidden",
      run: () => explorer.update(start),
      isPossible: () =>
        keysOfStart.some((key) => `${explorer.scene.state[key]}` !== `${start[key]}`),
    },
    {
      id: "bottom-up",
      keys: ["b"],
      button: "Bottom-up",
      help: "Start from the functions that were running",
      run: () => explorer.update({ at: isBottomUp(explorer.scene) ? WHOLE_VIEW : BOTTOM_UP_VIEW }),
      isOn: () => isBottomUp(explorer.scene),
    },
    {
      id: "focus",
      keys: ["f"],
      button: "Callers",
      help: "Merge the function's callers and callees",
      run: () => showCallers(explorer),
      isOn: () => explorer.scene.view.callers !== undefined,
      isPossible: () => explorer.subjectFunction() > 0,
    },
    {
      id: "hide",
      keys: ["h"],
      button: "Hide",
      help: "Hide the stacks through the frame",
      run: () => hide(explorer),
      isPossible: () => explorer.subject() !== 0 || explorer.isSubjectChosen(),
    },
    {
      id: "unhide",
      keys: ["H"],
      help: "Show what was hidden",
      run: () => explorer.update({ hidden: [] }),
    },
    {
      id: "sort",
      keys: ["s"],
      button: "Widest first",
      help: "Sort by width",
      run: () => explorer.update({ sort: isByWidth(explorer.scene) ? "name" : "width" }),
      isOn: () => isByWidth(explorer.scene),
      isPossible: () => !isInLanes(explorer.scene),
    },
    {
      id: "copy",
      keys: ["c"],
      button: "Copy",
      help: "Copy the function's name",
      run: () => copyName(explorer),
    },
    {
      id: "table",
      keys: ["t"],
      button: "Table",
      help: "List the functions by self and total",
      run: () => explorer.update({ table: explorer.scene.state.table ? "" : DEFAULT_TABLE_ORDER }),
      isOn: () => explorer.scene.state.table !== "",
    },
    {
      id: "colours",
      keys: ["k"],
      button: "Colours",
      help: "Colour by kind of code, then by package",
      run: () => changeColours(explorer),
      isOn: () => explorer.graph.grouping !== undefined,
    },
  ];
}

/**
 * @param {Explorer} explorer
 * @returns {Command[]}
 */
function searchCommands(explorer) {
  const hasMatches = () => explorer.scene.matches.ids.length > 0;
  return [
    {
      id: "find",
      keys: ["/"],
      help: "Search for text or a regular expression",
      run: () => explorer.panel.search.select(),
    },
    {
      id: "case",
      keys: ["i"],
      button: "Aa",
      place: "search",
      help: "Match case",
      run: () => explorer.update({ matchCase: explorer.scene.state.matchCase ? "" : "1" }),
      isOn: () => explorer.scene.state.matchCase !== "",
    },
    {
      id: "previous",
      keys: ["N"],
      button: "\u2039",
      place: "search",
      help: "Zoom to the previous match",
      run: () => goToMatch(explorer, -1),
      isPossible: hasMatches,
    },
    {
      id: "next",
      keys: ["n"],
      button: "\u203a",
      place: "search",
      help: "Zoom to the next match",
      run: () => goToMatch(explorer, 1),
      isPossible: hasMatches,
    },
  ];
}

/**
 * @param {Explorer} explorer
 * @returns {Command[]}
 */
export function makeCommands(explorer) {
  /** @type {(way: string, where: string, across: number, along: number) => Command} */
  const arrow = (way, where, across, along) => ({
    id: way,
    keys: [`Arrow${way}`],
    help: `Outline the ${where}`,
    run: () => moveOutline(explorer, across, along),
  });
  return [
    ...viewCommands(explorer),
    ...searchCommands(explorer),
    arrow("Left", "frame to the left", 0, -1),
    arrow("Right", "frame to the right", 0, 1),
    arrow("Up", "widest frame above", 1, 0),
    arrow("Down", "widest frame below", -1, 0),
    {
      id: "escape",
      keys: ["Escape"],
      help: "Close this list, end the search, or zoom out",
      run: () => backOut(explorer),
    },
    {
      id: "keys",
      keys: ["?"],
      button: "?",
      place: "search",
      help: "List the keys",
      run: () => explorer.panel.help.toggleAttribute("hidden"),
    },
  ];
}
