// A signal per bin of others: a line with its band for each group, or a map of the mean, the least or the greatest.

const PROFILE_FIGURES = { mean: "Mean", lowest: "Least", highest: "Greatest" };
const LEVEL_COLORS = [[0, "#f3f0b4"], [0.25, "#9fd6b0"], [0.5, "#46a8bd"], [0.75, "#2868ad"], [1, "#1b2466"]];

function profileCard(card, view) {
  const heading = cardHeading(card);
  const rows = chosenRows(view, card.slots);
  const time = (value) => duration(value, card.timed);
  const total = sum(rows.map((at) => card.duration[at]));
  const outside = outsideNote(card, view, { amount: time }, total);
  if (!rows.length) return [heading, nothing("Every bin is empty."), outside];
  const pooled = pooledBins(card, view, rows);
  return [
    heading,
    card.axes.length === 1 ? profileLines(card, view, pooled) : profileMaps(card, view, pooled),
    undrawnNote(view),
    note(card.axes.length === 1 ? "The mean over time, in a band from the least to the greatest. " : "The mean is weighted by time. ",
      `${time(total)} in all bins. `,
      card.axes.some(({ edges }) => isUneven(edges)) && "The bins differ in width. ",
      rows.some((at) => !Number.isFinite(card.highest[at] - card.lowest[at])) && "Infinite values are not drawn."),
    outside,
    folded("Numbers", () => profileTable(card, view, pooled)),
  ];
}

// Returns for each group that is drawn a map from each cell that is not empty to its figures.
function pooledBins(card, view, rows) {
  const groups = drawnGroups(view).map(() => new Map());
  for (const at of rows) {
    const cells = groups[view.groupOf[card.slots[at]]];
    const { duration: time = 0, integral = 0, lowest = Infinity, highest = -Infinity } = cells?.get(card.cells[at]) ?? {};
    cells?.set(card.cells[at], {
      duration: time + card.duration[at], integral: integral + card.integral[at],
      lowest: Math.min(lowest, card.lowest[at]), highest: Math.max(highest, card.highest[at]),
    });
  }
  for (const bin of groups.flatMap((cells) => [...cells.values()])) {
    const isUndefined = bin.lowest === -Infinity && bin.highest === Infinity;
    bin.mean = isUndefined ? NaN : Math.min(bin.highest, Math.max(bin.lowest, bin.integral / bin.duration));
  }
  return groups;
}

const drawable = (value) => (Number.isFinite(value) ? value : null);

function binText(card, bin, places, group) {
  const figures = Object.entries(PROFILE_FIGURES).map(([key, title]) => `${title}: ${number(bin[key])} ${card.value.unit ?? ""}`);
  const names = places.map((place, which) => binName(card, which, place));
  return hoverText(group, names, figures, `Time: ${duration(bin.duration, card.timed)}`);
}

function profileLines(card, view, pooled) {
  const groups = drawnGroups(view);
  const bins = indices(card.shape[0]);
  const bands = groups.map((group, at) => {
    const [lowest, highest] = ["lowest", "highest"].map((key) => bins.map((bin) => {
      const found = pooled[at].get(bin);
      return Number.isFinite(found?.highest - found?.lowest) ? found[key] : NaN;
    }));
    return envelopeTrace(indices(bins.length + 1), { lowest, highest }, group, groups.length);
  });
  const lines = groups.map((group, at) => ({
    meta: "mean", name: literal(group.name), mode: bins.length > 60 ? "lines" : "lines+markers", hoverinfo: "text",
    x: bins.map((bin) => bin + 0.5), y: bins.map((bin) => drawable(pooled[at].get(bin)?.mean)),
    hovertext: bins.map((bin) => (pooled[at].has(bin) ? binText(card, pooled[at].get(bin), [bin], view.dimension && group.name) : "")),
    line: { width: 2, color: group.color }, marker: { size: 6, color: group.color },
  }));
  const layout = (width) => ({ xaxis: edgeAxis(card.axes[0], width - 80), yaxis: axis(withUnit(card.value.name, card.value.unit)) });
  return [legend(view), chart(270, (width) => [[...bands, ...lines], layout(width)])];
}

// The reader's choice of figure is kept on the card, so that it outlasts a change of containers.
function profileMaps(card, view, pooled) {
  const area = el("div", { class: "multiples" });
  const draw = () => setContent(area, figureMaps(card, view, pooled, card.shown ?? "mean"));
  const options = Object.entries(PROFILE_FIGURES).map(([key, title]) => {
    const onchange = () => {
      card.shown = key;
      drawCharts(draw());
    };
    return el("label", {}, el("input", { type: "radio", name: card.key, value: key, checked: key === (card.shown ?? "mean") && "", onchange }), el("span", {}, title));
  });
  const choice = el("fieldset", { class: "switch screen-only", "aria-label": "Figure" }, options);
  return el("div", {}, el("p", { class: "about" }, withUnit(card.value.name, card.value.unit)), choice, draw());
}

function figureMaps(card, view, pooled, key) {
  const [columns, rows] = card.shape;
  const values = pooled.flatMap((cells) => [...cells.values()].map((bin) => bin[key])).filter(Number.isFinite);
  const title = withUnit(PROFILE_FIGURES[key], card.value.unit);
  const layout = (width) => ({ xaxis: edgeAxis(card.axes[0], width - 150), yaxis: edgeAxis(card.axes[1], 280, 24) });
  return drawnGroups(view).map((group, at) => {
    const grid = (cell) => indices(rows).map((y) => indices(columns).map((x) => cell(pooled[at].get(x * rows + y), [x, y])));
    const trace = {
      type: "heatmap", x0: 0.5, dx: 1, y0: 0.5, dy: 1, colorscale: LEVEL_COLORS, hoverinfo: "text", hoverongaps: false,
      zmin: -largest(values.map((value) => -value)), zmax: largest(values), xgap: columns > 60 ? 0 : 1, ygap: rows > 60 ? 0 : 1,
      z: grid((bin) => drawable(bin?.[key])), text: grid((bin, places) => (bin ? binText(card, bin, places) : "")),
      colorbar: colorbar(title),
    };
    const map = pooled[at].size ? chart(320, (width) => [[trace], layout(width)]) : nothing("Every bin is empty.");
    return el("div", { class: "whole" }, view.dimension && el("h4", {}, groupName(group)), map);
  });
}

function profileTable(card, view, pooled) {
  const flat = card.axes.length === 1;
  const numbers = drawnGroups(view).flatMap(({ name }, at) => {
    const column = (key, title, more) => ({ title, group: view.dimension && name, value: (cell) => pooled[at].get(cell)?.[key], ...more });
    const figures = Object.entries(PROFILE_FIGURES).map(([key, title]) => column(key, title, { unit: card.value.unit, show: (value) => number(value, 5) }));
    return [...figures, column("duration", "Time", { show: (value) => duration(value, card.timed) })];
  });
  const cells = flat ? indices(card.shape[0]) : [...new Set(pooled.flatMap((filled) => [...filled.keys()]))].sort((a, b) => a - b);
  return [table([...binColumns(card), ...numbers], cells, { first: 50, noun: "bin" }), !flat && note("Empty bins are left out.")];
}
