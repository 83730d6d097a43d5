// The statistics of a set of channels, with a row per member where other inputs have a column.

const CHARTED_LABELS = 3;
const RANGE = ["Lowest", "Average", "Highest"];

// Gathers the columns of a statistics card into sets. A member has its `columns` by label.
function setsOf(columns) {
  const sets = new Map();
  for (const column of columns.filter(({ set }) => set !== undefined)) {
    if (!sets.has(column.set)) sets.set(column.set, { name: column.set, labels: new Map(), members: new Map() });
    const { labels, members } = sets.get(column.set);
    if (!members.has(column.group)) members.set(column.group, { name: column.group, columns: new Map() });
    members.get(column.group).columns.set(column.title, column);
    labels.set(column.title, column);
  }
  return [...sets.values()].map(({ name, labels, members }) => ({ name, labels: [...labels.values()], members: [...members.values()] }));
}

function setSection(card, view, set, { held, total, noun }) {
  const groups = indices(drawnGroups(view).length);
  const isIn = (member, group) => [...member.columns.values()].some(({ results }) => results[group].rows > 0);
  const members = set.members.filter((member) => groups.some((group) => isIn(member, group)));
  if (!members.length) return nothing(`The chosen containers have no channels of ${set.name}.`);
  const rows = members.flatMap((member) => groups.filter((group) => isIn(member, group)).map((group) => ({ member, group })));
  const measures = total > 1 ? RANGE : ["Average"];
  const hint = total > 1 && el("span", { class: "hint" }, `each one's average over its ${noun}s, with the lowest and the highest`);
  return el("div", { class: "members" },
    el("h4", {}, `${set.name}: ${counted(members.length, "channel")} `, hint),
    legend(view),
    set.labels.slice(0, CHARTED_LABELS).map((label) => chart(210, (width) => memberChart(view, members, label, width))),
    el("div", { class: "whole by-member" }, memberSummary(view, set, rows, measures)),
    total > 1 && folded(`Each ${noun} and channel`, () => memberRows(card, view, set, members, held)));
}

function measureOf(member, label, group, measure) {
  const column = member.columns.get(label.title);
  return column ? MEASURES[measure](column.results[group], column) : NaN;
}

// Members stand at whole numbers, with their groups side by side.
function memberChart(view, members, label, width) {
  const names = members.map(({ name }) => literal(name));
  const groups = drawnGroups(view);
  const traces = groups.map(({ name, color }, group) => {
    const hover = hoverOf(view, { name }, `%{hovertext}<br>%{y:.7~g} ${inTemplate(label.unit)}`);
    const [lowest, y, highest] = RANGE.map((measure) => members.map((member) => measureOf(member, label, group, measure)));
    const reach = { array: highest.map((value, at) => value - y[at]), arrayminus: lowest.map((value, at) => y[at] - value) };
    return {
      x: names.map((_, at) => at + (0.6 * (group - (groups.length - 1) / 2)) / groups.length), y, text: names, name: literal(name),
      ...hover, hovertext: members.map((member) => hoverText(member.name)), type: "scatter", mode: "markers",
      marker: { color, size: 5 }, error_y: { ...reach, symmetric: false, color, thickness: 1, width: 0 },
    };
  });
  const { every, ...ticks } = memberTicks(members, width - 80);
  const across = axis("", { ...ticks, tickangle: 0, showline: true, showgrid: false, range: [-0.7, names.length - 0.3] });
  return [traces, { xaxis: across, yaxis: axis(withUnit(label.title, label.unit)), annotations: every > 1 ? extremes(traces) : [] }];
}

// As many names as there is room for, each in up to three lines.
function memberTicks(members, room) {
  const lines = members.map(({ name }) => name.match(/\S.{0,15}(?=\s|$)|\S{1,24}/g)?.slice(0, 3) ?? []);
  const every = Math.ceil((members.length * (largest(lines.flat().map((line) => line.length)) + 3) * 7) / room);
  const tickvals = indices(members.length).filter((at) => at % every === 0);
  return { every, tickvals, ticktext: tickvals.map((at) => lines[at].map(literal).join("<br>")) };
}

// Names the members with the lowest and the highest average, since the axis has no room for all.
function extremes(traces) {
  const points = traces.flatMap(({ x, y, text }) => y.map((value, at) => ({ x: x[at], y: value, text: text[at] })));
  const sorted = points.filter(({ y }) => Number.isFinite(y)).sort((one, other) => one.y - other.y);
  const ends = sorted.length && sorted[0].y < sorted.at(-1).y ? [[sorted[0], -11], [sorted.at(-1), 11]] : [];
  return ends.map(([point, yshift]) => ({ ...point, yshift, showarrow: false, font: { size: 11 } }));
}

function memberSummary(view, set, rows, measures) {
  const named = groupColumn(view);
  const front = [
    { title: "Channel", isText: true, value: ({ member }) => member.name },
    view.dimension && { ...named, value: ({ group }) => named.value(group), show: (name, { group }) => named.show(name, group) },
  ];
  const numbers = set.labels.flatMap((label) => measures.map((measure) => {
    const value = ({ member, group }) => measureOf(member, label, group, measure);
    const titles = measures.length > 1 ? { title: measure, group: label.title } : { title: label.title };
    return { ...titles, unit: label.unit, value, show: alignedNumbers(rows.map(value)) };
  }));
  return [splitColumns(numbers).map((part) => table([...present(front), ...part], rows)), undrawnNote(view)];
}

function memberRows(card, view, set, members, held) {
  const hasNumbers = ({ at, member }) => [...member.columns.values()].some(({ values }) => !Number.isNaN(values[at]));
  const rows = held.flatMap((at) => members.map((member) => ({ at, member }))).filter(hasNumbers);
  const front = instanceColumns(view, card.rows, card.instants).map(({ value, show, span, ...rest }) => (
    { ...rest, value: ({ at }) => value(at), show: show && ((held, { at }) => show(held, at)), span: span && (({ at }) => span(at)) }));
  const numbers = set.labels.map(({ title, unit }) => {
    const value = ({ at, member }) => member.columns.get(title)?.values[at];
    return { title, unit, value, show: alignedNumbers(rows.map(value)) };
  });
  return table([...front, { title: "Channel", isText: true, value: ({ member }) => member.name }, ...numbers], rows);
}
