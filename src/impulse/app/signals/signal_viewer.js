// The Signals part. NiceGUI serves this file from elsewhere, hence the full paths.
import { computed, provide, ref } from "vue";
import Channels from "/assets/signals/channels.js";
import { Tool, drag, useStyles } from "/assets/signals/controls.js";
import Figures from "/assets/signals/figures.js";
import Formula from "/assets/signals/formula.js";
import Keys from "/assets/signals/keys.js";
import Overview from "/assets/signals/overview.js";
import Stack from "/assets/signals/stack.js";
import { createStore } from "/assets/signals/store.js";
import Toolbar from "/assets/signals/toolbar.js";
import PositionTrack from "/assets/signals/track.js";

await useStyles("nicegui-uplot/uPlot.min.css");

export default {
  components: { Channels, Figures, Formula, Keys, Overview, PositionTrack, Stack, Tool, Toolbar },
  props: { calls: Object, schema: String, query: String },
  emits: ["export"],
  template: `
    <div ref="root" class="viewer" :aria-busy="isBusy()" :data-recording="got.loaded?.layers[0].id">
      <toolbar @export="$emit('export', $event)" />
      <div class="split">
        <aside class="panel" :style="{ width: sideWidth + 'px' }">
          <channels />
          <position-track v-if="showsMap()" />
          <div class="side-resize" @pointerdown="resize"></div>
        </aside>
        <div class="panel grow plots" :class="{ outdated: isOutdated() }">
          <formula ref="formula" />
          <div v-if="got.problem" class="note" data-level="error" role="alert">
            <q-icon name="error_outline" /><span class="note-text">{{ got.problem }}</span><tool class="quiet"
              icon="close" tip="Close" @click="got.problem = null" />
          </div>
          <div v-if="got.loading" :key="got.loading.number" class="reading" role="status">
            <q-spinner size="14px" /> Reading <tool label="Stop" icon="stop" @click="stopLoading" />
          </div>
          <div v-if="got.error" class="empty">
            <div class="note" data-level="error" role="alert"><q-icon name="error_outline" /><span
              class="note-text">{{ got.error }}</span></div>
            <div class="empty-advice">Choose another recording above, or show less.</div>
            <tool v-if="view.panes?.length || view.overlays.length" label="Clear the view"
              @click="Object.assign(view, { panes: [], overlays: [] })" />
          </div>
          <div v-else-if="got.recordings?.length === 0" class="empty">
            <q-icon name="o_folder_open" /><div class="empty-title">{{ schema }} has no recordings</div>
            <div class="empty-advice">Add logs in <a href="/fleet">Fleet</a>.</div>
          </div>
          <template v-else-if="got.loaded && view.panes?.length"><stack /><overview /><figures /></template>
          <div v-else-if="got.loaded" class="empty" @dragover="ui.dragged && $event.preventDefault()"
            @drop.prevent="ui.dragged && layout.place(ui.dragged)">
            <q-icon name="show_chart" /><div class="empty-title">No signal is shown</div>
            <div class="empty-advice">Click a channel in the list, drag one here, or write a formula above.</div>
          </div>
        </div>
      </div>
      <keys :actions="{ find, write, edit }" />
    </div>`,
  setup(props) {
    const store = createStore({ calls: { ...props.calls }, schema: props.schema, query: props.query });
    const { got } = store;
    const [root, formula, chosenWidth] = [ref(), ref(), ref(Number(localStorage.signalsSide))];
    const longest = computed(() => got.channels?.rows.reduce((most, [, name]) => Math.max(most, name.length), 0) ?? 0);
    const sideWidth = computed(
      () => chosenWidth.value || Math.round(Math.max(Math.min(80 + 6.5 * longest.value, innerWidth / 4), 220)),
    );
    const edit = (entry) => formula.value.edit(entry);

    function resize(down) {
      const before = sideWidth.value;
      const widthAt = (event) => Math.min(Math.max(before + event.clientX - down.clientX, 170), innerWidth - 640);
      drag(down, (event) => (localStorage.signalsSide = chosenWidth.value = widthAt(event)));
    }

    provide("store", store);
    provide("edit", edit);
    return {
      ...store,
      ...{ root, formula, sideWidth, edit, resize },
      write: () => formula.value.focus(),
      find: () => root.value.querySelector(".channels input").select(),
      silverChanged: () => void got.version++,
      choiceChanged: () => void got.choiceVersion++,
    };
  },
};
