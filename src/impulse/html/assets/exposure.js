// Scaling to a lifetime: a sum over the summed exposure of the same containers, times the target.

const perTarget = ({ target, unit }) => `${number(target, 9)} ${unit}`;

function exposureCard(card, view) {
  const heading = cardHeading(card, el("code", {}, card.formula));
  const [all] = byGroup(ungrouped(view), card.totals);
  const groups = byGroup(view, card.totals);
  const factor = ({ amount }) => (amount > 0 ? card.target / amount : NaN);
  const columns = [
    groupColumn(view),
    { title: "Measured", unit: card.unit, value: (at) => (groups[at].containers ? groups[at].amount : NaN) },
    { title: "Factor", value: (at) => factor(groups[at]) },
    { title: "Containers", value: (at) => groups[at].containers, show: (count, at) => `${number(count)} of ${number(view.groups[at].size)}` },
  ];
  return [
    heading,
    el("div", { class: "figures" },
      figure("Measured", all.containers ? `${number(all.amount)} ${card.unit}` : MISSING, all.amount),
      figure("Target", perTarget(card), card.target),
      figure("Factor", number(factor(all)), factor(all)),
      figure("Containers", `${number(all.containers)} of ${number(view.all.size)}`, all.containers)),
    view.dimension && table(columns, indices(groups.length), { first: PALETTE.length, noun: "group", printsAll: true }),
    !view.exposure && el("p", { class: "note screen-only" }, `“Per ${perTarget(card)}” at the top scales histograms, counts and damage.`),
  ];
}

// Draws a card as the switch asks. One that has no `scaling` stays as it is, and says so.
function scaledCard(draw, card, view) {
  if (!view.exposure || card.kind === "exposure") return draw(card, view);
  if (!card.scaling) return [draw(card, view), el("p", { class: "note unscaled" }, "Not scaled: this is as it was measured.")];
  if (!card.scaling.figures) return scaledBins(draw, card, view);
  const [heading, ...measured] = draw(card, view);
  return [heading, scaledFigures(card.scaling, view), measured];
}

// Returns the places of the chosen rows that are about the view's exposure, by the value of the column `key`.
function rowsByKey(view, columns, key) {
  const found = [];
  for (const at of chosenRows(view, columns.slot)) if (columns.exposure[at] === view.exposure.at) (found[columns[key]?.[at] ?? 0] ??= []).push(at);
  return (value = 0) => found[value] ?? [];
}

// Returns each group's summed exposure as `amount`, its `containers` that count, and the `factor` if there is one.
const groupBases = (view, bases, rows) =>
  byGroup(view, bases, rows).map((base) => ({ ...base, factor: base.amount > 0 ? view.exposure.target / base.amount : NaN }));

function basisText(view, { amount, containers }) {
  const lacking = view.all.size - containers;
  return `Scaled from ${number(amount)} ${view.exposure.unit} in ${counted(containers, "container")}. `
    + (lacking ? `Left out: ${counted(lacking, "container")} without the exposure, or with too little of a channel. ` : "");
}

const unscalable = (view) => `No container has both its channels and any ${view.exposure.unit}, so there is nothing to scale.`;

function scaledBins(draw, card, view) {
  const { bases } = card.scaling;
  const rows = rowsByKey(view, bases)();
  const [[all], groups] = [ungrouped(view), view].map((one) => groupBases(one, bases, rows));
  if (!(all.factor > 0)) return [cardHeading(card), nothing(unscalable(view))];
  const scaledBy = (factorOf) => {
    const times = (values, slots, counts) => values.map((value, at) => ((counts[at] >> view.exposure.at) & 1 ? value * factorOf(slots[at]) : 0));
    const beyond = card.outside && ["below", "above", "outside"].map((name) => [name, times(card.outside[name], card.outside.slot, card.outside.counted)]);
    const outside = beyond && { ...card.outside, ...Object.fromEntries(beyond) };
    return { ...card, quantity: { ...card.quantity, per: perTarget(view.exposure) }, values: times(card.values, card.slots, card.counted), outside };
  };
  // The sum over all groups is that of one lifetime, and not of one for each.
  const scaled = { ...scaledBy((slot) => groups[view.groupOf[slot]]?.factor || 0), together: [scaledBy(() => all.factor), view] };
  const drawn = view.groups.filter((_, at) => groups[at].factor > 0);
  const places = view.groups.map((group) => drawn.indexOf(group));
  const without = view.groups.filter((_, at) => places[at] < 0).map(({ name }) => name);
  const parts = draw(scaled, { ...view, groups: drawn, groupOf: view.groupOf.map((at) => places[at] ?? -1) });
  const basis = el("p", { class: "note basis" }, basisText(view, all), view.dimension && "Each group is scaled by its own exposure, and the totals below are those of all together. ",
    without.length > 0 && `Nothing can be scaled for ${without.slice(0, 5).join(", ")}${without.length > 5 ? ` and ${number(without.length - 5)} more` : ""}.`);
  return parts.toSpliced(2, 0, basis);
}

function scaledFigures({ bases, figures, sums }, view) {
  const [ofChannel, ofColumn] = [rowsByKey(view, bases, "channel"), rowsByKey(view, sums, "column")];
  const rows = figures.flatMap((one, column) => {
    const totals = byGroup(view, sums, ofColumn(column));
    return groupBases(view, bases, ofChannel(one.channel)).map((base, group) => {
      const root = (value) => (base.containers ? value ** (1 / one.power) : NaN);
      return { ...one, ...base, group, measured: root(totals[group].value), scaled: root(totals[group].value * base.factor) };
    });
  });
  const named = groupColumn(view);
  const amount = (value, { unit, label }) => (label === "duration" && unit === "s" ? duration(value) : `${number(value)} ${unit ?? ""}`.trim());
  const title = ({ channel_name: channel, label }) => (!channel ? { instances: "Instances", duration: "Total time" }[label] ?? label : label === "value" ? channel : `${channel}: ${label}`);
  const columns = [
    { title: "", isText: true, value: title },
    view.dimension && { ...named, value: ({ group }) => named.value(group), show: (name, { group }) => named.show(name, group) },
    { title: `Per ${perTarget(view.exposure)}`, value: (row) => row.scaled, show: (value, row) => el("strong", {}, amount(value, row)) },
    { title: "Measured", value: (row) => row.measured, show: amount },
    { title: `In ${view.exposure.unit}`, value: (row) => (row.containers ? row.amount : NaN) },
    { title: "Containers", value: (row) => row.containers },
    { title: "Left out", value: (row) => view.groups[row.group].size - row.containers },
  ];
  return el("div", { class: "whole scaled" },
    table(present(columns), rows, { first: 12 }),
    note("Only this table is scaled. ",
      rows.some((row) => row.containers < view.groups[row.group].size) && "A container is left out without the exposure, or with too little of a channel. ",
      figures.some(({ power }) => power !== 1) && "An equivalent load is that of the summed damage."));
}
