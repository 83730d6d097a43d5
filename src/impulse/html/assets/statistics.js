// Statistics: a summary of every chosen row, and the rows that the page holds.

function statisticsCard(card, view) {
  const heading = cardHeading(card, card.unit && card.columns.some(({ unit }) => !unit) && `Unit: ${card.unit}`);
  const rowsOf = card.columns?.map(() => []) ?? [];
  if (card.columns) chosenRows(view, card.summary.slot).forEach((at) => rowsOf[card.summary.column[at]].push(at));
  const total = largest(rowsOf.map((rows) => sum(rows.map((at) => card.summary.rows[at]))));
  if (!(total > 0)) return [heading, nothing(card.event ? "The event has no instances here, so there are no statistics." : "There are no samples, so there are no statistics.")];

  const noun = card.rows.start ? "instance" : "container";
  const held = chosenRows(view, card.rows.slot);
  const titles = card.columns.map(({ channel, label, unit }) => ({ title: label, group: channel, unit }));
  const values = titles.map((title, column) => ({ ...title, value: (at) => card.values[column * card.rows.slot.length + at] }));
  const which = card.rows.start ? (card.instants ? "the first of each container" : "the longest of each container") : "the first";
  return [
    heading,
    total > 1 && el("div", { class: "whole" }, el("h4", {}, `Over all ${counted(total, noun)}`), summaryTable(card, view, titles, rowsOf),
      note(`The average, with each ${noun} counted once, above the lowest and the highest value.`)),
    el("h4", {}, `Each ${noun}`),
    table([...instanceColumns(view, card.rows, card.instants), ...values], held, { noun, first: held.length <= 15 ? 15 : 10 }),
    held.length < total && note(`This table holds and sorts only ${number(held.length)} of the ${counted(total, noun)}: ${which}. The summary covers them all.`),
  ];
}

function summaryTable(card, view, titles, rowsOf) {
  const results = rowsOf.map((rows) => byGroup(view, card.summary, rows));
  const columns = titles.map((title, column) => ({
    ...title,
    value: (group) => results[column][group].sum / results[column][group].count,
    show: (average, group) => {
      const { lowest, highest, sum: added } = results[column][group];
      return [number(average), el("small", {}, `${number(lowest)} to ${number(highest)}`), card.columns[column].adds && el("small", {}, `sum ${number(added)}`)];
    },
  }));
  const count = { title: "Count", value: (group) => largest(results.map((result) => result[group].rows)) };
  return table([groupColumn(view), count, ...columns], indices(view.groups.length), { first: PALETTE.length, noun: "group" });
}
