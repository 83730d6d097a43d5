// States, a condition or instants, as a strip for each recording.
import { inject, ref, watchEffect } from "vue";
import { holds, isLane } from "./lines.js";
import { clipped, freshContext, inCanvas, paintBriefGaps, paintHatching, paintInstants, paintLane } from "./paint.js";

const [STRIP, BETWEEN] = [18, 3];

/** Returns how each value of one layer looks. A state has one colour in all recordings. */
export function laneStyles({ token, describe }, entry, { signal, color }) {
  const surface = token("surface");
  if (!signal.texts.length) return (value) => ({ fill: value ? color : surface, edge: color });
  const places = new Map(describe(entry).states.map((text, at) => [text, at]));
  const colors = Array.from({ length: 10 }, (_, at) => token(`signal-${(entry.color + at) % 10}`));
  return (value) => {
    const [label, edge] = [signal.texts[value], colors[places.get(signal.texts[value]) % 10]];
    return { label, edge, fill: `color-mix(in srgb, ${edge} 28%, ${surface})` };
  };
}

export default {
  props: { entry: Object },
  template: `<canvas ref="canvas" class="lane"></canvas>`,
  setup(props) {
    const store = inject("store");
    const { ui, area, span, token } = store;
    const canvas = ref();

    function paint(context, box, layer) {
      const { signal, line } = layer;
      if (!signal.kind || (signal.missing.length && !signal.span) || holds(signal))
        clipped(context, { ...box, width: box.width - 1 }, () => paintHatching(context, box, token("edge")));
      else Object.assign(context, { fillStyle: token("faint") }).fillRect(box.left, box.top, box.width, box.height);
      if (!signal.span || !isLane(signal)) return;
      (holds(signal) ? paintLane : paintInstants)(
        context,
        box,
        span.value,
        line(),
        laneStyles(store, props.entry, layer),
        token("ink"),
      );
      context.fillStyle = token("warn");
      paintBriefGaps(context, box, span.value, line());
    }

    watchEffect(
      () => {
        if (!canvas.value) return;
        const layers = store.layersOf(props.entry);
        const context = freshContext(
          canvas.value,
          ui.width,
          Math.max(layers.length, 1) * (STRIP + BETWEEN),
          token("font"),
        );
        for (const layer of layers) {
          const box = inCanvas({
            left: area.value.left,
            width: area.value.width,
            top: layer.layer * (STRIP + BETWEEN),
            height: STRIP,
          });
          clipped(context, box, () => paint(context, box, layer));
          const mark = inCanvas({
            left: area.value.left - 9,
            top: layer.layer * (STRIP + BETWEEN),
            width: 3,
            height: STRIP,
          });
          if (layers.length > 1)
            Object.assign(context, { fillStyle: layer.color }).fillRect(mark.left, mark.top, mark.width, mark.height);
        }
      },
      { flush: "post" },
    );
    return { canvas };
  },
};
