// Sums by label, such as the time in each state: bars, or a matrix from label to label.

function labelsCard(card, view) {
  const heading = cardHeading(card, card.title);
  const rows = chosenRows(view, card.slots);
  if (!rows.length) return [heading, nothing("There is no data.")];
  const size = card.labels.length;
  const totals = binTotals({ ...card, shape: card.isMatrix ? [size, size] : [size] }, view);
  const scale = valueScale({ ...card, outside: { slot: [], outside: [] } }, view, totals);
  const places = (cell) => (card.isMatrix ? [Math.floor(cell / size), cell % size] : [cell]);
  const found = new Set(rows.flatMap((at) => places(card.cells[at])));
  const shown = indices(size).filter((place) => found.has(place));
  const measured = new Set(rows.map((at) => card.slots[at]));
  const [whole, chosen] = card.together ?? [card, view];
  // A scaled card has only groups with data, and says itself what is left out.
  const hasData = drawnGroups(view).map((group) => card.together || group.slots.some((slot) => measured.has(slot)));
  const lacking = view.containers.pooled || card.together ? 0 : view.all.slots.length - measured.size;
  const parts = { card, view, scale, shown, hasData };
  return [
    heading,
    card.isMatrix ? labelMatrices(parts) : labelBars(parts),
    undrawnNote(view),
    note(
      `${scale.amount(sum(chosenRows(chosen, card.slots).map((at) => whole.values[at])))} in all. `,
      lacking > 0 && `${counted(lacking, "container")} ${lacking === 1 ? "has" : "have"} no data${card.event ? " in the event" : ""}. `,
      card.others > 0 && found.has(size - 1) && `The ${number(card.others)} smallest are shown as one.`,
    ),
    folded("Numbers", () => labelTable(parts, places)),
  ];
}

// Labels stand at whole numbers, since Plotly would take some texts for numbers or dates.
function labelAxis(title, { card, shown }, short, more) {
  const ticks = { tickvals: indices(shown.length), ticktext: shown.map((place) => short(card.labels[place] || "(empty)")), ticklabelstandoff: 5 };
  return axis(title, { ...ticks, showgrid: false, fixedrange: true, ...more });
}

function labelBars(parts) {
  const { card, view, scale, shown, hasData } = parts;
  const groups = drawnGroups(view);
  const traces = groups.map((group, at) => ({
    type: "bar", orientation: "h", name: literal(group.name), marker: { color: group.color },
    y: indices(shown.length),
    x: shown.map((place) => (hasData[at] ? scale.drawn[at][place] : null)),
    // A rare state has too short a bar to be seen.
    text: shown.map((place) => (scale.totals[at][place] ? literal(view.shares ? percent(scale.shares[at][place]) : scale.amount(scale.totals[at][place])) : "")),
    textposition: "outside", cliponaxis: false, constraintext: "none", textfont: { size: 11 },
    hovertext: shown.map((place) => hoverText(view.dimension && group.name, card.labels[place], scale.text(at, place))),
    hoverinfo: "text",
  }));
  const layout = (width, fit) => ({
    xaxis: axis(scale.title, { rangemode: "tozero" }),
    yaxis: labelAxis("", parts, (text) => fit(text, 0.3 * width, Math.min(groups.length, 4)), { range: [shown.length - 0.5, -0.5], showline: true }),
    bargap: 0.25, margin: { l: 10, r: 70, t: 16, b: 10 },
  });
  return [legend(view), chart(Math.max(200, 70 + shown.length * (10 + 14 * groups.length)), (width, fit) => [traces, layout(width, fit)])];
}

function labelMatrices(parts) {
  const { card, view, scale, shown, hasData } = parts;
  const grid = (cell) => shown.map((from) => shown.map((to) => cell(from * card.labels.length + to, from, to)));
  const zmax = largest(scale.drawn.flat());
  const height = Math.max(240, 110 + Math.min(34 * shown.length, 640));
  const maps = drawnGroups(view).map((group, at) => {
    const trace = {
      type: "heatmap", zmin: 0, zmax, colorscale: HEAT, hoverinfo: "text", hoverongaps: false, xgap: 2, ygap: 2,
      z: grid((cell) => scale.drawn[at][cell] || null),
      text: grid((cell) => (scale.totals[at][cell] ? number(scale.drawn[at][cell], view.shares ? 3 : card.together ? 4 : 9) : "")),
      hovertext: grid((cell, from, to) => hoverText(`${card.labels[from]} → ${card.labels[to]}`, scale.text(at, cell))),
      colorbar: colorbar(scale.title),
    };
    const layout = (width, fit) => ({
      xaxis: labelAxis("To", parts, (text) => fit(text, 110, 1), { range: [-0.5, shown.length - 0.5], side: "top" }),
      yaxis: labelAxis("From", parts, (text) => fit(text, Math.max(110, width / 4), 1), { range: [shown.length - 0.5, -0.5] }),
      plot_bgcolor: "#f7f9fb",
    });
    const numbers = (width) => width / shown.length > 45 && { texttemplate: "%{text}", textfont: { size: 12 } };
    const map = scale.totals[at].some((value) => value)
      ? chart(height, (width, fit) => [[{ ...trace, ...numbers(width) }], layout(width, fit)])
      : nothing(hasData[at] ? `There are no ${card.quantity.name.toLowerCase()}.` : "There is no data.");
    return el("div", { class: "whole" }, view.dimension && el("h4", {}, groupName(group)), map);
  });
  return el("div", { class: shown.length <= 8 && "multiples" }, maps);
}

function labelTable({ card, view, scale, shown, hasData }, places) {
  const names = (card.isMatrix ? ["From", "To"] : [card.title]).map((title, which) => ({ title, isText: true, value: (cell) => card.labels[places(cell)[which]] }));
  const values = drawnGroups(view).map((group, at) => ({
    title: view.dimension ? group.name : card.quantity.name,
    unit: view.shares ? "share" : valuesUnit(card.quantity),
    value: (cell) => (hasData[at] ? (view.shares ? scale.shares : scale.totals)[at][cell] : NaN),
    show: (value) => (view.shares ? percent(value) : number(value, 7)),
  }));
  const cells = card.isMatrix ? indices(scale.totals[0].length).filter((cell) => scale.totals.some((totals) => totals[cell])) : shown;
  return table([...names, ...values], cells, { first: 50, noun: "row" });
}
