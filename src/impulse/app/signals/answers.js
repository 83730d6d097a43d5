// Asks the server for what the view needs. An answer says what it is about, so a late one is never taken for current.
import { computed, shallowReactive, watch } from "vue";
import { holds, spliced, unpack } from "./lines.js";

const MARGIN = 0.25; // Of the range, on either side, for a pan.
const wholeColumns = () => Math.min(Math.max(Math.round(screen.width * devicePixelRatio), 2000), 5000);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export function extentOf(loaded) {
  const layers = loaded?.layers.filter((layer) => !layer.error) ?? [];
  const times = layers.flatMap(({ offset, duration, signals }) => [
    offset,
    offset + duration,
    ...signals.flatMap((one) => one.span ?? []),
  ]);
  const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [0, 1];
  return first < last ? [first, last] : [first - 0.5, last + 0.5];
}

/**
 * Keeps an answer to `question()`, which is null if there is none to ask. One request is under way at a time, and the
 * questions that come up meanwhile are skipped, all but the last.
 */
function answered(question, ask, fail) {
  const held = shallowReactive({ question: null, answer: null });
  const text = computed(() => JSON.stringify(question()));
  const isCurrent = () => JSON.stringify(held.question) === text.value;
  let isRunning = false;
  async function run() {
    if (isRunning) return;
    isRunning = true;
    while (!isCurrent()) {
      const asked = question();
      const answer = asked && (await ask(asked).catch(fail));
      Object.assign(held, { question: asked, answer });
    }
    isRunning = false;
  }
  watch(text, run, { immediate: true });
  return { held, isCurrent };
}

/** Reads the signals of the view. `got.loaded` describes them, and has their lines over all of the time. */
export function loadSignals(calls, got, wanted) {
  let count = 0;
  async function load(_, __, onChange) {
    const stop = new AbortController();
    onChange(() => stop.abort()); // A browser has few connections, and later questions need them.
    const [number, asked, version] = [++count, wanted(), got.version];
    got.loading = asked && { ...asked, number, version };
    if (!asked) return;
    try {
      const loaded = await impulse.call(calls.load, { ...asked, number }, stop.signal);
      const extent = extentOf(loaded);
      const whole = number === count && (await linesOf(calls, number, extent, wholeColumns()));
      if (number === count)
        Object.assign(got, { loaded: { ...loaded, asked, version, extent, whole }, error: null, loading: null });
    } catch (error) {
      if (number === count) Object.assign(got, { loaded: null, error: error.message, loading: null });
    }
  }
  watch(() => JSON.stringify([wanted(), got.version]), load, { immediate: true });
}

async function linesOf(calls, number, [start, end], columns) {
  const buffer = await impulse.call(calls.lines, { number, start, end, columns });
  return buffer && unpack(buffer, ["times", "values", "gaps"]);
}

/** Follows the range and the cursors with finer lines, values, statistics and the track. */
export function followView(calls, view, got, ui, span, pixels) {
  const fail = (error) => ((got.problem = error.message), null);
  const about = (question) => (got.loaded && question ? { number: got.loaded.number, ...question } : null);
  const isZoomed = () => got.loaded && !same(span.value, got.loaded.extent);

  const finer = answered(
    () => about(isZoomed() && { span: span.value, pixels: pixels() }),
    async ({ number, span: [from, to], pixels }) => {
      const { whole, layers } = got.loaded;
      const window = [from - (to - from) * MARGIN, to + (to - from) * MARGIN];
      const pieces = await linesOf(calls, number, window, Math.round(pixels * (1 + 2 * MARGIN)));
      const signals = layers.flatMap((layer) => layer.signals);
      return pieces?.map((piece, at) => spliced(whole[at], piece, window, holds(signals[at])));
    },
    fail,
  );
  const times = () => Object.entries({ pointer: ui.pointer, a: view.a, b: view.b }).filter(([, time]) => time !== null);
  const values = answered(
    () => about(times().length && { times: Object.fromEntries(times()) }),
    (question) => impulse.call(calls.values, question),
    fail,
  );
  const statistics = answered(
    () =>
      about(view.a !== null && view.b !== null && { start: Math.min(view.a, view.b), end: Math.max(view.a, view.b) }),
    (question) => impulse.call(calls.statistics, question),
    fail,
  );
  const track = (range) =>
    answered(
      () => about(got.loaded?.position.length && range() && { start: range()[0], end: range()[1] }),
      (question) =>
        impulse.call(calls.tracks, question).then((one) => one && unpack(one, ["seconds", "north", "east"])),
      fail,
    );
  const [wholeTrack, shownTrack] = [track(() => got.loaded.extent), track(() => isZoomed() && span.value)];

  /** An answer about other signals is of no use, even until the next one comes. */
  const usable = ({ held }) => (held.question?.number === got.loaded?.number ? held.answer : null);
  return {
    lines: () => usable(finer) ?? got.loaded?.whole ?? [],
    readings: (cursor) => usable(values)?.[cursor],
    isReadAt: (cursor, time) => values.held.question?.times[cursor] === time,
    statistics: () => usable(statistics),
    areStatisticsCurrent: statistics.isCurrent,
    tracks: () => ({ whole: usable(wholeTrack), shown: usable(shownTrack) }),
    areCurrent: () => [finer, values, statistics, wholeTrack, shownTrack].every((one) => one.isCurrent()),
  };
}
