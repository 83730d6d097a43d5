// All that the viewer's components share. `view` is in the address, `got` is from the server, and `ui` is passing.
import { computed, onScopeDispose, reactive, shallowReactive, watch } from "vue";
import { readView, writeView } from "./address.js";
import { followView, loadSignals } from "./answers.js";
import { clockOf, ticksOf } from "./clock.js";
import { followAddress } from "./history.js";
import { editLayout } from "./layout.js";
import { extremes, holds, isLane } from "./lines.js";
import { followRecordings } from "./recordings.js";
import { editZoom } from "./zoom.js";

const OVERLAY_COLORS = [9, 7, 8, 5, 6, 4];
const RIGHT = 12;
const MOST_AXES = 5;

export function createStore({ calls, schema, query }) {
  const view = reactive(readView(""));
  const got = shallowReactive({
    ...{ recordings: null, channels: null, loaded: null, loading: null, error: null, problem: null },
    ...{ version: 0, choiceVersion: 0 },
  });
  const ui = reactive({
    ...{ pointer: null, cursor: "a", selected: null, dragged: null, showsKeys: false },
    ...{ width: 800, axisWidth: 46, theme: 0 },
  });
  const themed = () => ui.theme++;
  addEventListener("impulse:theme", themed);
  onScopeDispose(() => removeEventListener("impulse:theme", themed));
  followAddress(view, schema, query);

  // Signals

  /** Each layer's description of a signal, and the first that has data. */
  const described = computed(() => {
    const { signals = [], layers = [], whole, extent } = got.loaded ?? {};
    return new Map(
      signals.map((text, at) => {
        const own = layers.map((layer) => layer.signals[at]);
        const info = own.find((one) => one.span) ?? own[0];
        const states = [...new Set(own.flatMap((one) => one.texts ?? []))];
        return [text, { at, own, info, states, range: extremes(whole[at], extent, holds(info)) }];
      }),
    );
  });
  const lanes = new Set(); // So that a lane stays one in a recording that lacks it.
  function inLane({ text }) {
    const info = described.value.get(text)?.info;
    if (info?.kind && (info.span || !info.missing.length || isLane(info))) lanes[isLane(info) ? "add" : "delete"](text);
    return lanes.has(text);
  }
  function unitOf(text) {
    const listed = got.channels?.rows.find(([signal]) => signal === text);
    const info = described.value.get(text)?.info ?? (listed && { unit: listed[2] });
    return info && !lanes.has(text) ? (info.unit ?? "") : undefined;
  }
  const layout = editLayout(view, ui, unitOf);

  const wanted = () =>
    view.recording === null || (!view.panes && got.channels?.rows.length !== 0)
      ? null
      : {
          recordings: [[view.recording, 0], ...view.overlays.map(({ id, offset }) => [id, offset])],
          signals: [...new Set(layout.entries().map((entry) => entry.text))].sort(),
          position: view.map === false ? [] : view.position,
        };
  loadSignals(calls, got, wanted);
  let shownLast = null;
  watch(
    () => got.loaded && !got.loading && writeView(view),
    (query) => (shownLast = query || shownLast),
    { flush: "post" },
  );
  const stopLoading = () =>
    Object.assign(view, shownLast ? readView(shownLast) : { panes: [], overlays: [], map: false });

  /** What is shown is of other recordings or of earlier data, until the load ends. */
  function isOutdated() {
    const { loaded, loading } = got;
    return (
      loaded && loading && `${[loaded.version, loaded.asked.recordings]}` !== `${[loading.version, loading.recordings]}`
    );
  }

  // Space and time

  /** The entries of a pane that have numbers, by axis. */
  function axesOf(pane) {
    const plotted = pane.entries.filter((entry) => !inLane(entry));
    return [
      plotted.filter((entry) => !entry.own),
      ...plotted.filter((entry) => entry.own).map((entry) => [entry]),
    ].filter((one) => one.length);
  }
  const area = computed(() => {
    const axes = Math.min(Math.max(1, ...(view.panes ?? []).map((pane) => axesOf(pane).length)), MOST_AXES);
    const [left, right] = [ui.axisWidth, Math.max((axes - 1) * ui.axisWidth, RIGHT)];
    return { left, right, axes, width: Math.max(ui.width - left - right, 1) };
  });
  const zoom = editZoom(view, () => got.loaded?.extent ?? [0, 1]);
  const span = zoom.span;
  const answers = followView(calls, view, got, ui, span, () => Math.ceil(area.value.width * devicePixelRatio));
  const clock = computed(() => clockOf(view.clock, got.loaded?.layers[0].start));
  const ticks = computed(() => ticksOf(span.value, area.value.width, clock.value));
  const xOf = (time) => area.value.left + ((time - span.value[0]) / (span.value[1] - span.value[0])) * area.value.width;

  /** The time at a place, with no more decimals than a pixel tells. */
  function timeAt(x) {
    const [[from, to], { left, width }] = [span.value, area.value];
    const decimals = Math.min(Math.max(Math.ceil(-Math.log10((to - from) / width)), 0), 9);
    return Math.min(Math.max(Number((from + ((x - left) / width) * (to - from)).toFixed(decimals)), from), to);
  }

  // Colours and lines

  const token = (name) => (ui.theme, impulse.token(name));
  const overlayColor = (layer) => token(`signal-${OVERLAY_COLORS[(layer - 1) % OVERLAY_COLORS.length]}`);

  /** An overlay has its own colour. Where signals share a plot, it takes on a paler shade of each one's. */
  function colorOf(entry, layer = 0) {
    const own = token(`signal-${entry.color % 10}`);
    if (!layer) return own;
    const isShared = !inLane(entry) && axesOf(layout.paneOf(entry) ?? { entries: [] }).flat().length > 1;
    return isShared ? `color-mix(in srgb, ${own} ${60 - 7 * layer}%, ${token("surface")})` : overlayColor(layer);
  }

  /** What there is of an entry in each layer. */
  function layersOf(entry) {
    const { at, own = [] } = described.value.get(entry.text) ?? {};
    return own.map((signal, layer) => ({
      ...{ at, layer, signal, recording: got.loaded.layers[layer], color: colorOf(entry, layer) },
      line: () => answers.lines()[layer * got.loaded.signals.length + at],
    }));
  }

  return {
    ...{ calls, schema, view, got, ui, layout, zoom, span, answers, area, clock, ticks, stopLoading },
    ...{ axesOf, colorOf, inLane, layersOf, overlayColor, timeAt, token, xOf },
    showsMap: () => view.map ?? Boolean(got.loaded?.position.length),
    recordings: followRecordings(calls, view, got),
    describe: (entry) => described.value.get(entry.text),
    nameOf: (entry) => described.value.get(entry.text)?.info.name ?? entry.text,
    isOutdated,
    isBusy: () => Boolean(got.loading) || (!got.loaded && !got.error) || !answers.areCurrent(),
  };
}
