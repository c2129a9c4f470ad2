/* Holds the scene and what is pointed at, and keeps every part of the page in step with them. */
import { Addresses } from "./address.js";
import { GROUPINGS } from "./colours.js";
import { makeCommands } from "./commands.js";
import { html } from "./dom.js";
import { Graph } from "./graph.js";
import { showLines } from "./lines.js";
import { Panel } from "./panel.js";
import { namesOf } from "./profile.js";
import { isInLanes, makeScene } from "./scene.js";
import { stateFromUrl, stateToUrl } from "./state.js";
import { Strip } from "./strip.js";
import { timeCommands } from "./strip_input.js";
import { Table } from "./table.js";
import { activityOf } from "./timeline.js";
import { stacksWith } from "./tree.js";
import { nameOf, stacksOf } from "./views.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./layout.js").Box} Box */

const BY_NUMBER_NOTICE = "this link gives frames by number, which holds only for the same stacks";

export class Explorer {
  /** @param {import("./profile.js").Profile} profile */
  constructor(profile) {
    const { timeline } = profile;
    this.profile = profile;
    this.addresses = new Addresses(profile);
    const { state, isByNumber } = stateFromUrl(this.addresses);
    this.scene = makeScene(this.addresses, state);
    this.linkNotice = isByNumber ? BY_NUMBER_NOTICE : "";
    /** @type {Box | undefined} */
    this.outlined = undefined;
    /** In the table; or 0. */
    this.pointedFunction = 0;
    /** @type {unknown[]} */
    this.litFor = [];

    this.commands = [...makeCommands(this), ...(timeline ? timeCommands(this, timeline) : [])];
    this.panel = new Panel(profile, this.commands);
    this.graph = new Graph(this.panel.scroller, this.scene);
    this.table = new Table(this);
    this.lines = html("div", { id: "lines", hidden: true });
    this.panel.side.append(this.table.element, this.lines);
    this.strip = timeline && new Strip(profile, timeline, this.panel.buttonsAt("strip"));
    if (this.strip) this.panel.header.after(this.strip.element);
    this.draw(undefined);
  }

  /** The frame that commands act on. */
  subject() {
    return this.outlined?.id ?? this.scene.zoom;
  }

  /** @param {number} id a frame */
  functionAt(id) {
    return this.profile.functions[nameOf(this.scene.view, id)];
  }

  /** Whether commands act on the function that was chosen in the table, and not on a frame. */
  isSubjectChosen() {
    return !this.outlined && this.scene.chosen > 0;
  }

  subjectFunction() {
    return this.isSubjectChosen() ? this.scene.chosen : this.functionAt(this.subject());
  }

  /** @param {import("./scene.js").Scene | undefined} before */
  draw(before) {
    const { scene, profile, panel, graph, lines } = this;
    const { state } = scene;
    if (state.colour !== before?.state.colour) {
      graph.grouping = GROUPINGS.get(state.colour)?.(profile);
      panel.showLegend(graph.grouping);
    }
    panel.describeView(scene, this.linkNotice);
    this.table.show(scene);
    if (profile.places) showLines(lines, scene, scene.chosen || this.functionAt(scene.zoom));
    panel.side.hidden = this.table.element.hidden && lines.hidden;
    this.strip?.show(scene);
    const hasMoved = scene.shape !== before?.shape || scene.zoom !== before.zoom;
    graph.show(scene, hasMoved || (isInLanes(scene) && scene.selection !== before?.selection));
    this.pointedFunction = 0;
    this.outline(undefined);
  }

  /** After the window has changed size. */
  fit() {
    const { scene, graph, outlined } = this;
    if (graph.fitsScroller()) return;
    this.strip?.show(scene);
    graph.show(scene, false);
    this.outline(outlined && graph.layout.boxes.get(outlined.id));
  }

  /**
   * Leaves the URL as it is.
   * @param {Partial<State>} changes
   */
  show(changes) {
    const before = this.scene;
    this.scene = makeScene(this.addresses, { ...before.state, ...changes }, before);
    this.draw(before);
  }

  showUrl() {
    const { state, isByNumber } = stateFromUrl(this.addresses);
    this.linkNotice = isByNumber ? BY_NUMBER_NOTICE : "";
    this.show(state);
  }

  /**
   * @param {Partial<State>} changes
   * @param {boolean} isStep whether Back should undo it
   */
  update(changes, isStep = true) {
    this.panel.help.hidden = true;
    this.linkNotice = "";
    this.show(changes);
    stateToUrl(this.scene.state, isStep);
  }

  /** @param {number} id a frame */
  addressOf(id) {
    return this.addresses.addressOf(this.scene.view, id);
  }

  /**
   * @param {number} id a frame
   * @param {boolean} isStep
   */
  zoomTo(id, isStep = true) {
    this.update({ at: this.addressOf(id), chosen: "" }, isStep);
  }

  /** @param {number} id a function, which is let go if it was chosen */
  choose(id) {
    this.update({ chosen: id === this.scene.chosen ? "" : this.addresses.wordOf(id) });
  }

  /**
   * @param {Box | undefined} box
   * @param {boolean} reveal scroll to it, if need be
   */
  outline(box, reveal = false) {
    this.outlined = box;
    this.graph.outline(box, reveal);
    this.describe();
  }

  /** @param {number} id a function, or 0 */
  pointAtFunction(id) {
    this.pointedFunction = id;
    this.outline(undefined);
  }

  describe() {
    const { scene, outlined } = this;
    if (this.isSubjectChosen()) this.panel.describeFunction(scene, scene.chosen);
    else this.panel.describeFrame(scene, this.subject());
    this.panel.updateButtons();
    this.table.point(outlined ? this.functionAt(outlined.id) : 0);
    this.graph.mark(this.pointedFunction || scene.chosen);
    this.lightStrip();
  }

  /** The stacks of what is pointed at; or else of what was searched for, chosen or zoomed to. */
  stacksToLight() {
    const { profile, scene, outlined, pointedFunction } = this;
    const { view, zoom, state } = scene;
    /** @param {number} id */
    const ofFrame = (id) => (id || view.callers ? stacksOf(profile, view, id) : null);
    /** @param {number} id */
    const ofFunction = (id) => stacksWith(profile.tree, namesOf(profile, id));
    if (outlined) return ofFrame(outlined.id);
    if (pointedFunction) return ofFunction(pointedFunction);
    if (state.search) return stacksWith(profile.tree, scene.matches.names);
    return scene.chosen ? ofFunction(scene.chosen) : ofFrame(zoom);
  }

  lightStrip() {
    const { timeline, rows } = this.profile;
    const { shape, zoom, chosen, state } = this.scene;
    const pointed = [this.outlined?.id, this.pointedFunction];
    const litFor = [...pointed, shape, zoom, chosen, state.search, state.matchCase];
    if (!timeline || !rows || litFor.every((each, index) => each === this.litFor[index])) return;
    this.litFor = litFor;
    const stacks = this.stacksToLight();
    this.strip?.light(stacks ? activityOf(timeline, rows, stacks) : undefined);
  }
}
