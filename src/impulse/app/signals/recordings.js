// The recordings to step through, and the channels of the one that is shown.
import { computed, watch } from "vue";
import { newEntry, newPane } from "./layout.js";

/** Calls `take` with the answer, unless `question` has changed before it came. */
function keepAsking(address, question, take, fail) {
  async function ask(text, _, onChange) {
    let isCurrent = true;
    onChange(() => (isCurrent = false));
    const [keywords] = JSON.parse(text);
    if (keywords)
      await impulse.call(address, keywords).then(
        (answer) => isCurrent && take(answer),
        (error) => isCurrent && fail(error),
      );
  }
  watch(() => JSON.stringify(question()), ask, { immediate: true });
}

export function followRecordings(calls, view, got) {
  keepAsking(
    calls.recordings,
    () => [{}, got.version, got.choiceVersion],
    (recordings) => (got.recordings = recordings),
    (error) => (got.error = error.message),
  );
  keepAsking(
    calls.channels,
    () => [view.recording !== null && { recording: view.recording }, got.version],
    (channels) => (got.channels = { ...channels, of: view.recording }),
    () => (got.channels = { rows: [], suggested: [], of: view.recording }), // Loading its signals tells why.
  );

  // What the address leaves open.
  watch(
    () => [view.recording, view.panes, got.recordings, got.channels],
    () => {
      view.recording ??= got.recordings?.[0]?.id ?? null;
      if (!view.panes && got.channels?.of === view.recording && got.channels.rows.length) {
        view.panes = got.channels.suggested.map((text, at) => newPane([newEntry(text, at)]));
      }
    },
  );

  const scope = computed(() => got.recordings?.filter((one) => one.chosen) ?? []);
  const place = computed(() =>
    scope.value.findIndex((one) => one.id === view.recording || one.name === view.recording),
  );
  const neighbour = (step) => scope.value[place.value < 0 ? (step > 0 ? 0 : -1) : place.value + step];
  return { scope, place, neighbour, step: (step) => (view.recording = neighbour(step)?.id ?? view.recording) };
}
