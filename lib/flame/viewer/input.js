/* Turns keys, typing and the pointer into commands. */

/** @typedef {import("./explorer.js").Explorer} Explorer */

/** A pointer that has been still for this long is no longer on its way. */
const SHORTEST_REST_MS = 300;
/** A pen or a finger leaves in one jump. So does a flick of a mouse, but with no pause before. */
const SHORTEST_REST_BEFORE_JUMP_MS = 25;
/** In pixels. */
const JUMP = 40;
const TREMOR = 5;

/** @param {Explorer} explorer */
export function listenToKeys(explorer) {
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const isFind = key === "F3" || (key === "f" && (ctrlKey || metaKey));
    /* Some keyboards need AltGr for "[", which Windows reports as Ctrl and Alt. */
    const hasModifier = (ctrlKey || metaKey || altKey) && !event.getModifierState("AltGraph");
    const pressesButton = key === "Enter" && target instanceof HTMLButtonElement;
    if (!isFind && (hasModifier || pressesButton || target === explorer.panel.search)) return;
    const command = explorer.commands.find(({ keys }) => keys.includes(isFind ? "/" : key));
    if (command) event.preventDefault();
    if (command && command.isPossible?.() !== false) command.run();
  });
}

/**
 * Back undoes a whole search, with the zoom to its first match, and not each letter.
 * @param {Explorer} explorer
 */
export function listenToSearch(explorer) {
  const { search, scroller } = explorer.panel;
  let isTyping = false;
  search.addEventListener("input", () => {
    explorer.update({ search: search.value }, !isTyping);
    isTyping = true;
  });
  search.addEventListener("keydown", ({ key, isComposing }) => {
    const [first] = explorer.scene.matches.ids;
    if (isComposing) return;
    if (key === "Escape") explorer.update({ search: "" });
    if (key === "Enter" && first !== undefined) explorer.zoomTo(first, !isTyping);
    if (key === "Enter" || key === "Escape") scroller.focus({ preventScroll: true });
  });
  search.addEventListener("blur", () => (isTyping = false));
  addEventListener("popstate", () => (isTyping = false));
}

/**
 * @param {MouseEvent} a
 * @param {MouseEvent} b
 */
function distanceBetween(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

/**
 * On its way up to a button the pointer crosses other frames. So when it leaves the graph, the
 * outline goes back to the frame at which it last rested or turned upward.
 * @param {Explorer} explorer
 */
export function listenToPointer(explorer) {
  const { graph } = explorer;
  const { scroller } = explorer.panel;
  /** @type {{box?: import("./layout.js").Box, layout?: import("./layout.js").Layout}} */
  let meant = {};
  /** @type {MouseEvent | undefined} */
  let last;
  /**
   * Until the pointer moves away from it, it does not point at what the zoom has put there.
   * @type {MouseEvent | undefined}
   */
  let click;
  /** @param {MouseEvent} event */
  const noteRest = (event) => {
    const hasJumped = last && event.type === "mouseleave" && distanceBetween(event, last) > JUMP;
    const least = hasJumped ? SHORTEST_REST_BEFORE_JUMP_MS : SHORTEST_REST_MS;
    if (last && event.timeStamp - last.timeStamp < least) return;
    meant = { box: explorer.outlined, layout: graph.layout };
  };

  scroller.addEventListener("mousemove", (event) => {
    if (click && distanceBetween(event, click) < TREMOR) return;
    const box = graph.boxAt(event);
    if (!last || event.clientY > last.clientY) meant = { box, layout: graph.layout };
    else noteRest(event);
    [last, click] = [event, undefined];
    if (box !== explorer.outlined) explorer.outline(box);
  });
  scroller.addEventListener("wheel", () => explorer.outline(undefined), { passive: true });
  scroller.addEventListener("mouseleave", (event) => {
    noteRest(event);
    last = click = undefined;
    explorer.outline(meant.layout === graph.layout ? meant.box : undefined);
  });
  scroller.addEventListener("click", (event) => {
    const box = graph.boxAt(event);
    /* A frame that --nameattr made a link is followed; with Ctrl or Command it zooms. */
    const isLink = event.target instanceof Element && event.target.closest("a");
    if (!box || (isLink && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    click = event;
    /* The second click of a double one would be on whatever the zoom has put there. */
    if (event.detail < 2) explorer.zoomTo(box.id);
  });
}
