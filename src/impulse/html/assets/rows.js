// The rows of a fact table, as they are.

function rowsCard(card, view) {
  const total = byGroup(ungrouped(view), card.totals)[0].count;
  if (!total) return [cardHeading(card), nothing("There are no rows.")];
  const held = chosenRows(view, card.rows.slot);
  const columns = card.columns.map(({ values, whole, ...column }) => ({
    ...column,
    value: (at) => values[at],
    show: column.isText ? null : whole ? (value) => number(value, 16) : alignedNumbers(values),
  }));
  return [
    cardHeading(card),
    el("div", { class: "whole rows" }, table([...instanceColumns(view, card.rows, card.instants), ...columns], held, { first: held.length <= 15 ? 15 : 10 })),
    held.length < total && note(`This table holds and sorts only ${number(held.length)} of the ${counted(total, "row")}: those of the first containers. The export has them all.`),
  ];
}
