// The range of time that all panes show, and the way back to earlier ones.
import { computed, shallowReactive } from "vue";

const NARROWEST = 1e-7;
const ONE_MOVE = 500; // Milliseconds within which turns of the wheel count as one zoom.

/** `extent` gives the first and the last time that there is. */
export function editZoom(view, extent) {
  const [undone, earlier] = [shallowReactive([]), shallowReactive([])];
  let lastMove = -Infinity;

  const span = computed(() => {
    const [first, last] = extent();
    const [from, to] = [Math.max(view.range?.[0] ?? first, first), Math.min(view.range?.[1] ?? last, last)];
    return from < to ? [from, to] : [first, last];
  });

  /** With `goesOn`, it continues a movement, which one undo takes back as a whole. */
  function show(from, to, goesOn = false) {
    const [first, last] = extent();
    const width = Math.min(Math.max(to - from, NARROWEST, Math.abs(to) * 1e-12), last - first);
    const start = Math.min(Math.max((from + to - width) / 2, first), last - width);
    const range = width >= (last - first) * (1 - 1e-9) ? null : [start, start + width];
    if (`${range}` === `${view.range}`) return;
    if (!goesOn || performance.now() - lastMove > ONE_MOVE) earlier.push(view.range);
    lastMove = goesOn ? performance.now() : -Infinity;
    undone.length = 0;
    view.range = range;
  }

  function by(factor, about = (span.value[0] + span.value[1]) / 2) {
    const [from, to] = span.value;
    if (factor < 1 && to - from <= NARROWEST * 1.01) return;
    show(about - (about - from) * factor, about + (to - about) * factor, true);
  }

  function pan(shares) {
    const [from, to] = span.value;
    show(from + (to - from) * shares, to + (to - from) * shares, true);
  }

  function reveal(time) {
    const [from, to] = span.value;
    if (time < from || time > to) pan((time - from) / (to - from) - 0.5);
  }

  function travel(from, to) {
    if (!from.length) return;
    to.push(view.range);
    view.range = from.pop();
    lastMove = -Infinity;
  }

  return {
    span,
    show,
    by,
    pan,
    reveal,
    whole: () => show(...extent()),
    undo: () => travel(earlier, undone),
    redo: () => travel(undone, earlier),
    canUndo: () => earlier.length > 0,
  };
}
