/* Starts the viewer. The modules for lines and for time are in the SVG only if it has those. */
import { Explorer } from "./explorer.js";
import { listenToKeys, listenToPointer, listenToSearch } from "./input.js";
import { readPlaces } from "./lines.js";
import { readProfile } from "./profile.js";
import { readRows } from "./rows.js";
import { listenToStrip } from "./strip_input.js";
import { readTimeline } from "./timeline.js";

/** @param {Element} payload */
function readPayload(payload) {
  const profile = readProfile(payload);
  if (!profile.number("stacks")) return profile;
  const rows = readRows(payload);
  const timeline = payload.querySelector("timeline");
  return {
    ...profile,
    rows,
    places: profile.number("places") ? readPlaces(payload) : undefined,
    timeline: timeline ? readTimeline(timeline, rows) : undefined,
  };
}

function startViewer() {
  const explorer = new Explorer(readPayload(document.getElementsByTagName("profile")[0]));
  const { scroller } = explorer.panel;
  listenToKeys(explorer);
  listenToSearch(explorer);
  listenToPointer(explorer);
  if (explorer.strip) listenToStrip(explorer, explorer.strip);
  addEventListener("popstate", () => explorer.showUrl());
  new ResizeObserver(() => explorer.fit()).observe(scroller);
  /* Embedded, it has the keyboard only once the reader has clicked on it. */
  if (window.top === window) scroller.focus({ preventScroll: true });
}

startViewer();
