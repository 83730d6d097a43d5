// Numbers, durations and dates for people.

const MISSING = "–";
const numberFormats = new Map();

function number(value, digits = 4) {
  if (Number.isNaN(value)) return MISSING;
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e12)) return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
  return fixed(value, 0, decimalsFor(size, digits));
}

const decimalsFor = (size, digits) => (size ? Math.max(0, digits - 1 - Math.floor(Math.log10(size))) : 0);

function fixed(value, minimumFractionDigits, maximumFractionDigits) {
  const key = `${minimumFractionDigits} ${maximumFractionDigits}`;
  if (!numberFormats.has(key)) numberFormats.set(key, new Intl.NumberFormat("en-US", { minimumFractionDigits, maximumFractionDigits }));
  return numberFormats.get(key).format(value + 0).replace("-", "−");
}

// Returns a format with the same decimals for a whole column. A value that would lose too much keeps its own.
function alignedNumbers(values) {
  const finite = values.filter(Number.isFinite);
  const size = largest(finite.map(Math.abs));
  if (!(size > 1e-2 && size < 1e12)) return (value) => number(value);
  const digits = 4 + Math.min(6, Math.max(0, Math.floor(Math.log10(size / (largest(finite) + largest(finite.map((value) => -value)) || size)))));
  const decimals = decimalsFor(size, digits);
  return (value) => (Number.isFinite(value) && (!value || Math.abs(value) >= 10 ** (1 - decimals)) ? fixed(value, decimals, decimals) : number(value, 3));
}

// Shortens a number in a text whose last digits are only a float's rounding, such as 0.30000000000000004.
const withoutNoise = (text) => String(text).replace(/(?<![\d.])\d+\.\d{8,}(?![\d.])/g, (written) => {
  const value = Number(written);
  if (written.replace(/^[0.]+|\./g, "").length < 15) return written;
  const isSame = (short) => Math.abs(short - value) <= 1e-14 * value || Math.fround(short) === value;
  const digits = [1, 2, 3, 4, 5, 6, 7, 12].find((count) => isSame(Number(value.toPrecision(count))));
  return digits ? String(Number(value.toPrecision(digits))) : written;
});

const percent = (share) => (Number.isFinite(share) ? `${number(100 * share, 3)} %` : MISSING);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const withUnit = (name, unit) => (unit ? `${name} (${unit})` : name);

// Without `timed`, the value is in ticks of an unknown length.
function duration(seconds, timed = true) {
  if (!Number.isFinite(seconds)) return number(seconds);
  if (!timed) return `${number(seconds)} ticks`;
  if (seconds < 0) return `−${duration(-seconds)}`;
  if (seconds && seconds < 1) return seconds < 1e-3 ? `${number(seconds * 1e6, 3)} µs` : `${number(seconds * 1e3, 3)} ms`;
  if (seconds < 59.95) return `${number(seconds, 3)} s`;
  const long = Math.round(seconds) >= 3600;
  const [count, large, small] = long ? [Math.round(seconds / 60), "h", "min"] : [Math.round(seconds), "min", "s"];
  return `${number(Math.floor(count / 60))} ${large}${count % 60 ? ` ${count % 60} ${small}` : ""}`;
}

const isDate = (seconds) => seconds > 1e8 && seconds < 1e10;
const date = (seconds) => new Date(Math.round(seconds * 1000)).toISOString().slice(0, 19).replace("T", " ");
const moment = (seconds) => new Date(Math.round(seconds * 1000)).toISOString().slice(0, 23).replace("T", " ");

// Returns the unit in which lengths of time up to `seconds` read best, and the seconds in it.
function timeUnit(seconds) {
  return [["h", 3600], ["min", 60], ["s", 1], ["ms", 1e-3]].find(([, size]) => seconds >= 3 * size) ?? ["µs", 1e-6];
}

// Returns a round step that cuts `length` into at most `parts`.
function roundStep(length, parts) {
  const power = 10 ** Math.floor(Math.log10(length / parts));
  return power * [1, 2, 5, 10].find((factor) => factor * power * parts >= length * 0.999);
}
