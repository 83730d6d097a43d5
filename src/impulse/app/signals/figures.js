// The cursors' times, each signal's values there, and its statistics between them.
import { computed, inject } from "vue";
import { secondsOf } from "./address.js";
import { axisTitleOf, secondsText } from "./clock.js";
import { LongName, NumberField, Tool } from "./controls.js";
import { digitsFor, isNumeric, lengthText, numberText, valueText } from "./numbers.js";

const STATISTICS = { min: "Min", max: "Max", mean: "Mean", std: "Std", rms: "RMS", integral: "Integral" };
const MOST_STATES = 8;

/** What is to be said of a lane between the cursors. */
function summaryOf({ kind }, { count, durations, duration }) {
  const share = ([name, seconds]) => `${name} ${lengthText(seconds)} (${numberText((100 * seconds) / duration, 3)} %)`;
  const states = [...durations.slice(0, MOST_STATES).map(share), ...(durations.length > MOST_STATES ? ["…"] : [])];
  const noun = kind === "condition" ? "hit" : kind === "points" ? "point" : "instant";
  return (
    [...(count === null ? [] : [`${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`]), ...states].join(
      "  ·  ",
    ) || "–"
  );
}

export default {
  components: { LongName, NumberField, Tool },
  template: `
    <div class="cursor-bar">
      <label v-for="name in ['a', 'b']" class="cursor-time" @focusin="ui.cursor = name">
        <b class="flag" :class="name">{{ name.toUpperCase() }}</b>
        <number-field :aria-label="'Cursor ' + name.toUpperCase()" :placeholder="name === 'a' ? 'click' : 'Shift click'"
          :value="view[name] === null ? '' : secondsText(view[name])" :parse="secondsOf" @take="put(name, $event)" />
        <span class="muted figures" :data-clock="name">s{{ clockText(view[name]) }}</span>
      </label>
      <span v-if="hasBoth" class="figures" data-figure="length">Δ {{ secondsText(view.b - view.a) }} s
        <span v-if="view.a !== view.b && Math.abs(view.b - view.a) <= 10"
          class="muted">{{ numberText(1 / Math.abs(view.b - view.a), 5) }} Hz</span></span>
      <tool v-if="hasAny" class="quiet" icon="close" tip="Remove the cursors" keys="Esc"
        @click="view.a = view.b = null" />
      <span class="grow ellipsis muted axis-title">{{ axisTitle }}</span>
    </div>
    <div v-if="hasAny && rows.length" class="cursor-table scrolls">
      <table class="figures">
        <thead><tr><th>Signal</th><th>A</th><th>B</th><th>B − A</th>
          <th v-for="(title, name) in STATISTICS"
            :title="name === 'integral' ? 'Value times seconds' : 'From A up to B, by time'">{{ title }}</th>
        </tr></thead>
        <tbody>
          <tr v-for="row in rows" :data-signal="row.text" :data-layer="row.layer">
            <th><div><i class="swatch" :style="{ background: row.color }"></i>
              <long-name :class="{ muted: row.layer }" :text="row.name" />
              <span class="unit">{{ row.unit }}</span></div></th>
            <td v-for="cell in row.cells" :data-figure="cell.name" :data-value="cell.value" :title="cell.value"
              :class="{ pending: !cell.isCurrent }">
              <button v-if="cell.time != null" :aria-label="'Go to the ' + cell.name + ', ' + cell.text"
                @click="goTo(cell.time)">{{ cell.text }}</button>
              <template v-else>{{ cell.text }}</template>
            </td>
            <td v-if="row.summary !== null" colspan="6" class="summary" data-figure="summary"
              :class="{ pending: !answers.areStatisticsCurrent() }" :title="row.summary">{{ row.summary }}</td>
          </tr>
        </tbody>
      </table>
    </div>`,
  setup() {
    const store = inject("store");
    const { view, ui, zoom, span, clock, answers, layout } = store;
    const hasBoth = computed(() => view.a !== null && view.b !== null);

    function rowOf(entry, { at, layer, signal, recording, color }) {
      const digits = digitsFor(store.describe(entry).range);
      const [a, b] = ["a", "b"].map((name) => {
        const value = view[name] === null ? undefined : answers.readings(name)?.[layer].values[at];
        return {
          name,
          value,
          text: valueText(value, signal, digits),
          isCurrent: view[name] === null || answers.isReadAt(name, view[name]),
        };
      });
      const difference =
        (isNumeric(signal) || signal.kind === "instants") && a.value != null && b.value != null
          ? b.value - a.value
          : undefined;
      const cells = [
        a,
        b,
        {
          name: "difference",
          value: difference,
          text: difference === undefined ? "" : numberText(difference),
          isCurrent: a.isCurrent && b.isCurrent,
        },
      ];
      const found = hasBoth.value ? answers.statistics()?.[layer][at] : null;
      const figure = (name) => ({
        ...{ name, value: found?.[name], time: found?.[`${name}_at`], isCurrent: answers.areStatisticsCurrent() },
        text: found ? numberText(Number(found[name] ?? NaN), name === "std" || name === "integral" ? 6 : digits) : "",
      });
      return {
        ...{ text: entry.text, layer, color, name: layer ? recording.name : store.nameOf(entry), unit: signal.unit },
        cells: isNumeric(signal) ? [...cells, ...Object.keys(STATISTICS).map(figure)] : cells,
        summary: isNumeric(signal) ? null : found ? summaryOf(signal, found) : "",
      };
    }

    function put(name, time) {
      view[name] = time;
      if (time !== null) zoom.reveal(time);
    }

    /** Zooms in on an extreme, and leaves the cursors as they are. */
    function goTo(time) {
      const half = Math.min(span.value[1] - span.value[0], Math.abs(view.b - view.a)) / 20;
      zoom.show(time - half, time + half);
    }

    return {
      ...{ view, ui, answers, hasBoth, put, goTo, numberText, secondsOf, secondsText, STATISTICS },
      hasAny: computed(() => view.a !== null || view.b !== null),
      rows: computed(() =>
        layout
          .entries()
          .filter((entry) => !entry.hidden)
          .flatMap((entry) => store.layersOf(entry).map((one) => rowOf(entry, one))),
      ),
      clockText: (time) => (time === null || clock.value.isElapsed ? "" : `  ${clock.value.moment(time).time}`),
      axisTitle: computed(() => axisTitleOf(clock.value, span.value)),
    };
  },
};
