// Values as text.
import { secondsText } from "./clock.js";

export function numberText(value, digits = 6) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "–" : value < 0 ? "-∞" : "∞";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(digits)).toExponential();
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** A signal that varies little around a large value, as a latitude does, needs more digits. */
export function digitsFor([low, high]) {
  const extra = Math.log10(Math.max(-low, high) / (high - low));
  return Number.isFinite(extra) ? Math.min(6 + Math.max(Math.round(extra), 0), 15) : 9;
}

/** Infinity comes as text. */
export const isNumeric = (signal) => (signal.kind === "signal" || signal.kind === "points") && !signal.texts.length;

export function valueText(value, signal, digits) {
  if (value === undefined || !signal.kind) return "";
  if (value === null) return signal.kind === "condition" ? "unknown" : "–";
  const text = isNumeric(signal) ? numberText(Number(value), digits) : String(value);
  return { instants: `${text} so far`, points: `last ${text}` }[signal.kind] ?? text;
}

export const lengthText = (seconds) => `${secondsText(Number(seconds.toPrecision(9)))} s`;
