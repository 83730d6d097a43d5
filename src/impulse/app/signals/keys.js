// The keys, and the list of them.
import { inject, onScopeDispose } from "vue";
import { CLOCKS } from "./address.js";
import { Tool } from "./controls.js";

/** Groups of rows: the keys as they are shown, what they do, and the action for each key as `nameOf` writes it. */
function bindingsOf(store, { find, write, edit }) {
  const { view, got, ui, zoom, span, layout, recordings } = store;
  const onSelected = (action) => () => layout.selected() && action(layout.selected());
  const middle = () => store.timeAt(store.xOf((span.value[0] + span.value[1]) / 2));
  const put = (name) => () => ((view[name] = ui.pointer ?? middle()), (ui.cursor = name));
  let stepping = Promise.resolve();

  /** Each step starts where the one before has ended. */
  const step = (backwards) => onSelected((entry) => (stepping = stepping.then(() => stepCursor(entry, backwards))));
  async function stepCursor(entry, backwards) {
    const [name, signal] = [ui.cursor, store.describe(entry)?.at];
    if (signal === undefined) return;
    const before = view[name];
    const question = { number: got.loaded.number, signal, time: before ?? span.value[backwards ? 1 : 0], backwards };
    const time = await impulse
      .call(store.calls.next_change, question)
      .catch((error) => ((got.problem = error.message), null));
    if (time !== null && view[name] === before) zoom.reveal((view[name] = time));
  }

  const between = () =>
    view.a !== null &&
    view.b !== null &&
    view.a !== view.b &&
    zoom.show(Math.min(view.a, view.b), Math.max(view.a, view.b));
  const about = () =>
    ui.pointer ?? [view[ui.cursor]].find((time) => time !== null && time >= span.value[0] && time <= span.value[1]);
  const [closer, further] = [0.5, 2].map((factor) => () => zoom.by(factor, about()));
  return {
    Time: [
      [["Wheel", "+", "−"], "Zoom in and out", { "+": closer, "=": closer, "-": further }],
      [["Drag"], "Zoom to a range"],
      [["Wheel beside the plots"], "Scroll through the panes"],
      [["Shift drag", "←", "→"], "Pan", { ArrowLeft: () => zoom.pan(-0.1), ArrowRight: () => zoom.pan(0.1) }],
      [
        ["Shift ←", "Shift →"],
        "Pan by the whole width",
        { "Shift ArrowLeft": () => zoom.pan(-1), "Shift ArrowRight": () => zoom.pan(1) },
      ],
      [["Double click", "0"], "Show all", { 0: zoom.whole, Home: zoom.whole }],
      [
        ["U", "Shift U"],
        "Undo and redo the zoom",
        { u: zoom.undo, "Shift u": zoom.redo, "Control z": zoom.undo, "Control Shift z": zoom.redo },
      ],
      [
        ["T"],
        "Elapsed, UTC or local time",
        { t: () => (view.clock = CLOCKS[(CLOCKS.indexOf(view.clock) + 1) % CLOCKS.length]) },
      ],
    ],
    Signals: [
      [["/"], "Find a channel", { "/": find }],
      [["Enter", "Shift Enter"], "Add it, or add it to the pane"],
      [["F", "E"], "Write a formula, or edit one", { f: write, e: onSelected(edit) }],
      [["↑", "↓"], "Select a signal", { ArrowUp: () => layout.select(-1), ArrowDown: () => layout.select(1) }],
      [
        ["Drag", "Shift ↑", "Shift ↓"],
        "Move it",
        {
          "Shift ArrowUp": onSelected((one) => layout.move(one, -1)),
          "Shift ArrowDown": onSelected((one) => layout.move(one, 1)),
        },
      ],
      [["O"], "Own or shared axis", { o: onSelected((one) => (one.own = !one.own)) }],
      [
        ["H", "Delete"],
        "Hide or remove it",
        {
          h: onSelected((one) => (one.hidden = !one.hidden)),
          Delete: onSelected(layout.remove),
          Backspace: onSelected(layout.remove),
        },
      ],
    ],
    Cursors: [
      [["Click", "A"], "Put cursor A", { a: put("a") }],
      [["Shift click", "B"], "Put cursor B", { b: put("b") }],
      [[",", "."], "To the signal’s previous or next change", { ",": step(true), ".": step(false) }],
      [["Z"], "Zoom to the cursors", { z: between }],
      [["Esc"], "Remove them", { Escape: () => (view.a = view.b = null) }],
    ],
    Recordings: [
      [
        ["Page Up", "Page Down"],
        "Previous or next",
        { PageUp: () => recordings.step(-1), PageDown: () => recordings.step(1) },
      ],
      [["M"], "Position track", { m: () => (view.map = !store.showsMap()) }],
      [["?"], "This list", { "?": () => (ui.showsKeys = true) }],
    ],
  };
}

/** Shift is not named with a sign, since keyboards differ in which signs need it. */
function nameOf({ key, shiftKey, ctrlKey, metaKey }) {
  const isSign = key.length === 1 && key.toLowerCase() === key.toUpperCase();
  return [(ctrlKey || metaKey) && "Control", shiftKey && !isSign && "Shift", key.length === 1 ? key.toLowerCase() : key]
    .filter(Boolean)
    .join(" ");
}

export default {
  components: { Tool },
  props: { actions: Object },
  template: `
    <q-dialog v-model="ui.showsKeys" :transition-duration="100" transition-show="fade" transition-hide="fade">
      <div class="dialog signals-keys">
        <header><span class="dialog-title grow">Keys and mouse</span><tool class="quiet" icon="close" tip="Close"
          v-close-popup /></header>
        <section v-for="(rows, title) in bindings">
          <div class="heading">{{ title }}</div>
          <div v-for="[keys, meaning] in rows" class="binding"><span class="grow">{{ meaning }}</span><kbd
            v-for="key in keys">{{ key }}</kbd></div>
        </section>
        <footer class="muted">Hatching is time in which a state or a condition is unknown.
          An amber mark at the bottom is a gap that is too brief to see.</footer>
      </div>
    </q-dialog>`,
  setup(props) {
    const store = inject("store");
    const bindings = bindingsOf(store, props.actions);
    const actions = new Map(
      Object.values(bindings)
        .flat()
        .flatMap(([, , keys = {}]) => Object.entries(keys)),
    );

    function press(event) {
      const isTaken =
        event.defaultPrevented ||
        event.altKey ||
        !event.key ||
        event.target.closest?.("input, textarea, [contenteditable], .map");
      if (
        isTaken ||
        document.querySelector(".signals-screen[inert], .q-menu, .q-dialog") ||
        !actions.has(nameOf(event))
      )
        return;
      event.preventDefault();
      actions.get(nameOf(event))();
    }
    addEventListener("keydown", press);
    onScopeDispose(() => removeEventListener("keydown", press));
    return { ui: store.ui, bindings };
  },
};
