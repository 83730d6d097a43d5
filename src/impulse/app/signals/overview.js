// All of the recording in a strip, with the range that the panes show. Drag that, or its ends.
import { computed, inject, ref, watchEffect } from "vue";
import { drag } from "./controls.js";
import { laneStyles } from "./lane.js";
import { holds, isLane } from "./lines.js";
import { clipped, freshContext, inCanvas, paintDots, paintHeld, paintInstants, paintLane, yScale } from "./paint.js";

const HEIGHT = 28;

export default {
  template: `
    <div ref="root" class="overview" :style="{ marginLeft: area.left + 'px', width: area.width + 'px' }"
      @pointerdown="press($event, null)">
      <canvas ref="canvas"></canvas>
      <i v-for="name in ['a', 'b']" v-show="isInside(view[name])" class="hair" :class="name"
        :style="{ left: share(view[name]) }"></i>
      <div class="window" :style="{ left: share(span[0]), right: 'calc(100% - ' + share(span[1]) + ')' }">
        <i v-for="side in [0, 1]" class="handle" @pointerdown.stop="press($event, side)"></i>
      </div>
    </div>`,
  setup() {
    const store = inject("store");
    const { view, got, area, span, zoom, layout, token } = store;
    const [root, canvas] = [ref(), ref()];
    const extent = computed(() => got.loaded?.extent ?? [0, 1]);
    const length = () => extent.value[1] - extent.value[0];

    /** It draws the selected signal. */
    function paint() {
      if (!canvas.value) return;
      const context = freshContext(canvas.value, area.value.width, HEIGHT, token("font"));
      const entry = [layout.selected(), ...layout.entries()].find((one) => one && store.describe(one)?.own[0].span);
      if (!entry) return;
      const [layer] = store.layersOf(entry);
      const [{ signal, color, at }, box] = [
        layer,
        inCanvas({ left: 0, top: 3, width: area.value.width, height: HEIGHT - 6 }),
      ];
      const [line, [low, high]] = [got.loaded.whole[at], store.describe(entry).range];
      context.fillStyle = color;
      clipped(context, box, () =>
        isLane(signal)
          ? (holds(signal) ? paintLane : paintInstants)(
              context,
              box,
              extent.value,
              line,
              laneStyles(store, entry, layer),
              token("ink"),
            )
          : (holds(signal) ? paintHeld : paintDots)(
              context,
              box,
              extent.value,
              line,
              yScale(box, low < high ? [low, high] : [low - 1, low + 1]),
            ),
      );
    }
    watchEffect(paint, { flush: "post" });

    /** `side` is the end of the range that is held, or null for all of it. Unzoomed, a drag chooses a range. */
    function press(down, side) {
      const timeAt = (event) =>
        extent.value[0] +
        Math.min(Math.max((event.clientX - root.value.getBoundingClientRect().left) / area.value.width, 0), 1) *
          length();
      const [[from, to], start] = [span.value, timeAt(down)];
      const fixed = side !== null ? span.value[1 - side] : to - from >= length() ? start : null;
      const grip = start < from || start > to ? (from + to) / 2 : start;
      function move(event) {
        const time = timeAt(event);
        if (fixed === null) zoom.show(from + time - grip, to + time - grip, true);
        else if (Math.abs(time - fixed) > length() / area.value.width)
          zoom.show(Math.min(time, fixed), Math.max(time, fixed), true);
      }
      if (fixed === null) move(down);
      drag(down, move);
    }
    const share = (time) => `${(100 * (time - extent.value[0])) / length()}%`;
    const isInside = (time) => time !== null && time >= extent.value[0] && time <= extent.value[1];
    return { view, area, span, root, canvas, share, isInside, press };
  },
};
