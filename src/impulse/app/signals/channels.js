// The channels of the recording. A click shows one or takes it away, and dragging puts it into a pane.
import { computed, inject } from "vue";
import { LongName } from "./controls.js";
import SearchList from "./search-list.js";

export default {
  components: { LongName, SearchList },
  template: `
    <search-list class="channels grow" label="Find a channel" :kept="'channels ' + schema"
      :items="got.channels?.rows ?? []"
      :words="([, name, unit]) => name + ' ' + (unit ?? '')" :is-picked="([signal]) => shown.has(signal)"
      @pick="([signal], event) => layout.toggle(signal, event.shiftKey)" v-slot="{ item: [signal, name, unit] }">
      <div class="channel" draggable="true" @dragstart="start($event, signal)"
        @dragend="ui.dragged = null">
        <i class="swatch" :style="{ background: shown.get(signal) }"></i>
        <long-name class="name grow" :text="name" /><span class="unit ellipsis">{{ unit }}</span>
      </div>
    </search-list>`,
  setup() {
    const { got, ui, layout, schema, colorOf } = inject("store");
    const shown = computed(() => new Map(layout.entries().map((entry) => [entry.text, colorOf(entry)])));
    function start(event, signal) {
      event.dataTransfer.setData("text/plain", signal);
      ui.dragged = layout.create(signal);
    }
    return { got, ui, layout, schema, shown, start };
  },
};
