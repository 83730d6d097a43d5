// Statistics: a summary of every chosen row, and the rows that the page holds.

const TABLE_WIDTH = 12; // Columns of numbers. More go into a further table, so that each fits on paper.
const MEASURES = {
  Highest: ({ highest }) => highest,
  Average: ({ sum: added, count }) => added / count,
  Lowest: ({ lowest }) => lowest,
  Sum: ({ sum: added, count }, column) => (column.adds && count ? added : NaN),
};

function statisticsCard(card, view) {
  const heading = cardHeading(card, card.unit && card.columns.some(({ unit }) => !unit) && `Unit: ${card.unit}`);
  const rowsOf = card.columns?.map(() => []) ?? [];
  if (card.columns) chosenRows(view, card.summary.slot).forEach((at) => rowsOf[card.summary.column[at]].push(at));
  const total = largest(rowsOf.map((rows) => sum(rows.map((at) => card.summary.rows[at]))));
  if (!(total > 0)) return [heading, nothing(`There are no statistics, because there are no ${card.event ? "instances or no " : ""}samples.`)];

  const noun = card.rows.start && !card.whole ? "instance" : "container";
  const held = chosenRows(view, card.rows.slot);
  const all = card.columns.map(({ channel, label, unit, adds, set }, at) => {
    const values = card.values.subarray(at * card.rows.slot.length, (at + 1) * card.rows.slot.length);
    return { title: label, group: channel, unit, adds, set, values, show: alignedNumbers(values), results: byGroup(view, card.summary, rowsOf[at]) };
  });
  const columns = all.filter(({ set }) => set === undefined);
  const parts = columns.length ? splitColumns(columns) : [];
  const rowTable = (part) => {
    const numbers = part.map((column) => ({ ...column, value: (at) => column.values[at] }));
    return table([...instanceColumns(view, card.rows, card.instants), ...numbers], held, { noun, first: held.length <= 15 ? 15 : 10 });
  };
  const which = noun === "container" ? "the first" : `the ${card.instants ? "first" : "longest"} of each ${view.containers.pooled ? "pool" : "container"}`;
  const over = el("h4", {}, `Over all ${counted(total, noun)} `, el("span", { class: "hint" }, "each counted once"));
  return [
    heading,
    total > 1 && parts.length > 0 && el("div", { class: "whole summary" }, over, parts.map((part) => summaryTable(view, part))),
    parts.length > 0 && el("div", { class: "whole rows" }, el("h4", {}, `Each ${noun}`), parts.map(rowTable)),
    setsOf(all).map((set) => setSection(card, view, set, { held, total, noun })),
    held.length < total && note(`This table holds and sorts only ${number(held.length)} of the ${counted(total, noun)}: ${which}. The summary covers them all.`),
  ];
}

// A channel's columns stay together where they can.
function splitColumns(columns) {
  const width = Math.ceil(columns.length / Math.ceil(columns.length / TABLE_WIDTH));
  const parts = [[]];
  for (const column of columns) {
    const part = parts.at(-1);
    if (part.length >= (column.group === part.at(-1)?.group ? TABLE_WIDTH : width)) parts.push([column]);
    else part.push(column);
  }
  return parts;
}

function summaryTable(view, columns) {
  const measures = Object.keys(MEASURES).filter((name) => name !== "Sum" || columns.some(({ adds }) => adds));
  const groups = drawnGroups(view);
  const rows = measures.flatMap((measure) => groups.map((_, group) => ({ measure, group })));
  const named = groupColumn(view);
  const front = [
    { title: "", isText: true, value: ({ measure }) => measure },
    view.dimension && { ...named, value: ({ group }) => named.value(group), show: (name, { group }) => named.show(name, group) },
  ];
  const numbers = columns.map((column) => ({ ...column, value: ({ measure, group }) => MEASURES[measure](column.results[group], column) }));
  return [table([...present(front), ...numbers], rows, { first: rows.length }), undrawnNote(view)];
}
