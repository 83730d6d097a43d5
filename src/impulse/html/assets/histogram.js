// Bars, heat maps and lines over levels. Every bin is drawn equally wide, so edges may be infinite.

const HEAT = [[0, "#e3edf8"], [0.15, "#9cc2e6"], [0.45, "#3f86c6"], [1, "#102f5c"]];

function histogramCard(card, view) {
  const totals = binTotals(card, view);
  const heading = cardHeading(card);
  const [whole, chosen] = card.together ?? [card, view];
  const filledBins = chosenRows(chosen, card.slots).filter((at) => whole.values[at]);
  const total = sum(filledBins.map((at) => whole.values[at]));
  const scale = valueScale(card, view, totals);
  const outside = outsideNote(whole, chosen, scale, total);
  if (!filledBins.length) return [heading, nothing("Every bin is zero."), outside];
  const uneven = !card.levels && card.axes.some(({ edges }) => isUneven(edges));
  return [
    heading,
    card.axes.length === 1 ? barChart(card, view, scale) : heatMaps(card, view, scale),
    undrawnNote(view),
    note(!card.levels && `${scale.amount(total)} in all bins. `, uneven && "The bins differ in width."),
    outside,
    folded("Numbers", () => binTable(card, view, scale)),
  ];
}

// The parts of the weight that no bin holds, each with its words.
function outsideParts({ axes }) {
  const edge = (at) => `${number(axes[0].edges.at(at), 9)} ${axes[0].unit ?? ""}`.trim();
  return axes.length === 1 ? [["below", `below ${edge(0)}`], ["above", `above ${edge(-1)}`]] : [["outside", "outside the grid"]];
}

function outsideNote(card, view, scale, inBins) {
  const [all] = byGroup(ungrouped(view), card.outside);
  const parts = outsideParts(card).filter(([name]) => all[name]);
  const texts = parts.map(([name, where]) => `${scale.amount(all[name])} (${percent(all[name] / (inBins + all.outside))}) ${where}`);
  return texts.length > 0 && el("p", { class: "outside" }, `In no bin: ${texts.join(", and ")}.`);
}

function binTotals(card, view) {
  const totals = drawnGroups(view).map(() => new Float64Array(card.shape.reduce((a, b) => a * b)));
  card.values.forEach((value, at) => {
    const bins = totals[view.groupOf[card.slots[at]]];
    if (bins) bins[card.cells[at]] += value;
  });
  return totals;
}

function isUneven(edges) {
  const width = edges[1] - edges[0];
  return edges.length > 2 && edges.some((edge, at) => at && !(Math.abs(edge - edges[at - 1] - width) <= 1e-6 * width));
}

// Says what is drawn for the totals: shares, time in a unit that reads well, or the numbers as they are.
function valueScale({ quantity, outside }, view, totals) {
  const { name, seconds, counts, per } = quantity;
  const beyond = byGroup(view, outside);
  const sums = totals.map((bins, group) => sum(bins) + beyond[group].outside);
  const shares = totals.map((bins, group) => bins.map((value) => value / sums[group]));
  const [unit, size] = seconds && seconds <= 1 ? timeUnit(largest(totals.map(largest)) * seconds) : [quantity.unit, seconds];
  const amount = (value) => (seconds ? duration(value * seconds) : `${number(value, counts && !per ? 9 : 4)} ${counts ? name.toLowerCase() : (unit ?? "")}`.trim());
  const factor = seconds ? seconds / size : 1;
  return {
    totals,
    shares,
    sums,
    beyond,
    amount,
    title: view.shares ? `Share of ${name.toLowerCase()} (%)` : withUnit(per ? `${name} per ${per}` : name, unit),
    drawn: (view.shares ? shares : totals).map((bins) => Array.from(bins, (value) => value * (view.shares ? 100 : factor))),
    text: (group, cell) => `${amount(totals[group][cell])} (${percent(shares[group][cell])})`,
  };
}

const valuesUnit = ({ unit, per }) => present([unit, per && `per ${per}`]).join(" ");

function binName(card, which, bin) {
  const { edges, unit, closed } = card.axes[which];
  const [lower, upper] = [number(edges[bin], 9), number(edges[bin + 1] ?? NaN, 9)];
  const range = card.levels ? lower : closed === "right" ? `${bin ? "over " : ""}${lower} up to ${upper}` : `${lower} to ${upper}`;
  return unit ? `${range} ${unit}` : range;
}

// Returns the places of at most about `fit` edges: those at round values if there are such, else evenly spaced ones.
function labelledEdges(edges, fit) {
  const all = indices(edges.length);
  if (edges.length <= fit) return all;
  const finite = edges.filter(Number.isFinite);
  const [width, least] = [finite[1] - finite[0], Math.ceil((edges.length - 1) / fit)];
  const isWhole = (value) => Math.abs(value - Math.round(value)) < 1e-6;
  for (let every = least; every <= 3 * least && !isUneven(finite); every++) {
    const step = every * width;
    const round = all.filter((at) => isWhole(edges[at] / step));
    if (round.length > 2 && isWhole(100 / (step / 10 ** Math.floor(Math.log10(step))))) return round;
  }
  return all.filter((at) => at % Math.ceil(edges.length / fit) === 0);
}

function edgeAxis({ name, unit, edges }, room, gap) {
  const texts = Array.from(edges, (edge) => number(edge, 6));
  const fit = Math.max(2, Math.floor(room / (gap ?? 16 + 7 * largest(texts.map((text) => text.length)))));
  const tickvals = labelledEdges(edges, fit);
  const ticks = { tickvals, ticktext: tickvals.map((at) => texts[at]), ticks: "outside", ticklen: 4, tickcolor: "#c5ccd6", tickangle: 0, ticklabeloverflow: "allow" };
  return axis(withUnit(name, unit), { ...ticks, range: [0, edges.length - 1], showgrid: false, showline: true });
}

// Returns a logarithmic range that shows the smallest bin too, with a tick at `place(power)` for each power of ten.
function decades(scale, place) {
  const logs = scale.drawn.flat().filter((value) => value > 0).map(Math.log10);
  const range = [-largest(logs.map((log) => -log)) - 0.3, largest(logs) + 0.1];
  const powers = indices(Math.ceil(range[1] - range[0]) + 1).map((at) => Math.ceil(range[0]) + at);
  return { range, tickvals: powers.map(place), ticktext: powers.map((power) => number(10 ** power)) };
}

function barChart(card, view, scale) {
  const groups = drawnGroups(view);
  const [bins] = card.shape;
  const { levels } = card;
  const asLines = (width) => levels || (groups.length > 1 && groups.length * bins > Math.min(120, width / 4));
  const traces = (width) => groups.map((group, at) => ({
    x: levels ? Array.from(card.axes[0].edges) : indices(bins).map((bin) => bin + 0.5),
    y: scale.drawn[at],
    name: literal(group.name),
    hovertext: indices(bins).map((bin) => hoverText(view.dimension && group.name, binName(card, 0, bin), scale.text(at, bin))),
    hoverinfo: "text",
    marker: { color: group.color, size: 5 },
    ...(asLines(width) ? { type: "scatter", mode: "lines+markers", line: { width: 1.5 } } : { type: "bar" }),
  }));
  const yaxis = card.quantity.log ? { type: "log", ...decades(scale, (power) => 10 ** power) } : { rangemode: "tozero" };
  const { name, unit } = card.axes[0];
  const layout = (width) => ({
    xaxis: levels ? axis(withUnit(name, unit), { showline: true }) : edgeAxis(card.axes[0], width - 80),
    yaxis: axis(scale.title, yaxis),
    bargap: groups.length > 1 ? 0.16 : 0.06,
  });
  return [legend(view), chart(270, (width) => [traces(width), layout(width)])];
}

function heatMaps(card, view, scale) {
  const [columns, rows] = card.shape;
  const grid = (cell) => indices(rows).map((y) => indices(columns).map((x) => cell(x * rows + y, x, y)));
  const isLog = card.quantity.log;
  const values = scale.drawn.flat();
  const linear = () => ({ range: [Math.min(0, -largest(values.map((value) => -value))), largest(values)] });
  const { range: [zmin, zmax], ...ticks } = isLog ? decades(scale, (power) => power) : linear();
  const maps = drawnGroups(view).map((group, at) => {
    const trace = {
      type: "heatmap", x0: 0.5, dx: 1, y0: 0.5, dy: 1, zmin, zmax, colorscale: HEAT, hoverinfo: "text", hoverongaps: false,
      xgap: columns > 60 ? 0 : 1, ygap: rows > 60 ? 0 : 1,
      z: grid((cell) => (scale.drawn[at][cell] ? (isLog ? Math.log10 : Number)(scale.drawn[at][cell]) : null)),
      text: grid((cell, x, y) => (scale.totals[at][cell] ? [binName(card, 0, x), binName(card, 1, y), scale.text(at, cell)].map(literal).join("<br>") : "")),
      colorbar: colorbar(scale.title, ticks),
    };
    const layout = (width) => ({ xaxis: edgeAxis(card.axes[0], width - 150), yaxis: edgeAxis(card.axes[1], 230, 24) });
    const map = scale.totals[at].some((value) => value) ? chart(270, (width) => [[trace], layout(width)]) : nothing("Every bin is zero.");
    return el("div", { class: "whole" }, view.dimension && el("h4", {}, groupName(group)), map);
  });
  return el("div", { class: "multiples" }, maps);
}

// The columns that tell which bin a cell is.
function binColumns(card) {
  const place = (cell) => (card.axes.length === 1 ? [cell] : [Math.floor(cell / card.shape[1]), cell % card.shape[1]]);
  return card.axes.map(({ name }, which) => ({ title: name, value: (cell) => place(cell)[which], show: (bin) => binName(card, which, bin) }));
}

function binTable(card, view, scale) {
  const flat = card.axes.length === 1;
  const values = drawnGroups(view).map((group, at) => ({
    title: view.dimension ? group.name : card.quantity.name,
    unit: view.shares ? "share" : valuesUnit(card.quantity),
    value: (cell) => (view.shares ? scale.shares : scale.totals)[at][cell],
    show: (value) => (view.shares ? percent(value) : number(value, 7)),
  }));
  const cells = indices(scale.totals[0].length).filter((cell) => flat || scale.totals.some((totals) => totals[cell]));
  const parts = outsideParts(card).filter(([name]) => scale.beyond.some((group) => group[name]));
  const beyond = values.map((column, at) => ({ ...column, value: ([name]) => scale.beyond[at][name] / (view.shares ? scale.sums[at] : 1) }));
  return [
    table([...binColumns(card), ...values], cells, { first: 50, noun: "bin" }),
    !flat && note("Bins of zero are left out."),
    parts.length > 0 && table([{ title: "In no bin", isText: true, value: ([, where]) => where }, ...beyond], parts, { noun: "row" }),
  ];
}
