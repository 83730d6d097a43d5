// Instances on the time since their trigger: per group the envelope and the median, and some instances on their own.

const SINGLE_TRACES = 60;
const LEVELS = 256;

function overlayCard(card, view) {
  const heading = cardHeading(card, card.trigger && el("span", {}, "Around ", el("code", {}, card.trigger)));
  const [{ count }] = byGroup(ungrouped(view), card.totals);
  if (!count) return [heading, nothing(`There are no triggers${view.all.size < view.containers.count ? " in the chosen containers" : ""}.`)];
  const [groups, curves] = [drawnGroups(view), overlayCurves(card, view)];
  if (curves.every(({ lowest }) => lowest.every(Number.isNaN))) return [heading, nothing(`The signal is not known around ${counted(count, "trigger")}.`)];

  const [unit, size] = timeUnit(card.edges.at(-1) - card.edges[0]);
  const times = Array.from(card.edges, (edge) => Number((edge / size).toPrecision(12)));
  const singles = evenly(chosenRows(view, card.traces.slot).filter((at) => groups[view.groupOf[card.traces.slot[at]]]), SINGLE_TRACES);
  const place = `%{x:.7~g} ${unit}, %{y:.7~g} ${inTemplate(card.axis.unit)}`;
  const traces = [
    ...curves.map((curve, at) => envelopeTrace(times, curve, groups[at], groups.length)),
    ...singles.map((at) => singleTrace(times, card.traces, at, groups[view.groupOf[card.traces.slot[at]]], singles.length, place)),
    ...curves.map((curve, at) => ({ ...medianTrace(times, curve, groups[at]), ...hoverOf(view, groups[at], `Median of %{customdata:,}<br>${place}`) })),
  ];
  const layout = {
    xaxis: axis(withUnit(card.time.name, unit), { showline: true, range: [times[0], times.at(-1)] }),
    yaxis: axis(withUnit(card.axis.name, card.axis.unit)),
    shapes: [{ type: "line", xref: "x", yref: "paper", x0: 0, x1: 0, y0: 0, y1: 1, line: { color: "#5b6675", width: 1, dash: "dot" } }],
  };
  return [
    heading,
    legend(view),
    chart(320, () => [traces, layout]),
    undrawnNote(view),
    note(`The median (bold) and the range (shaded) of ${counted(count, "instance")}. `,
      singles.length < count ? `The thin lines show only ${number(singles.length)} of them. ` : "Each is a thin line. ",
      curves.some(({ known }, at) => known.some((held) => held < curves[at].count)) && "Where an instance is not known, it does not count. ",
      card.values.rises && "With so many instances, the median is rounded, by at most 0.2 % of the range. "),
    folded("Numbers", () => overlayTable(card, view, curves)),
  ];
}

const evenly = (items, most) => (items.length <= most ? items : indices(most).map((at) => items[Math.floor((at * items.length) / most)]));

// Returns for each group that is drawn its `count` of instances, and per cell `known`, `lowest`, `median` and `highest`.
function overlayCurves(card, view) {
  const { cells, envelope, values: { sizes, counts } } = card;
  const values = (card.values.exact ??= unrounded(card));
  const filledWith = (value) => Array(card.edges.length - 1).fill(value);
  const curves = byGroup(view, card.totals).slice(0, PALETTE.length).map(({ count }) =>
    ({ count, known: filledWith(0), lowest: filledWith(NaN), median: filledWith(NaN), highest: filledWith(NaN), members: [] }));
  for (let row = 0, first = 0; row < sizes.length; first += sizes[row++]) {
    const [cell, own] = [cells.cell[row], curves[view.groupOf[cells.slot[row]]]];
    if (own) {
      own.known[cell] += cells.known[row];
      for (const name of ["lowest", "highest"]) own[name][cell] = REDUCERS[name][1](own[name][cell], envelope[name][row]);
      for (let at = first; at < first + sizes[row]; at++) own.members.push(at);
    }
    if (cells.cell[row + 1] === cell) continue;
    for (const curve of curves) {
      const middle = [Math.floor((curve.known[cell] - 1) / 2), Math.floor(curve.known[cell] / 2)];
      if (curve.known[cell]) curve.median[cell] = sum(middle.map((rank) => valueOfRank(values, counts, curve.members, rank) / 2));
      curve.members.length = 0;
    }
  }
  return curves;
}

function unrounded({ cells, envelope, values: { sizes, rises, ranges } }) {
  const values = new Float64Array(rises.length);
  for (let row = 0, at = 0, level = 0, range = 0; row < sizes.length; row++) {
    while (ranges.cell[range] < cells.cell[row]) range++;
    const [floor, ceiling] = [Math.max(envelope.lowest[row], ranges.floor[range]), Math.min(envelope.highest[row], ranges.ceiling[range])];
    for (const stop = at + sizes[row]; at < stop; at++) {
      level = (level + rises[at]) % LEVELS;
      values[at] = floor + ((ceiling - floor) * level) / (LEVELS - 1);
    }
  }
  return values;
}

// Quickselect among the `members`, of which each stands for `counts` equal values. It reorders them.
function valueOfRank(values, counts, members, rank) {
  for (let first = 0, stop = members.length; ;) {
    const pivot = values[members[first + Math.floor(Math.random() * (stop - first))]];
    let [less, greater, below, equal] = [first, stop, 0, 0];
    for (let at = first; at < greater;) {
      const member = members[at];
      if (values[member] > pivot) {
        members[at] = members[--greater];
        members[greater] = member;
      } else if (values[member] < pivot) {
        members[at++] = members[less];
        members[less++] = member;
        below += counts[member];
      } else {
        equal += counts[members[at++]];
      }
    }
    if (rank < below) stop = less;
    else if (rank < below + equal) return pivot;
    else [first, rank] = [greater, rank - below - equal];
  }
}

// A closed outline for each run of cells in which anything is known.
function envelopeTrace(times, { lowest, highest }, group, groups) {
  const points = [];
  let [top, bottom] = [[], []];
  lowest.forEach((low, cell) => {
    if (Number.isNaN(low)) return;
    top.push([times[cell], highest[cell]], [times[cell + 1], highest[cell]]);
    bottom.push([times[cell], low], [times[cell + 1], low]);
    if (!Number.isNaN(lowest[cell + 1] ?? NaN)) return;
    points.push(...top, ...bottom.reverse(), top[0], [null, null]);
    [top, bottom] = [[], []];
  });
  return {
    meta: "envelope", x: points.map(([x]) => x), y: points.map(([, y]) => y), hoverinfo: "skip", mode: "lines", fill: "toself",
    fillcolor: `${group.color}${groups > 2 ? "12" : "22"}`, line: { width: 0.6, color: `${group.color}66` },
  };
}

function singleTrace(times, traces, at, group, drawn, place) {
  const [x, y, cells] = [[], [], times.length - 1];
  for (let cell = 0; cell < cells; cell++) {
    x.push(times[cell]);
    y.push(traces.value[at * cells + cell]);
    if (!traces.broken[at * cells + cell]) continue;
    x.push(times[cell]);
    y.push(NaN);
  }
  x.push(times[cells]);
  y.push(y.at(-1));
  const name = `${traces.label[at]}, trigger ${traces.instance[at] + 1}${isDate(traces.start[at]) ? ` at ${date(traces.start[at])} UTC` : ""}`;
  return {
    meta: "instance", x, y, text: hoverText(name), hovertemplate: `%{text}<br>${place}<extra></extra>`, mode: "lines",
    line: { shape: "hv", width: 0.7, color: group.color }, opacity: drawn > 15 ? 0.25 : 0.5,
  };
}

function medianTrace(times, { median, known }, group) {
  return {
    meta: "median", x: times, y: [...median, median.at(-1)], customdata: [...known, known.at(-1)], name: literal(group.name),
    mode: "lines", line: { shape: "hv", width: 2.4, color: group.color },
  };
}

function overlayTable(card, view, curves) {
  const columns = drawnGroups(view).flatMap(({ name }, at) => {
    const group = view.dimension && name;
    const show = alignedNumbers(curves[at].median);
    const numbers = ["Lowest", "Median", "Highest"].map((title) => ({ title, group, unit: card.axis.unit, show, value: (cell) => curves[at][title.toLowerCase()][cell] }));
    return [{ title: "Instances", group, value: (cell) => curves[at].known[cell] }, ...numbers];
  });
  const time = { title: card.time.name, unit: card.time.unit, value: (cell) => card.edges[cell], show: (value) => number(value, 7) };
  return table([time, ...columns], indices(card.edges.length - 1), { first: 50, noun: "point" });
}
