// Unpacking the page's data, and adding it up by group.

const ARRAYS = { f8: Float64Array, f4: Float32Array, i4: Int32Array, u1: Uint8Array };

async function inflate({ $packed, bytes }) {
  const text = atob(bytes);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  return new ARRAYS[$packed](await new Response(stream).arrayBuffer());
}

async function unpack(node) {
  if (node?.$packed) return inflate(node);
  const inner = Object.entries(node).filter(([, value]) => value && typeof value === "object");
  await Promise.all(inner.map(async ([key, value]) => (node[key] = await unpack(value))));
  return node;
}

const indices = (count) => Array.from({ length: count }, (_, at) => at);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => (value > most ? value : most), -Infinity);

// Returns the places in a column of slots that belong to chosen containers.
const chosenRows = (view, slots) => indices(slots.length).filter((at) => view.groupOf[slots[at]] >= 0);

const LEAST = [NaN, (a, b) => (a <= b ? a : b)];
const REDUCERS = {
  lowest: LEAST,
  lowestCoverage: LEAST,
  highest: [NaN, (a, b) => (a >= b ? a : b)],
  other: [0, (a, b) => a + b],
};

// Reduces columns of one length, with a `slot` among them, to an object per group. `rows` may narrow them.
function byGroup(view, columns, rows = chosenRows(view, columns.slot)) {
  const results = view.groups.map(() => ({}));
  for (const [name, values] of Object.entries(columns)) {
    const [start, reduce] = REDUCERS[name] ?? REDUCERS.other;
    results.forEach((result) => (result[name] = start));
    for (const at of rows) {
      const result = results[view.groupOf[columns.slot[at]]];
      if (!Number.isNaN(values[at])) result[name] = reduce(result[name], values[at]);
    }
  }
  return results;
}

// Returns the view with all its groups as one.
const ungrouped = (view) => ({ ...view, groups: [view.all], groupOf: view.groupOf.map((group) => Math.min(group, 0)) });
