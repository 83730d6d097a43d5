// A long list with a field that narrows it. The arrow keys and Enter work from the field.
import { computed, ref, watch } from "vue";
import { draft } from "./controls.js";

const ROW = 26;

export default {
  props: { items: Array, label: String, words: Function, isPicked: Function, kept: String, autofocus: Boolean },
  emits: ["pick"],
  template: `
    <div class="search-list">
      <label class="search-field">
        <q-icon name="search" />
        <input ref="field" v-model="text" :placeholder="label" :aria-label="label" role="combobox" aria-expanded="true"
          spellcheck="false" :autofocus="autofocus" @keydown="press" @keyup.enter="pick">
        <span class="muted small figures">{{ found.length.toLocaleString("en") }}</span>
      </label>
      <q-virtual-scroll ref="list" class="grow" role="listbox" tabindex="-1" :aria-label="label" :items="found"
        :virtual-scroll-item-size="${ROW}" v-slot="{ item, index }">
        <div :key="index" role="option" class="search-row" :class="{ active: index === active }"
          :aria-selected="isPicked(item)"
          @click="$emit('pick', item, $event)"><slot :item="item" /></div>
      </q-virtual-scroll>
      <div v-if="items.length && !found.length" class="search-none muted">Nothing matches. Try fewer letters.</div>
    </div>`,
  setup(props, { emit }) {
    const [text, active, list, field] = [props.kept ? draft(props.kept) : ref(""), ref(0), ref(), ref()];
    const found = computed(() => {
      const wanted = text.value
        .toLowerCase()
        .split(/[\s*]+/)
        .filter(Boolean);
      return Object.freeze(
        props.items.filter((item) => wanted.every((word) => props.words(item).toLowerCase().includes(word))),
      );
    });
    let entered = null;
    watch(text, () => (active.value = 0));

    function press(event) {
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
      if (step) {
        active.value = Math.max(Math.min(active.value + step, found.value.length - 1), 0);
        list.value.scrollTo(active.value);
        event.preventDefault();
      } else if (event.key === "Enter") {
        entered = event;
      } else if (event.key === "Escape" && props.kept) {
        if (text.value) text.value = "";
        else field.value.blur();
      }
    }

    /** Only once the key is up, which would otherwise open the menu that the pick has closed. */
    function pick() {
      if (entered && found.value[active.value]) emit("pick", found.value[active.value], entered);
      entered = null;
    }
    return { text, active, list, field, found, press, pick };
  },
};
