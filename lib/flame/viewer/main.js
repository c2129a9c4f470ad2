/* The viewer: what each key, button and click does. */
import { readProfile } from "./profile.js";
import { makeView, parentOf, treeOf } from "./views.js";
import { isByWidth, stateFromUrl, stateToUrl } from "./state.js";
import { findMatches, firstMatchFrom } from "./search.js";
import { Graph } from "./graph.js";
import { Panel } from "./panel.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./layout.js").Scene} Scene */

const profile = readProfile(document.getElementsByTagName("profile")[0]);

/**
 * Makes again only what the change of state calls for. A URL may have been edited, or made for
 * another profile, so what the state names need not exist.
 * @param {State} wanted
 * @param {Scene} [before]
 * @returns {Scene}
 */
function makeScene(wanted, before) {
  const state = { ...wanted, focus: wanted.focus < profile.names.length ? wanted.focus : 0 };
  /** @param {(keyof State)[]} keys */
  const keeps = (...keys) => keys.every((key) => String(state[key]) === String(before?.state[key]));
  const sameView = before && keeps("bottomUp", "focus", "hidden", "hiddenHere");
  const view = sameView ? before.view : makeView(profile, state);
  const sameMatches = sameView && keeps("search", "matchCase");
  const matches = sameMatches ? before.matches : findMatches(profile, view, state);

  const tree = state.zoom < 0 ? view.callers : view.tree;
  const node = Math.abs(state.zoom);
  if (!tree?.name[node] || !tree.width[node]) state.zoom = 0;
  return { profile, view, matches, state };
}

let scene = makeScene(stateFromUrl());
/** @type {import("./layout.js").Box | undefined} */
let outlined;

const subject = () => outlined?.id ?? scene.state.zoom;
const subjectName = () => treeOf(scene.view, subject()).name[Math.abs(subject())];
const isDerived = () => scene.state.bottomUp || scene.state.focus > 0;

/**
 * @param {import("./layout.js").Box | undefined} box
 * @param {boolean} reveal
 */
function outline(box, reveal = false) {
  outlined = box;
  graph.outline(box, reveal);
  panel.describeFrame(scene, subject());
}

/** @param {State} state */
function show(state) {
  const before = scene;
  scene = makeScene(state, before);
  panel.describeView(scene);
  graph.show(scene, scene.view !== before.view || scene.state.zoom !== before.state.zoom);
  outline(undefined);
}

/**
 * @param {Partial<State>} changes
 * @param {boolean} isStep
 */
function update(changes, isStep = true) {
  panel.help.hidden = true;
  show({ ...scene.state, ...changes });
  stateToUrl(scene.state, isStep);
}

/** @param {Partial<State>} changes */
function changeView(changes) {
  update({ zoom: 0, hiddenHere: [], bottomUp: false, focus: 0, ...changes });
}

function hide() {
  const { state, view } = scene;
  const id = subject();
  let zoom = state.zoom;
  if (id === zoom || outlined?.kind === "caller") zoom = parentOf(view, id);
  if (isDerived()) update({ zoom, hiddenHere: [...state.hiddenHere, id] });
  else update({ zoom, hidden: [...state.hidden, id] });
}

/** @param {number} direction */
function goToMatch(direction) {
  const { matches, state } = scene;
  const next = firstMatchFrom(matches, state.zoom + 1);
  const previous = firstMatchFrom(matches, state.zoom) - 1;
  update({ zoom: matches.ids.at((direction > 0 ? next : previous) % matches.ids.length) });
}

/** @param {number} direction */
function moveAlongRow(direction) {
  const box = graph.layout.boxes.get(subject());
  const row = graph.layout.rows[box?.row ?? 0];
  outline((box && row[row.indexOf(box) + direction]) ?? box, true);
}

/** @param {number} direction 1 is up the screen */
function moveAcrossRows(direction) {
  const box = graph.layout.boxes.get(subject());
  if (!box) return;
  const row = graph.layout.rows[box.row + (graph.inverted ? -direction : direction)] ?? [];
  const parent = parentOf(scene.view, box.id);
  const kin = row.filter(({ id }) => id === parent || parentOf(scene.view, id) === box.id);
  outline(kin.sort((a, b) => b.width - a.width)[0] ?? box, true);
}

async function copyName() {
  const { text } = profile.names[subjectName()];
  try {
    await navigator.clipboard.writeText(text);
    panel.note.textContent = "copied";
  } catch {
    panel.name.textContent = text;
    getSelection()?.selectAllChildren(panel.name);
    panel.note.textContent = "this page may not use the clipboard; the name is selected";
  }
}

function backOut() {
  if (!panel.help.hidden) panel.help.hidden = true;
  else if (scene.state.search) update({ search: "" });
  else update({ zoom: 0 });
}

const hasMatches = () => scene.matches.ids.length > 0;

/** @type {import("./panel.js").Command[]} */
const commands = [
  {
    id: "zoom",
    keys: ["Enter"],
    help: "Zoom to the frame",
    run: () => update({ zoom: subject() }),
  },
  {
    id: "zoom-out",
    keys: ["u", "Backspace"],
    help: "Zoom out one level",
    run: () => update({ zoom: parentOf(scene.view, scene.state.zoom) }),
  },
  {
    id: "reset",
    keys: ["0"],
    button: "Reset",
    help: "Show the whole graph again, with nothing hidden",
    run: () => changeView({ hidden: [] }),
    isPossible: () => isDerived() || scene.state.zoom !== 0 || scene.state.hidden.length > 0,
  },
  {
    id: "bottom-up",
    keys: ["b"],
    button: "Bottom-up",
    help: "Start from the functions that were running",
    run: () => changeView({ bottomUp: !scene.state.bottomUp }),
    isOn: () => scene.state.bottomUp,
  },
  {
    id: "focus",
    keys: ["f"],
    button: "Callers",
    help: "Merge every call of the function, with its callers and callees",
    run: () => changeView({ focus: subjectName() === scene.state.focus ? 0 : subjectName() }),
    isOn: () => scene.state.focus > 0,
    isPossible: () => subjectName() > 0,
  },
  {
    id: "hide",
    keys: ["h"],
    button: "Hide",
    help: "Hide the frame and all it calls",
    run: hide,
    isPossible: () => subject() !== 0,
  },
  {
    id: "unhide",
    keys: ["H"],
    help: "Show what was hidden",
    run: () => update({ hidden: [], hiddenHere: [] }),
  },
  {
    id: "sort",
    keys: ["s"],
    button: "Widest first",
    help: "Sort by width",
    run: () => update({ sort: isByWidth(scene.state) ? "name" : "width" }),
    isOn: () => isByWidth(scene.state),
  },
  { id: "copy", keys: ["c"], button: "Copy", help: "Copy the function's name", run: copyName },
  {
    id: "find",
    keys: ["/"],
    help: "Search by regular expression",
    run: () => panel.search.select(),
  },
  {
    id: "case",
    keys: ["i"],
    button: "Aa",
    bySearch: true,
    help: "Match case",
    run: () => update({ matchCase: !scene.state.matchCase }),
    isOn: () => scene.state.matchCase,
  },
  {
    id: "previous",
    keys: ["N"],
    button: "\u2039",
    bySearch: true,
    help: "Zoom to the previous match",
    run: () => goToMatch(-1),
    isPossible: hasMatches,
  },
  {
    id: "next",
    keys: ["n"],
    button: "\u203a",
    bySearch: true,
    help: "Zoom to the next match",
    run: () => goToMatch(1),
    isPossible: hasMatches,
  },
  {
    id: "left",
    keys: ["ArrowLeft"],
    help: "Outline the frame to the left",
    run: () => moveAlongRow(-1),
  },
  {
    id: "right",
    keys: ["ArrowRight"],
    help: "Outline the frame to the right",
    run: () => moveAlongRow(1),
  },
  {
    id: "up",
    keys: ["ArrowUp"],
    help: "Outline the widest frame above",
    run: () => moveAcrossRows(1),
  },
  {
    id: "down",
    keys: ["ArrowDown"],
    help: "Outline the widest frame below",
    run: () => moveAcrossRows(-1),
  },
  {
    id: "escape",
    keys: ["Escape"],
    help: "Close this list, end the search, or zoom out",
    run: backOut,
  },
  {
    id: "keys",
    keys: ["?"],
    button: "?",
    bySearch: true,
    help: "List the keys",
    run: () => panel.help.toggleAttribute("hidden"),
  },
];

/** @param {KeyboardEvent} event */
function onKeyInSearch(event) {
  if (event.key === "Escape") update({ search: "" });
  if (event.key === "Enter" || event.key === "Escape") panel.scroller.focus();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const isFind = event.key === "F3" || (event.key === "f" && (event.ctrlKey || event.metaKey));
  if (event.target === panel.search && !isFind) return onKeyInSearch(event);
  const isOnButton = event.target instanceof HTMLButtonElement;
  const pressesButton = event.key === "Enter" && isOnButton && !outlined;
  if ((hasModifier && !isFind) || pressesButton) return;
  const command = commands.find(({ keys }) => keys.includes(isFind ? "/" : event.key));
  if (command) event.preventDefault();
  if (command && command.isPossible?.() !== false) command.run();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const box = graph.boxAt(event);
  /* A frame that --nameattr made a link is followed; with Ctrl or Command it zooms. */
  const isLink = event.target instanceof Element && event.target.closest("a");
  if (!box || (isLink && !event.ctrlKey && !event.metaKey)) return;
  event.preventDefault();
  update({ zoom: box.id });
}

const panel = new Panel(profile, commands);
const graph = new Graph(panel.scroller, scene);
panel.describeView(scene);
graph.show(scene, true);
outline(undefined);
panel.scroller.focus({ preventScroll: true });

panel.scroller.addEventListener("click", onClick);
panel.scroller.addEventListener("mousemove", (event) => outline(graph.boxAt(event)));
panel.scroller.addEventListener("mouseleave", () => outline(undefined));
panel.search.addEventListener("input", () => {
  /* Back undoes a whole search, not each letter. */
  update({ search: panel.search.value }, !scene.state.search);
});
addEventListener("keydown", onKey);
addEventListener("popstate", () => show(stateFromUrl()));
addEventListener("resize", () => show(scene.state));
