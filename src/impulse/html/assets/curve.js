// A line per group: at each value of x, the mean of the group's rows.

function curveCard(card, view) {
  const lines = curveLines(card, view);
  if (!lines.some((line) => line.size)) return [cardHeading(card), nothing("There are no points.")];
  const groups = drawnGroups(view);
  const [across, up] = [card.axis, card.quantity].map(({ name, unit }) => withUnit(name, unit));
  const traces = groups.map((group, at) => ({
    x: [...lines[at].keys()], y: [...lines[at].values()], name: literal(group.name),
    ...hoverOf(view, group, `%{x:.7~g} ${inTemplate(card.axis.unit)}<br>%{y:.7~g} ${inTemplate(card.quantity.unit)}`),
    type: "scatter", mode: lines[at].size > 60 ? "lines" : "lines+markers", line: { width: 1.5 }, marker: { color: group.color, size: 5 },
  }));
  const scale = ({ log }) => ({ type: log ? "log" : "linear" });
  const layout = { xaxis: axis(across, { showline: true, ...scale(card.axis) }), yaxis: axis(up, scale(card.quantity)) };
  const hidden = traces.some(({ x, y }) => (card.axis.log && x[0] <= 0) || (card.quantity.log && y.some((value) => value <= 0)));
  return [
    cardHeading(card),
    legend(view),
    chart(270, () => [traces, layout]),
    undrawnNote(view),
    note(`The mean at each point${card.weight ? `, weighted by ${card.weight}` : ""}. `,
      card.step && `There are too many points, so each stands for a stretch of ${number(card.step)}. `,
      hidden && "A logarithmic axis leaves out what is not above zero."),
    folded("Numbers", () => curveTable(card, view, lines)),
  ];
}

// Returns a map from x to y for each group that is drawn, in the order of x.
function curveLines({ points }, view) {
  const sums = drawnGroups(view).map(() => new Map());
  for (const at of chosenRows(view, points.slot)) {
    const line = sums[view.groupOf[points.slot[at]]];
    const [y, weight] = line?.get(points.x[at]) ?? [0, 0];
    line?.set(points.x[at], [y + points.y[at], weight + points.weight[at]]);
  }
  return sums.map((line) => new Map([...line].map(([x, [y, weight]]) => [x, y / weight])));
}

function curveTable(card, view, lines) {
  const show = (value) => number(value, 7);
  const values = drawnGroups(view).map((group, at) => ({ title: view.dimension ? group.name : card.quantity.name, unit: card.quantity.unit, value: (x) => lines[at].get(x), show }));
  const xs = [...new Set(lines.flatMap((line) => [...line.keys()]))].sort((a, b) => a - b);
  return table([{ title: card.axis.name, unit: card.axis.unit, value: (x) => x, show }, ...values], xs, { first: 50, noun: "point" });
}
