// Thinned signals as they come from the server: each has `times`, `values` and `gaps`.

/** Splits an answer into its arrays, three at a time. */
export function unpack(buffer, names) {
  const doubles = new Float64Array(buffer);
  const groups = [];
  for (let at = 0; at < doubles.length;) {
    groups.push(Object.fromEntries(names.map((name) => [name, doubles.subarray(at + 1, (at += 1 + doubles[at]))])));
  }
  return groups;
}

/** How many of the sorted times are up to this one. */
export function countUpTo(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function joined(...parts) {
  const all = new Float64Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
  return all;
}

/** The whole line with a finer piece in it, so that a pan has something to show before the next piece comes. */
export function spliced(whole, piece, [start, end], holds) {
  const [before, after] = [countUpTo(whole.times, start - 1e-9), countUpTo(whole.times, end)];
  const resumed = holds && after && after < whole.times.length ? whole.values[after - 1] : NaN;
  const gapsBefore = whole.gaps.subarray(0, countUpTo(whole.gaps, start) & ~1);
  const gapsAfter = whole.gaps.subarray((countUpTo(whole.gaps, end) + 1) & ~1);
  return {
    times: joined(whole.times.subarray(0, before), [start], piece.times, [end], whole.times.subarray(after)),
    values: joined(whole.values.subarray(0, before), [NaN], piece.values, [resumed], whole.values.subarray(after)),
    gaps: joined(gapsBefore, piece.gaps, gapsAfter),
  };
}

/** The places of the points that show from `from` to `to`: the first, and the one after the last. */
export function within({ times }, [from, to], holds) {
  const first = holds ? Math.max(countUpTo(times, from) - 1, 0) : countUpTo(times, from - 1e-9);
  return [first, countUpTo(times, to)];
}

/** The lowest and the highest finite value that shows, or infinities the wrong way round. */
export function extremes(line, span, holds) {
  let [low, high] = [Infinity, -Infinity];
  for (let [at, stop] = within(line, span, holds); at < stop; at++) {
    const value = line.values[at];
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

export const holds = (signal) => signal.kind !== "points" && signal.kind !== "instants";
export const isLane = (signal) => signal.kind !== "signal" && (signal.kind !== "points" || signal.texts.length > 0);
