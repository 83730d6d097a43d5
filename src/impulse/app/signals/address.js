// The view as the keys of an address, and back.
//   recording, from, to, a, b   An id, and seconds from its start
//   show                        A channel or a formula. Without `pane`, each has its own
//   pane                        HEIGHT*STYLE*STYLE..., with a style for each `show` in turn
//   overlay                     ID@OFFSET
//   time, map, tiles, lat, lon
// A style is a colour's number, "o" for an own axis, "h" if hidden, and _LOW_HIGH if the axis is fixed.
import { newEntry, newPane } from "./layout.js";

export const CLOCKS = ["elapsed", "utc", "local"];
const STYLE = /^(\d{1,2})(o?)(h?)(?:_([^_]+)_([^_]+))?$/;
const MOST_SECONDS = 1e9;

/** A number, or null for any other text. */
export function numberOf(text, most = Number.MAX_VALUE) {
  const number = text?.trim() ? Number(text.replace("−", "-")) : NaN;
  return Math.abs(number) <= most ? number : null;
}

export const secondsOf = (text) => numberOf(text, MOST_SECONDS);
export const rounded = (seconds) => Number(seconds.toFixed(9));

/** `panes` is null if the address says nothing about them. */
export function readView(query) {
  const keys = new URLSearchParams(query);
  const [from, to, a, b] = ["from", "to", "a", "b"].map((key) => secondsOf(keys.get(key)));
  return {
    recording: keys.get("recording") || null,
    overlays: keys.getAll("overlay").filter(Boolean).map(readOverlay),
    panes: keys.has("show") || keys.has("pane") ? readPanes(keys.getAll("show"), keys.getAll("pane")) : null,
    range: readRange(from, to),
    a,
    b,
    clock: CLOCKS.includes(keys.get("time")) ? keys.get("time") : "elapsed",
    map: keys.has("map") ? keys.get("map") !== "0" : null,
    tiles: keys.get("tiles") === "on",
    position: keys.get("lat") && keys.get("lon") ? [keys.get("lat"), keys.get("lon")] : null,
  };
}

function readRange(from, to) {
  if (from === null && to === null) return null;
  return from === to ? [from - 1, to + 1] : [from ?? -MOST_SECONDS, to ?? MOST_SECONDS].sort((x, y) => x - y);
}

function readOverlay(text) {
  const [, id, offset] = text.match(/^(.+?)(?:@([^@]*))?$/s);
  return { id, offset: secondsOf(offset) ?? 0 };
}

function readPanes(shown, styled) {
  const texts = shown.filter((text) => text.trim());
  const panes = styled.map((pane) => {
    const [height, ...styles] = pane.split("*");
    const entries = texts.splice(0, styles.length).map((text, at) => readEntry(text, styles[at]));
    return newPane(entries, Math.max(numberOf(height, 10_000) ?? 100, 1));
  });
  const plain = texts.map((text, at) => newPane([newEntry(text, shown.length - texts.length + at)]));
  return [...panes.filter((pane) => pane.entries.length), ...plain];
}

function readEntry(text, style) {
  const [, color = 0, own, hidden, low, high] = style.match(STYLE) ?? [];
  const limits = [numberOf(low), numberOf(high)];
  const isFixed = !limits.includes(null) && limits[0] < limits[1];
  return {
    ...newEntry(text, Number(color)),
    own: Boolean(own),
    hidden: Boolean(hidden),
    limits: isFixed ? limits : null,
  };
}

const styleOf = ({ color, own, hidden, limits }) =>
  `${color}${own ? "o" : ""}${hidden ? "h" : ""}${limits ? `_${limits.join("_")}` : ""}`;

export function layoutKeys(panes) {
  const shown = panes.flatMap((pane) => pane.entries.map((entry) => ["show", entry.text]));
  const styled = panes.map((pane) => ["pane", [Math.round(pane.height), ...pane.entries.map(styleOf)].join("*")]);
  return [...shown, ...(styled.length ? styled : [["pane", ""]])];
}

export function writeView(view) {
  const times = { from: view.range?.[0], to: view.range?.[1], a: view.a, b: view.b };
  const keys = [
    ["recording", view.recording],
    ...Object.entries(times).map(([key, seconds]) => [key, seconds == null ? null : rounded(seconds)]),
    ...(view.panes ? layoutKeys(view.panes) : []),
    ...view.overlays.map(({ id, offset }) => ["overlay", `${id}@${rounded(offset)}`]),
    ["time", view.clock === "elapsed" ? null : view.clock],
    ["map", view.map === null ? null : Number(view.map)],
    ["tiles", view.tiles ? "on" : null],
    ["lat", view.position?.[0]],
    ["lon", view.position?.[1]],
  ];
  return new URLSearchParams(keys.filter(([, value]) => value != null)).toString();
}
