// The signals of one pane that have numbers. uPlot gives the scales and the axes. Its series only tell the extremes,
// since each line has times of its own.
import { computed, inject, onMounted, onScopeDispose, ref, shallowRef, watch, watchEffect } from "vue";
import { uPlot } from "nicegui-uplot";
import { extremes, holds, isLane } from "./lines.js";
import { clipped, paintBriefGaps, paintDots, paintHeld, paintTicks, paintTrueTime, yScale } from "./paint.js";

const LARGEST = 1e300;

function rangeOf(limits, low, high) {
  const isWide = ([from, to]) => to - from > Math.max(-from, to, 1e-20) * 1e-12 && to - from < LARGEST;
  if (limits && isWide(limits)) return limits;
  if (low === null) return [0, 1];
  const room = isWide([low, high]) ? (high - low) * 0.05 : Math.abs(low) * 0.05 || 1;
  return [low - room, high + room];
}

function labelsOf(splits, step) {
  const [size, finest] = [Math.max(...splits.map(Math.abs)), Math.floor(Math.log10(step) + 1e-9)];
  const last = finest - (Math.round((step / 10 ** finest) * 10) % 10 ? 1 : 0); // A step of 2.5 takes a further digit.
  if (size < 1e7 && size >= 1e-3) return splits.map((value) => value.toFixed(Math.min(Math.max(-last, 0), 20)));
  const digits = Math.min(Math.max(Math.floor(Math.log10(size)) - last, 0), 15) || 0;
  return splits.map((value) => (value ? value.toExponential(digits).replace("e+", "e") : "0"));
}

export default {
  props: { pane: Object },
  template: `<div ref="host" class="plot"></div>`,
  setup(props) {
    const store = inject("store");
    const { ui, span, area, ticks, token } = store;
    const [host, chart, height] = [ref(), shallowRef(), ref(0)];
    let scene = { span: [0, 1], ticks: [], axes: [], shades: [] };

    const drawn = (entry, fits) =>
      entry.hidden
        ? []
        : store
            .layersOf(entry)
            .filter(({ signal }) => signal.span && fits(signal))
            .reverse();

    /** All that a chart is made with. */
    const frame = computed(() => {
      const axes = store.axesOf(props.pane);
      const colors = axes.map((entries) =>
        axes.length > 1 && entries.length === 1 ? store.colorOf(entries[0]) : token("muted"),
      );
      return JSON.stringify({
        colors,
        size: ui.axisWidth,
        right: area.value.right,
        most: area.value.axes,
        grid: token("faint"),
      });
    });

    function yAxis(stroke, at, { size, most, grid }) {
      function values(_, splits, __, ___, step) {
        if (scene.axes[at]?.low == null) return [];
        const labels = labelsOf(splits, step);
        ui.axisWidth = Math.max(
          ui.axisWidth,
          Math.ceil(10 + 6.2 * Math.max(0, ...labels.map((label) => label.length))),
        );
        return labels;
      }
      const look = {
        stroke,
        font: `11px ${token("font")}`,
        gap: 5,
        space: () => Math.min(height.value / 4, 26),
        ticks: { show: false },
      };
      return {
        ...look,
        scale: `y${at}`,
        show: at < most,
        side: at ? 1 : 3,
        size,
        values,
        grid: { show: !at, stroke: grid, width: 1 },
      };
    }

    function create(made) {
      const { colors, size, right, most } = made;
      const scales = colors.map((_, at) => [
        `y${at}`,
        { range: (_, low, high) => rangeOf(scene.axes[at]?.limits, low, high) },
      ]);
      const options = {
        width: ui.width,
        height: height.value,
        padding: [5, right - (Math.min(colors.length, most) - 1) * size, 5, 0],
        legend: { show: false },
        cursor: { show: false },
        scales: { x: { time: false }, ...Object.fromEntries(scales) },
        series: [{}, ...colors.map((_, at) => ({ scale: `y${at}`, paths: () => null, points: { show: false } }))],
        axes: [{ show: false }, ...colors.map((color, at) => yAxis(color, at, made))],
        hooks: { draw: [paint] },
      };
      return new uPlot(options, [[0, 1], ...colors.map(() => [null, null])], host.value);
    }

    function paint({ ctx: context, bbox: box, scales }) {
      clipped(context, box, () => {
        context.fillStyle = scene.grid;
        paintTicks(context, box, scene.span, scene.ticks);
        for (const { color, line } of scene.shades) {
          context.fillStyle = `color-mix(in srgb, ${color} 14%, transparent)`;
          paintTrueTime(context, box, scene.span, line);
        }
        const lines = scene.axes.flatMap(({ lines }, at) => lines.map((one) => ({ ...one, scale: scales[`y${at}`] })));
        for (const { signal, line, color, scale, layer } of lines
          .filter((one) => one.scale)
          .sort((a, b) => b.layer - a.layer)) {
          context.fillStyle = color;
          (holds(signal) ? paintHeld : paintDots)(context, box, scene.span, line, yScale(box, [scale.min, scale.max]));
          context.fillStyle = scene.warn;
          if (!layer) paintBriefGaps(context, box, scene.span, line);
        }
      });
    }

    function axisOf(entries) {
      const lines = entries
        .flatMap((entry) => drawn(entry, (signal) => !isLane(signal)))
        .map((one) => ({ ...one, line: one.line() }));
      const values = lines
        .flatMap(({ line, signal }) => extremes(line, span.value, holds(signal)))
        .filter(Number.isFinite);
      const [low, high] = [Math.min(...values), Math.max(...values)].map((one) =>
        values.length ? Math.min(Math.max(one, -LARGEST / 4), LARGEST / 4) : null,
      );
      return { lines, low, high, limits: entries.find((entry) => entry.limits)?.limits.slice() };
    }

    function update() {
      const conditions = props.pane.entries.flatMap((entry) => drawn(entry, (signal) => signal.kind === "condition"));
      const shades = conditions.filter((one) => !one.layer).map((one) => ({ ...one, line: one.line() }));
      scene = {
        span: span.value,
        ticks: ticks.value,
        axes: store.axesOf(props.pane).map(axisOf),
        shades,
        warn: token("warn"),
        grid: token("faint"),
      };
      const [plot, size] = [chart.value, { width: ui.width, height: height.value }];
      if (!plot || plot.series.length !== scene.axes.length + 1) return;
      if (plot.width !== size.width || plot.height !== size.height) plot.setSize(size);
      plot.setData([scene.span, ...scene.axes.map(({ low, high }) => [low, high])]);
    }

    const observer = new ResizeObserver(() => (height.value = host.value?.clientHeight ?? 0));
    onMounted(() => {
      height.value = host.value.clientHeight;
      observer.observe(host.value);
      watch(frame, (made) => (chart.value?.destroy(), (chart.value = create(JSON.parse(made)))), { immediate: true });
      watchEffect(update, { flush: "post" });
    });
    onScopeDispose(() => (observer.disconnect(), chart.value?.destroy()));
    return { host };
  },
};
