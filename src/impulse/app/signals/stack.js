// The panes on their one time axis, with the cursors across them.
import { computed, inject, onMounted, onScopeDispose, ref, watch, nextTick } from "vue";
import { decimalsOf, secondsText } from "./clock.js";
import { useGestures } from "./gestures.js";
import Pane from "./pane.js";

export default {
  components: { Pane },
  template: `
    <div ref="root" class="stack" :data-grab="grab"
      :style="{ '--left': area.left + 'px', '--right': area.right + 'px' }" v-on="handlers"
      @dragover="ui.dragged && $event.preventDefault()" @drop.prevent="append">
      <div ref="panes" class="panes"><pane v-for="pane in view.panes" :key="pane.key" :pane="pane" /></div>
      <div class="ruler figures" :data-from="span[0]" :data-to="span[1]" :data-left="area.left"
        :data-width="area.width">
        <span v-for="tick in ticks" class="tick" :style="at(tick.time)">{{ tick.label }}</span>
        <span v-if="isShown(ui.pointer)" class="flag pointer" :style="at(ui.pointer)">{{ pointerText }}</span>
        <span v-for="name in cursors" class="flag" :class="name" :data-cursor="name"
          :style="at(view[name])">{{ name.toUpperCase() }}</span>
      </div>
      <div v-if="between" class="band" :style="across(between)"></div>
      <div v-if="selection" class="band chosen" :style="across(selection)"></div>
      <div v-if="isShown(ui.pointer)" class="hair pointer" :style="at(ui.pointer)"></div>
      <div v-for="name in cursors" class="hair" :class="name" :style="at(view[name])"></div>
    </div>`,
  setup() {
    const store = inject("store");
    const { view, ui, span, clock, layout, xOf } = store;
    const [root, panes] = [ref(), ref()];
    const observer = new ResizeObserver(() => (ui.width = panes.value?.clientWidth ?? ui.width));
    onMounted(() => ((ui.width = panes.value.clientWidth), observer.observe(panes.value)));
    onScopeDispose(() => (observer.disconnect(), (ui.pointer = null)));
    watch(
      () => `${ui.selected} ${Boolean(layout.selected() && store.describe(layout.selected()))}`,
      () =>
        nextTick(() =>
          root.value?.querySelector(".legend.selected")?.closest(".pane").scrollIntoView({ block: "nearest" }),
        ),
    );

    const isShown = (time) => time !== null && time >= span.value[0] && time <= span.value[1];
    const inside = (time) => xOf(Math.min(Math.max(time, span.value[0]), span.value[1]));
    return {
      ...store,
      ...useGestures(store, root),
      ...{ root, panes, isShown },
      at: (time) => ({ left: `${Math.round(xOf(time))}px` }),
      across: ([from, to]) => ({ left: `${inside(from)}px`, width: `${inside(to) - inside(from)}px` }),
      cursors: computed(() => ["a", "b"].filter((name) => isShown(view[name]))),
      between: computed(() => view.a !== null && view.b !== null && [view.a, view.b].sort((a, b) => a - b)),
      pointerText: computed(() =>
        clock.value.isElapsed
          ? `${secondsText(ui.pointer)} s`
          : clock.value.moment(ui.pointer, decimalsOf(ui.pointer)).time,
      ),
      append: () => ui.dragged && (layout.place(ui.dragged), (ui.dragged = null)),
    };
  },
};
