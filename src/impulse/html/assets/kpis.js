// Tables of numbers: figures per group, a chart of one column, and the rows, which are in the order of time.

const MAX_DOTS = 4000; // Of one chart. Browsers are slow to draw more.
const FENCE = { spreads: 1.5, leastRows: 5 };
const KPI_FIGURES = {
  Sum: (sums, { pooled }) => (pooled === "sum" && sums.count ? sums.sum : NaN),
  Average: (sums, { pooled }) => (pooled !== "ratio" ? sums.sum / sums.count : sums.denominator ? sums.numerator / sums.denominator : NaN),
  Highest: (sums) => sums.highest,
  Lowest: (sums) => sums.lowest,
  Unknown: (sums) => sums.rows - sums.count,
};

function kpiCard(card, view) {
  const { rows, noun } = card;
  const held = chosenRows(view, rows.slot);
  const members = view.groups.map(() => []);
  held.forEach((at) => members[view.groupOf[rows.slot[at]]].push(at));
  const figures = kpiFigures(card, view);
  const total = largest(figures.map((groups) => sum(groups.map((sums) => sums.rows))));
  if (!(total > 0)) return [cardHeading(card), nothing(`There are no rows, because there are no ${noun}s.`)];

  const columns = card.columns.map((column, at) => {
    const values = card.values.subarray(at * rows.slot.length, (at + 1) * rows.slot.length);
    return { ...column, unit: column.unit === column.title ? null : column.unit, values, figures: figures[at], outlying: outliers(values, members) };
  });
  const complete = held.length === total;
  const among = view.dimension ? "its group" : `the chosen ${noun}s`;
  return [
    cardHeading(card),
    total > 1 && el("div", { class: "whole summary" }, el("h4", {}, `Over all ${counted(total, noun)}`), kpiSummary(view, columns)),
    held.length > 1 && kpiChart(card, view, columns, members, complete),
    el("div", { class: "whole rows" }, el("h4", {}, `Each ${noun}`), kpiRows(card, view, columns, held)),
    held.length >= FENCE.leastRows && note(`An outlier is marked. It lies more than ${FENCE.spreads} interquartile ranges outside the quartiles of ${among}, if ${FENCE.leastRows} or more values are known.`),
    !complete && note(`The chart and this table hold an even sample: ${number(held.length)} of the ${counted(total, noun)}. The figures above cover them all, and so does impulse export.`),
    columns.some(({ formula }) => formula) && folded("Formulas", () => el("dl", {}, columns.map(({ title, formula }) => [el("dt", {}, title), el("dd", {}, el("code", {}, formula))]))),
  ];
}

// Returns the sums by column and group. One that has no value, as ∞ − ∞ has none, stays without one.
function kpiFigures({ summary, columns }, view) {
  const rowsOf = columns.map(() => []);
  chosenRows(view, summary.slot).forEach((at) => rowsOf[summary.column[at]].push(at));
  return rowsOf.map((rows) => {
    const groups = byGroup(view, summary, rows);
    for (const name of ["sum", "numerator", "denominator"]) {
      for (const at of rows) if (Number.isNaN(summary[name]?.[at])) groups[view.groupOf[summary.slot[at]]][name] = NaN;
    }
    return groups;
  });
}

function kpiSummary(view, columns) {
  const groups = drawnGroups(view);
  const value = (column, { figure, group }) => KPI_FIGURES[figure](column.figures[group], column);
  const isNeeded = { Sum: ({ pooled }) => pooled === "sum", Unknown: ({ figures }) => figures.some(KPI_FIGURES.Unknown) };
  const names = Object.keys(KPI_FIGURES).filter((figure) => columns.some(isNeeded[figure] ?? (() => true)));
  const rows = names.flatMap((figure) => groups.map((_, group) => ({ figure, group })));
  const named = groupColumn(view);
  const front = [
    { title: "", isText: true, value: ({ figure }) => figure },
    view.dimension && { ...named, value: ({ group }) => named.value(group), show: (name, { group }) => named.show(name, group) },
  ];
  const numbers = columns.map((column) => ({ ...column, value: (row) => value(column, row) }));
  const ratios = columns.filter(({ pooled }) => pooled === "ratio").map(({ title }) => title);
  return [
    table([...present(front), ...numbers], rows, { first: rows.length }),
    ratios.length > 0 && note(`The average of a ratio is one sum over the other: ${ratios.join(", ")}.`),
    undrawnNote(view),
  ];
}

function kpiRows({ rows, noun, instants }, view, columns, held) {
  const [container, ...times] = instanceColumns(view, rows, instants);
  const name = { ...container, value: (at) => rows.labels[rows.container[at]] };
  const known = noun === "instance" ? times : rows.timed ? times.slice(rows.start.some(isDate) ? 0 : 1) : [];
  const numbers = columns.map(({ title, unit, values, outlying }) => {
    const text = values.every((value) => Number.isInteger(value) || !Number.isFinite(value)) ? (value) => number(value) : alignedNumbers(values);
    return { title, unit, value: (at) => values[at], show: (value, at) => (outlying[at] ? el("mark", {}, text(value)) : text(value)) };
  });
  return table([name, ...known, ...numbers], held, { noun, first: held.length <= 15 ? 15 : 10 });
}

// Tukey's rule, within each group. The quartiles are those of the finite values, interpolated linearly.
function outliers(values, members) {
  const outlying = new Uint8Array(values.length);
  for (const rows of members) {
    const sorted = new Float64Array(rows.map((at) => values[at])).filter(Number.isFinite).sort();
    if (sorted.length < FENCE.leastRows) continue;
    const [low, high] = [0.25, 0.75].map((share) => {
      const place = share * (sorted.length - 1), below = Math.floor(place);
      return sorted[below] + (place - below) * (sorted[below + 1] - sorted[below]);
    });
    const reach = FENCE.spreads * (high - low) + 1e-9 * Math.max(Math.abs(low), Math.abs(high)); // Rounding makes no outlier.
    for (const at of rows) outlying[at] = values[at] < low - reach || values[at] > high + reach;
  }
  return outlying;
}

// The reader's choice of axes is kept on the card, so that it outlasts a change of containers.
function kpiChart(card, view, columns, members, complete) {
  const across = kpiAxes(card, columns, members, complete);
  const chosen = (card.chosen ??= { y: "0", x: "start" });
  const area = el("div");
  const draw = () => setContent(area, kpiScatter(card, view, members, (across.get(chosen.x) ?? across.get("start")).make(), columns[chosen.y]));
  const select = (key, label, options) => {
    const onchange = ({ target }) => {
      chosen[key] = target.value;
      drawCharts(draw());
    };
    return el("select", { "aria-label": label, onchange }, options.map(([value, title]) => el("option", { value, selected: value === chosen[key] && "" }, title)));
  };
  const up = select("y", "Column", columns.map(({ title }, at) => [String(at), title]));
  const controls = el("p", { class: "axes screen-only" }, up, " against ", select("x", "Against", [...across].map(([key, { title }]) => [key, title])));
  return el("div", { class: "whole" }, controls, legend(view), draw());
}

// Returns what can be on the x axis, by key. `make()` gives its `title` and its `values` by row.
function kpiAxes({ rows, noun }, columns, members, complete) {
  const start = () => {
    if (rows.timed && rows.start.some(isDate)) return { title: "Start", dated: true, values: rows.start.map((time) => (isDate(time) ? time * 1000 : NaN)) };
    if (noun === "container") return { title: "Container, in order", values: rows.start.map((_, at) => at + 1) };
    const [unit, size] = rows.timed ? timeUnit(largest(rows.start)) : ["ticks", 1];
    return { title: withUnit("Start", unit), values: rows.start.map((time) => time / size) };
  };
  const running = ({ title, unit, values }) => {
    const sums = new Float64Array(values.length);
    for (const group of members) group.reduce((before, at) => (sums[at] = before + (values[at] || 0)), 0);
    return { title: withUnit(`Running sum of ${title}`, unit), values: sums, hint: "The sum runs within each group in the order of time, and an unknown value adds nothing. " };
  };
  const plain = columns.map((column, at) => [`column ${at}`, { title: column.title, make: () => ({ ...column, title: withUnit(column.title, column.unit) }) }]);
  const sums = columns.map((column, at) => complete && column.pooled !== "ratio" && [`sum ${at}`, { title: `running sum of ${column.title}`, make: () => running(column) }]);
  return new Map([["start", { title: "start time", make: start }], ...plain, ...sums.filter(Boolean)]);
}

function kpiScatter({ rows, noun }, view, members, x, y) {
  const groups = drawnGroups(view);
  const placed = members.slice(0, groups.length).map((group) => group.filter((at) => Number.isFinite(x.values[at]) && !Number.isNaN(y.values[at])));
  const lacking = sum(members.slice(0, groups.length).map((group) => group.length)) - sum(placed.map((group) => group.length));
  if (!placed.some((group) => group.length)) return nothing(`No ${noun} has both values.`);
  const kindOf = (at) => (y.values[at] === Infinity ? "above" : y.values[at] === -Infinity ? "below" : y.outlying[at] ? "outlier" : "usual");
  const symbols = { usual: "circle", outlier: "diamond-open", above: "triangle-up", below: "triangle-down" };
  const sets = groups.flatMap((group, at) => Object.keys(symbols).map((kind) => ({ group, kind, rows: placed[at].filter((row) => kindOf(row) === kind) }))).filter((set) => set.rows.length);
  const dots = thinned(sets.map((set) => set.rows), x.values, y.values);
  const count = sum(dots.map((set) => set.length));
  const place = (at) => (x.dated ? `${date(x.values[at] / 1000)} UTC` : number(x.values[at]));
  const hover = (at, kind) => [rows.labels[rows.container[at]], `${x.title}: ${place(at)}`, `${withUnit(y.title, y.unit)}: ${number(y.values[at])}`, kind === "outlier" && "Outlier"];
  const traces = sets.map(({ group, kind }, at) => {
    const edge = { above: 0.97, below: 0.03 }[kind];
    return {
      type: "scatter", mode: edge && count <= 300 ? "markers+text" : "markers", text: kind === "above" ? "∞" : "−∞", textposition: "middle right",
      name: literal(group.name), hoverinfo: "text", yaxis: edge ? "y2" : "y",
      x: dots[at].map((row) => (x.dated ? new Date(x.values[row]).toISOString() : x.values[row])), y: dots[at].map((row) => edge ?? y.values[row]),
      hovertext: dots[at].map((row) => hoverText(hover(row, kind))),
      marker: { color: group.color, symbol: symbols[kind], size: (count > 300 ? 4 : 8) + (kind === "usual" ? 0 : 3), opacity: count > 300 ? 0.7 : 1, line: { width: kind === "outlier" ? 1.5 : 0 } },
    };
  });
  const layout = {
    xaxis: axis(x.title, { showline: true, type: x.dated ? "date" : "linear" }), yaxis: axis(withUnit(y.title, y.unit)),
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true }, hovermode: "closest",
  };
  const has = (...kinds) => sets.some(({ kind }) => kinds.includes(kind));
  const hints = present([
    has("outlier") && "A diamond is an outlier. ",
    has("above", "below") && "A triangle at the edge is an infinite value. ",
    x.hint,
    lacking > 0 && `Not drawn for want of a value: ${counted(lacking, noun)}. `,
    count < sum(placed.map((group) => group.length)) && "Where dots lie close together, one stands for them all.",
  ]);
  return [chart(300, () => [traces, layout]), hints.length > 0 && note(hints)];
}

// Keeps of each set one row per cell, on the finest grid that leaves few enough. So a dot that stands alone stays.
function thinned(sets, xs, ys) {
  const [across, up] = [xs, ys].map((values) => {
    const finite = sets.flat().map((at) => values[at]).filter(Number.isFinite);
    const low = -largest(finite.map((value) => -value)), span = largest(finite) - low;
    return (at, cells) => (span > 0 && Number.isFinite(values[at]) ? Math.round(((values[at] - low) / span) * cells) : 0);
  });
  const areTooMany = () => sum(sets.map((rows) => rows.length)) > MAX_DOTS;
  const scattered = (at) => Math.imul(at, 0x9e3779b1); // The earliest of each cell would form stripes.
  if (areTooMany()) sets = sets.map((rows) => rows.slice().sort((a, b) => scattered(a) - scattered(b)));
  for (let cells = 2048; areTooMany(); cells = Math.floor(cells * 0.7)) {
    sets = sets.map((rows) => {
      const taken = new Set();
      return rows.filter((at) => taken.size < taken.add(across(at, cells) * 4096 + up(at, cells / 3)).size);
    });
  }
  return sets;
}
