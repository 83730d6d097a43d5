// Draws lines and lanes. All is in the canvas's own pixels, and whatever lasts less than a pixel still gets one.
import { within } from "./lines.js";

const thickness = () => Math.max(Math.round(1.3 * devicePixelRatio), 1);
const BRIEF = 2; // Pixels on the screen.

/** From times to whole pixels of a `box`. What lies outside stays just outside. */
function xScale({ left, width }, [from, to]) {
  const factor = (width - 1) / (to - from);
  return (time) => Math.round(left + Math.min(Math.max((time - from) * factor, -8), width + 8));
}

export function yScale({ top, height }, [low, high]) {
  const factor = (height - 1) / (high - low);
  return (value) => Math.round(top + Math.min(Math.max((high - value) * factor, -8), height + 8));
}

export function clipped(context, { left, top, width, height }, draw) {
  context.save();
  context.beginPath();
  context.rect(left, top, width, height);
  context.clip();
  draw();
  context.restore();
}

export function paintTicks(context, box, span, ticks) {
  const x = xScale(box, span);
  for (const { time } of ticks) context.fillRect(x(time), box.top, Math.round(devicePixelRatio), box.height);
}

/** A value that holds gives only level and upright strokes. As rectangles they are sharp, and cost one per column. */
export function paintHeld(context, box, span, line, y, thick = thickness()) {
  const [x, { times, values }, half] = [xScale(box, span), line, thick >> 1];
  let [column, top, bottom, before] = [null, 0, 0, null];
  const finish = () => column !== null && context.fillRect(column - half, top - half, thick, bottom - top + thick);
  for (let [at, stop] = within(line, span, true); at < stop; at++) {
    if (Number.isNaN(values[at])) {
      before = null;
      continue;
    }
    const start = x(times[at]);
    const end = x(times[at + 1] ?? times[at]);
    const level = y(values[at]);
    if (start !== column) {
      finish();
      column = start;
      top = bottom = before ?? level;
    }
    top = Math.min(top, level);
    bottom = Math.max(bottom, level);
    if (end > start + 1) context.fillRect(start, level - half, end - start, thick);
    before = level;
  }
  finish();
}

export function paintDots(context, box, span, line, y) {
  const [x, [first, stop]] = [xScale(box, span), within(line, span, false)];
  const radius = (stop - first > box.width / 4 ? 1.2 : 2.5) * devicePixelRatio;
  for (let at = first; at < stop; at++) {
    if (Number.isNaN(line.values[at])) continue;
    context.beginPath();
    context.arc(x(line.times[at]), y(line.values[at]), radius, 0, 2 * Math.PI);
    context.fill();
  }
}

/** A gap that is too brief to show as one gets a mark at the bottom. */
export function paintBriefGaps(context, box, span, { gaps }) {
  const [x, height] = [xScale(box, span), Math.round(5 * devicePixelRatio)];
  for (let at = 0; at < gaps.length; at += 2) {
    const [start, end] = [x(gaps[at]), x(gaps[at + 1])];
    if (end - start < BRIEF * devicePixelRatio)
      context.fillRect(start, box.top + box.height - height, Math.max(end - start, thickness()), height);
  }
}

/** The pieces of a lane that show, each with its pixels. The brief ones are last, so that they lie on top. */
function piecesOf(box, span, line) {
  const [x, least, pieces] = [xScale(box, span), Math.round(BRIEF * devicePixelRatio), []];
  for (let [at, stop] = within(line, span, true); at < stop; at++) {
    const [start, end, value] = [x(line.times[at]), x(line.times[at + 1] ?? line.times[at]), line.values[at]];
    const isClosing = line.times[at + 1] === line.times[at] && line.values[at - 1] === value;
    if (!Number.isNaN(value) && !isClosing)
      pieces.push({ start, width: Math.max(end - start, least), value, isBrief: end - start < least });
  }
  return pieces.sort((a, b) => a.isBrief - b.isBrief || a.isBrief * (a.value - b.value));
}

export function paintTrueTime(context, box, span, line) {
  context.beginPath();
  for (const { start, width, value } of piecesOf(box, span, line))
    if (value) context.rect(start, box.top, width, box.height);
  context.fill();
}

/** Time that is unknown is hatched. */
export function paintHatching(context, { left, top, width, height }, color) {
  context.beginPath();
  for (let x = left - height; x < left + width; x += 6 * devicePixelRatio) {
    context.moveTo(x, top + height);
    context.lineTo(x + height, top);
  }
  Object.assign(context, { strokeStyle: color, lineWidth: devicePixelRatio }).stroke();
}

/** `styleOf` gives a value's `fill` and `edge`, and perhaps a `label`. */
export function paintLane(context, box, span, line, styleOf, ink) {
  const edge = Math.round(2 * devicePixelRatio);
  for (const { start, width, value, isBrief } of piecesOf(box, span, line)) {
    const style = styleOf(value);
    context.fillStyle = isBrief && style.label !== undefined ? style.edge : style.fill;
    context.fillRect(start, box.top, width, box.height);
    context.fillStyle = style.edge;
    context.fillRect(start, box.top + box.height - edge, width, edge);
    if (style.label)
      paintLabel(
        context,
        { ...box, left: Math.max(start, box.left), width: start + width - Math.max(start, box.left) },
        style.label,
        ink,
      );
  }
}

export function paintInstants(context, box, span, line, styleOf, ink) {
  const [x, [first, stop]] = [xScale(box, span), within(line, span, false)];
  for (let at = first; at < stop; at++) {
    if (Number.isNaN(line.values[at])) continue;
    const [left, style] = [x(line.times[at]), styleOf(line.values[at])];
    context.fillStyle = style.edge;
    context.fillRect(left - (thickness() >> 1), box.top, Math.round(BRIEF * devicePixelRatio), box.height);
    if (style.label)
      paintLabel(context, { ...box, left, width: x(line.times[at + 1] ?? Infinity) - left }, style.label, ink);
  }
}

function paintLabel(context, box, text, ink) {
  const inset = 5 * devicePixelRatio;
  if (box.width < 4 * inset) return;
  Object.assign(context, { fillStyle: ink, textBaseline: "middle", textAlign: "left" });
  clipped(context, { ...box, width: box.width - inset / 2 }, () =>
    context.fillText(text.slice(0, 200), box.left + inset, box.top + box.height / 2),
  );
}

/** Sizes a canvas for the screen, and returns its empty context. */
export function freshContext(canvas, width, height, font) {
  Object.assign(canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  return Object.assign(canvas.getContext("2d"), { font: `${11 * devicePixelRatio}px ${font}` });
}

export const inCanvas = (box) =>
  Object.fromEntries(Object.entries(box).map(([side, size]) => [side, Math.round(size * devicePixelRatio)]));
