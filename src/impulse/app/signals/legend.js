// A signal's name above its pane, with its values at the pointer or else at a cursor, and its menu.
import { computed, inject, ref } from "vue";
import { numberOf } from "./address.js";
import { Choice, NumberField, Tool } from "./controls.js";
import { digitsFor, valueText } from "./numbers.js";

/** Why a layer has nothing of a signal, if it has not. */
export function absenceOf({ signal, recording }) {
  if (signal.error) return signal.error;
  if (signal.missing?.length) return `${recording.name} has no channel ${signal.missing.join(" and no ")}.`;
  return signal.kind && signal.kind !== "instants" && !signal.span ? `It has no data in ${recording.name}.` : null;
}

export default {
  components: { Choice, NumberField, Tool },
  props: { entry: Object },
  template: `
    <div class="legend" :class="{ selected: layout.selected() === entry, off: entry.hidden }" :data-signal="entry.text"
      draggable="true"
      @dragstart="start" @dragend="ui.dragged = null" @click="ui.selected = entry.key">
      <i class="swatch" :style="{ background: colorOf(entry) }"></i>
      <span class="name ellipsis" :title="entry.text">{{ nameOf(entry) }}</span>
      <span class="unit" v-if="unit">{{ unit }}</span>
      <span class="unit" v-if="!describe(entry) && got.loading">reading…</span>
      <template v-for="(one, layer) in values">
        <i v-if="layer" class="swatch" :style="{ background: one.color }" :title="one.name"></i>
        <span class="value figures" :class="{ pending: !isCurrent, muted: layer }" :data-value="one.value"
          :title="one.absence">{{ one.text }}</span>
      </template>
      <tool class="quiet" icon="more_horiz" :tip="'Options of ' + nameOf(entry)" @click="ui.selected = entry.key">
        <q-menu :transition-duration="0" class="signals-menu" :no-refocus="edits"
          @hide="edits && edit(entry), (edits = false)">
          <choice v-if="!inLane(entry)" :label="entry.own ? 'Share the pane’s axis' : 'Give it its own axis'" keys="O"
            @click="entry.own = !entry.own" />
          <choice label="Move up" keys="Shift ↑" @click="layout.move(entry, -1)" />
          <choice label="Move down" keys="Shift ↓" @click="layout.move(entry, 1)" />
          <choice :label="entry.hidden ? 'Show' : 'Hide'" keys="H" @click="entry.hidden = !entry.hidden" />
          <choice label="Edit as a formula" keys="E" @click="edits = true" />
          <choice label="Remove" keys="Delete" @click="layout.remove(entry)" />
          <div v-if="!inLane(entry)" class="signals-menu-row">
            <span class="grow">Axis</span>
            <template v-for="(name, side) in ['Lowest', 'Highest']">
              <number-field :aria-label="name" placeholder="auto" :value="String(entry.limits?.[side] ?? '')"
                :parse="numberOf" @take="fix(side, $event)" />
              <span v-if="!side" class="muted">to</span>
            </template>
          </div>
          <div class="signals-menu-row">
            <button v-for="at in 10" class="swatch" :aria-label="'Colour ' + at"
              :aria-pressed="entry.color % 10 === at - 1"
              :style="{ background: token('signal-' + (at - 1)) }" @click="entry.color = at - 1"></button>
          </div>
        </q-menu>
      </tool>
    </div>`,
  setup(props) {
    const store = inject("store");
    const { view, ui, answers, describe } = store;
    const cursor = computed(() =>
      ui.pointer !== null ? "pointer" : view[ui.cursor] !== null ? ui.cursor : view.a !== null ? "a" : "b",
    );
    const time = () => (cursor.value === "pointer" ? ui.pointer : view[cursor.value]);
    const values = computed(() =>
      store.layersOf(props.entry).map((one) => {
        const value = time() === null ? undefined : answers.readings(cursor.value)?.[one.layer].values[one.at];
        const absence = one.signal.span ? null : absenceOf(one);
        const text = absence
          ? one.layer
            ? "missing"
            : ""
          : valueText(value, one.signal, digitsFor(describe(props.entry).range));
        return { value, text, absence, color: one.color, name: one.recording.name };
      }),
    );

    /** The other end starts out at the signal's own extreme. Emptying either frees the axis. */
    function fix(side, limit) {
      const [low, high] = props.entry.limits ?? describe(props.entry)?.range ?? [];
      const room = Math.abs(limit) || 1;
      const limits = side ? [low < limit ? low : limit - room, limit] : [limit, high > limit ? high : limit + room];
      props.entry.limits = limit === null ? null : limits;
    }

    function start(event) {
      event.dataTransfer.setData("text/plain", props.entry.text);
      ui.dragged = props.entry;
    }
    const unit = computed(() => describe(props.entry)?.info.unit);
    const isCurrent = computed(() => time() === null || answers.isReadAt(cursor.value, time()));
    return { ...store, edit: inject("edit"), edits: ref(false), values, unit, isCurrent, fix, start, numberOf };
  },
};
