// Above the panes: which recording, those that lie over it, and the tools.
import { computed, inject } from "vue";
import { rounded, secondsOf } from "./address.js";
import { LOCAL_ZONE, secondsText } from "./clock.js";
import { Choice, NumberField, Tool, draft } from "./controls.js";
import { savePicture } from "./picture.js";
import SearchList from "./search-list.js";

const RecordingMenu = {
  components: { SearchList },
  props: { isPicked: Function },
  emits: ["pick"],
  template: `
    <q-menu ref="menu" :transition-duration="0" class="recording-menu">
      <search-list label="Find a recording" autofocus :items="got.recordings ?? []" :words="(one) => one.name"
        :is-picked="isPicked"
        @pick="(one) => ($refs.menu.hide(), $emit('pick', one.id))" v-slot="{ item }">
        <span class="ellipsis grow" :class="{ muted: !item.chosen }" :title="item.name">{{ item.name }}</span>
        <span v-if="!item.chosen" class="unit">not chosen</span>
      </search-list>
    </q-menu>`,
  setup: () => ({ got: inject("store").got }),
};

export default {
  components: { Choice, NumberField, RecordingMenu, Tool },
  emits: ["export"],
  template: `
    <div class="toolbar">
      <q-btn-group unelevated class="stepper">
        <tool icon="chevron_left" tip="Previous recording" keys="Page Up" :disable="!recordings.neighbour(-1)"
          @click="recordings.step(-1)" />
        <tool class="recording" :label="nameOf(view.recording)" icon-right="expand_more"
          aria-description="Choose a recording">
          <recording-menu :is-picked="(one) => one.id === view.recording" @pick="view.recording = $event" />
        </tool>
        <tool icon="chevron_right" tip="Next recording" keys="Page Down" :disable="!recordings.neighbour(1)"
          @click="recordings.step(1)" />
      </q-btn-group>
      <span class="muted figures place">{{ place }}</span>
      <tool class="quiet" icon="o_layers" label="Overlay" tip="Lay another recording over this one">
        <recording-menu :is-picked="(one) => view.overlays.some(({ id }) => id === one.id)"
          @pick="view.overlays.push({ id: $event, offset: 0 })" />
      </tool>
      <span class="grow"></span>
      <div class="tools">
        <tool class="quiet" icon="undo" tip="Undo the zoom" keys="U" :disable="!zoom.canUndo()" @click="zoom.undo" />
        <tool class="quiet" icon="zoom_in" tip="Zoom in" keys="+" @click="zoom.by(0.5)" />
        <tool class="quiet" icon="zoom_out" tip="Zoom out" keys="−" :disable="!view.range" @click="zoom.by(2)" />
        <tool class="quiet" icon="o_fit_screen" tip="Show all" keys="0" :disable="!view.range" @click="zoom.whole" />
        <q-separator vertical />
        <tool class="quiet" icon="schedule" :label="CLOCKS[clock.moment ? view.clock : 'elapsed'][0]"
          tip="The time axis" keys="T">
          <q-menu :transition-duration="0" class="signals-menu">
            <choice v-for="([, label], mode) in CLOCKS" :label="label" :active="view.clock === mode"
              :disable="!clock.moment && mode !== 'elapsed'" @click="view.clock = mode" />
            <div v-if="!clock.moment" class="signals-menu-row muted">This recording has no date.</div>
          </q-menu>
        </tool>
        <tool class="quiet" icon="o_map" tip="Position track" keys="M" :aria-pressed="showsMap()"
          @click="view.map = !showsMap()" />
        <tool class="quiet" icon="o_file_download" label="Export" :disable="!got.loaded?.signals.length">
          <q-menu :transition-duration="0" class="signals-menu">
            <div class="signals-menu-row heading">The range that is shown</div>
            <choice label="Picture (PNG)" @click="savePicture(store)" />
            <choice v-for="(label, suffix) in TABLES" :label="label" @click="$emit('export', table(suffix))" />
            <label class="signals-menu-row"><span class="grow">A row every</span>
              <input class="signals-input wide" v-model="step" placeholder="change, or 100ms"
                spellcheck="false"></label>
          </q-menu>
        </tool>
        <tool class="quiet" icon="o_keyboard" tip="Keys and mouse" keys="?" @click="ui.showsKeys = true" />
      </div>
    </div>
    <div v-if="view.overlays.length" class="overlays">
      <div v-for="(overlay, at) in view.overlays" class="overlay">
        <i class="swatch" :style="{ background: overlayColor(at + 1) }"></i>
        <span class="ellipsis" :title="nameOf(overlay.id)">{{ nameOf(overlay.id) }}</span>
        <span v-if="errorOf(at)" class="absence">{{ errorOf(at) }}</span>
        <label class="muted">later by <number-field :aria-label="'Offset of ' + nameOf(overlay.id)"
          :value="secondsText(overlay.offset)" :parse="secondsOf" @take="overlay.offset = $event ?? 0" /> s</label>
        <tool class="quiet" icon="o_align_horizontal_center" tip="Move what it has at B to A"
          :disable="view.a === null || view.b === null" @click="align(overlay)" />
        <tool class="quiet" icon="close" :tip="'Remove ' + nameOf(overlay.id)" @click="view.overlays.splice(at, 1)" />
      </div>
    </div>`,
  setup() {
    const store = inject("store");
    const { view, got, recordings } = store;
    const step = draft("step");

    /** What to export: the signals that are drawn, from the top down. */
    function table(suffix) {
      const drawn = store.layout.entries().filter((entry) => !entry.hidden && store.describe(entry));
      const signals = [...new Set(drawn.map((entry) => store.describe(entry).at))];
      const [start, end] = store.span.value;
      return { number: got.loaded.number, signals, suffix, start, end, step: step.value };
    }
    const names = computed(() => new Map(got.recordings?.map((one) => [one.id, one.name])));
    const place = computed(() => {
      const [at, count] = [recordings.place.value, recordings.scope.value.length];
      const all = `${count.toLocaleString("en")}${count < got.recordings?.length ? " chosen" : ""}`;
      return !got.recordings ? "" : at < 0 ? `not among the ${all}` : `${(at + 1).toLocaleString("en")} of ${all}`;
    });
    return {
      ...store,
      ...{ store, place, savePicture, secondsOf, secondsText, step, table },
      nameOf: (id) =>
        names.value.get(id) ?? got.loaded?.layers.find((layer) => layer.id === id)?.name ?? id ?? "Recording",
      errorOf: (at) => !got.loading && got.loaded?.layers[at + 1]?.error,
      align: (overlay) => (overlay.offset = rounded(overlay.offset + view.a - view.b)),
      CLOCKS: {
        elapsed: ["Elapsed", "Seconds from the start"],
        utc: ["UTC", "Clock time in UTC"],
        local: ["Local", `Clock time in ${LOCAL_ZONE}`],
      },
      TABLES: { ".csv": "Table (CSV)", ".xlsx": "Table (Excel)", ".parquet": "Table (Parquet)" },
    };
  },
};
