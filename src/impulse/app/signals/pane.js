// One pane: a plot of its signals with numbers, and below that a lane for each of the others.
import { computed, inject, ref } from "vue";
import { drag } from "./controls.js";
import Lane from "./lane.js";
import SignalLegend, { absenceOf } from "./legend.js";
import Plot from "./plot.js";

const LOWEST = 64; // A plot's height, as in the style sheet. Panes share out what is left.
const EDGE = 0.22; // A drop in this share of its top or bottom makes a new pane.

export default {
  components: { Lane, Plot, SignalLegend },
  props: { pane: Object },
  template: `
    <section ref="root" class="pane"
      :style="{ flexGrow: plotted.length ? pane.height : 0 }"
      :data-drop="ui.dragged && target" @dragover="over" @dragleave="target = null" @drop.prevent.stop="drop">
      <template v-if="plotted.length">
        <div class="legends"><signal-legend v-for="entry in plotted" :key="entry.key" :entry="entry" /></div>
        <div v-for="text in absences(plotted)" class="absence" :class="{ mono: text.includes('^') }">{{ text }}</div>
        <plot :pane="pane" />
      </template>
      <template v-for="entry in lanes" :key="entry.key">
        <div class="legends"><signal-legend :entry="entry" /><span v-for="text in absences([entry])"
          class="absence">{{ text }}</span></div>
        <lane v-if="!entry.hidden" :entry="entry" />
      </template>
      <div v-if="below" class="pane-resize" role="separator" aria-label="Height of the pane" tabindex="0"
        @pointerdown.stop="resize"
        @dblclick.stop="even" @keydown.up.stop.prevent="resizer()(-16)"
        @keydown.down.stop.prevent="resizer()(16)"></div>
    </section>`,
  setup(props) {
    const { view, ui, layout, inLane, layersOf } = inject("store");
    const [root, target] = [ref(), ref(null)];
    const plotted = computed(() => props.pane.entries.filter((entry) => !inLane(entry)));
    const lanes = computed(() => props.pane.entries.filter(inLane));
    const absences = (entries) => [
      ...new Set(entries.flatMap((entry) => layersOf(entry).slice(0, 1).map(absenceOf)).filter(Boolean)),
    ];
    const tall = () => view.panes.filter((pane) => !pane.entries.every(inLane));
    const below = computed(() => plotted.value.length && tall()[tall().indexOf(props.pane) + 1]);

    function over(event) {
      if (!ui.dragged) return;
      const { top, height } = root.value.getBoundingClientRect();
      const share = (event.clientY - top) / height;
      target.value = share < EDGE ? "above" : share > 1 - EDGE ? "below" : "into";
      event.preventDefault();
    }

    function drop(event) {
      over(event);
      if (ui.dragged) layout.place(ui.dragged, props.pane, target.value);
      ui.dragged = target.value = null;
    }

    /** Returns a function that moves the border to the next plot by so many pixels from where it is now. */
    function resizer() {
      const [upper, lower] = [props.pane, below.value];
      const plots = [...root.value.parentElement.querySelectorAll(".plot")];
      const at = plots.indexOf(root.value.querySelector(".plot"));
      const [mine, theirs] = [at, at + 1].map((place) => plots[place].offsetHeight - LOWEST);
      const weight = upper.height + lower.height;
      return (pixels) => {
        if (mine + theirs <= 0) return;
        upper.height = Math.min(Math.max((weight * (mine + pixels)) / (mine + theirs), 1), weight - 1);
        lower.height = weight - upper.height;
      };
    }

    function resize(down) {
      const moveBy = resizer();
      drag(down, (event) => moveBy(event.clientY - down.clientY));
    }
    const even = () => view.panes.forEach((pane) => (pane.height = 100));
    return { ui, root, target, plotted, lanes, absences, below, over, drop, resize, resizer, even };
  },
};
