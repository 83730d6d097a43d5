// What the mouse does on the panes and the time axis.
import { ref } from "vue";
import { drag } from "./controls.js";

const SLACK = 4; // Pixels by which a click may move, and by which it may miss a cursor.

export function useGestures({ view, ui, zoom, span, area, timeAt, xOf }, root) {
  const [selection, grab] = [ref(null), ref(null)];
  const xAt = (event) => event.clientX - root.value.getBoundingClientRect().left;
  const isOnPlot = (event) =>
    Math.abs(xAt(event) - area.value.left - area.value.width / 2) <= area.value.width / 2 + SLACK;
  const isOurs = (event) => isOnPlot(event) && !event.target.closest(".legend, .absence, .pane-resize");
  const cursorAt = (event) =>
    event.target.dataset.cursor ??
    ["b", "a"].find((name) => view[name] !== null && Math.abs(xOf(view[name]) - xAt(event)) <= SLACK);
  let beforeClicks = {};

  function put(name, event) {
    view[name] = timeAt(xAt(event));
    ui.cursor = name;
  }

  function hover(event) {
    ui.pointer = isOurs(event) ? timeAt(xAt(event)) : null;
    if (!event.buttons) grab.value = isOurs(event) && cursorAt(event) ? "cursor" : null;
  }

  function press(down) {
    if (!isOurs(down)) return;
    const held = !down.shiftKey && down.button === 0 && cursorAt(down);
    const pans = down.shiftKey || down.button !== 0 || down.target.closest(".ruler");
    const [[from, to], start] = [span.value, xAt(down)];
    let hasMoved = false;

    function move(event) {
      if (!(hasMoved ||= Math.abs(xAt(event) - start) > (held ? 0 : SLACK))) return;
      const shift = ((start - xAt(event)) / area.value.width) * (to - from);
      if (held) put(held, event);
      else if (pans) ((grab.value = "range"), zoom.show(from + shift, to + shift, true));
      else selection.value = [timeAt(start), timeAt(xAt(event))].sort((a, b) => a - b);
    }

    function release(event) {
      const chosen = selection.value;
      selection.value = grab.value = null;
      if (event.type === "pointercancel") return;
      if (chosen && xOf(chosen[1]) - xOf(chosen[0]) > SLACK) zoom.show(...chosen);
      if (hasMoved || down.button === 1) return;
      if (held) return (ui.cursor = held);
      beforeClicks = { a: view.a, b: view.b, at: event.timeStamp };
      put(down.shiftKey || down.button === 2 ? "b" : "a", event);
    }
    drag(down, move, release);
  }

  /** Its first click has put a cursor, which was not meant. */
  function doubleClick(event) {
    if (!isOurs(event)) return;
    if (event.timeStamp - beforeClicks.at < 700) Object.assign(view, { a: beforeClicks.a, b: beforeClicks.b });
    zoom.whole();
  }

  /** Beside the plots, the wheel scrolls through the panes. */
  function wheel(event) {
    if (!isOnPlot(event)) return;
    event.preventDefault();
    const [across, down] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    const [from, to] = span.value;
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) zoom.pan((across || down) / area.value.width);
    else
      zoom.by(
        Math.exp(Math.min(Math.max(down * (event.ctrlKey ? 0.01 : 0.0025), -0.7), 0.7)),
        from + ((xAt(event) - area.value.left) / area.value.width) * (to - from),
      );
    hover(event);
  }

  const handlers = {
    pointermove: hover,
    pointerleave: () => (ui.pointer = null),
    pointerdown: press,
    dblclick: doubleClick,
    contextmenu: (event) => isOurs(event) && event.preventDefault(),
    wheel,
  };
  return { selection, grab, handlers };
}
