// Sortable tables that say how many of their rows they show.

const collator = new Intl.Collator("en", { numeric: true });
const isMissing = (value) => value === null || value === undefined || Number.isNaN(value);

// Given a container and a span of its time, returns a link. Only hosted.js has anywhere to link to.
let linkTo = () => null;

// Calls `draw(count)` with a growing count, which stays in `kept`. Returns the line that says how much is shown.
function paged(total, first, noun, draw, kept, printsAll) {
  const line = el("p", { class: "note more" });
  const show = (count = kept.count ?? first) => {
    draw(count);
    line.hidden = count >= total;
    const more = el("button", { type: "button", onclick: () => show((kept.count = count * 4)) }, "Show more");
    setContent(line, `Showing ${number(count)} of ${counted(total, noun)}`, more);
  };
  show();
  return Object.assign(line, { onPaper: printsAll && ((paper) => show(paper ? total : undefined)) });
}

const isLong = (text) => typeof text === "string" && text.length > 20;

// A column has a `title`, a `value(row)` to sort by, and may have `show(value, row)`, `unit`, `group` and `isText`.
// One that names a container has `span(row)`: the seconds from its start to the row, and how long that lasts.
function table(columns, given, { first = 10, noun = "row", decorate, printsAll } = {}) {
  const [body, kept] = [el("tbody"), memory("table", noun, columns[0].title)];
  const names = columns.map(({ group, title }) => `${group || ""}\n${title}`);
  let [rows, count] = [given];
  const draw = (wanted = count) => {
    count = wanted;
    setContent(body, rows.slice(0, count).map((row) => tableRow(columns, row, decorate)));
  };
  const arrange = (at = names.indexOf(kept.sortedBy)) => {
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[at]?.setAttribute("aria-sort", kept.descending ? "descending" : "ascending");
    rows = at < 0 ? given : sortedBy(columns[at], given, kept.descending);
  };
  const heads = columns.map((column, at) => {
    const sort = () => {
      kept.descending = heads[at].hasAttribute("aria-sort") ? !kept.descending : !column.isText;
      kept.sortedBy = names[at];
      arrange(at);
      draw();
    };
    // Browsers leave a real button out of the heads that they repeat on later printed pages.
    const button = el("span", { role: "button", tabindex: 0, onclick: sort, onkeydown: ({ key }) => key === "Enter" && sort() }, column.title);
    const look = present([!column.isText && "number", isLong(column.title) && "long"]).join(" ");
    return el("th", { scope: "col", class: look || null }, button, column.unit && el("small", {}, column.unit));
  });
  arrange();
  const head = el("thead", {}, columnGroups(columns), el("tr", {}, heads));
  return el("div", {}, el("div", { class: "scroll" }, el("table", {}, head, body)), paged(rows.length, first, noun, draw, kept, printsAll));
}

function sortedBy(column, rows, descending) {
  const compare = column.isText ? collator.compare : (a, b) => (a > b) - (a < b);
  return rows.slice().sort((one, other) => {
    const [a, b] = [column.value(one), column.value(other)];
    return isMissing(a) || isMissing(b) ? isMissing(a) - isMissing(b) : compare(a, b) * (descending ? -1 : 1);
  });
}

function tableRow(columns, row, decorate) {
  const cells = columns.map(({ value, show, isText, span }) => {
    const held = value(row);
    const content = isMissing(held) ? MISSING : show ? show(held, row) : isText ? held : number(held);
    const exact = !isMissing(held) && { title: !isText && withoutNoise(held), "data-value": held };
    return el("td", { class: isText ? `name${isLong(held) ? " long" : ""}` : "number", ...exact }, span && linkTo(held, span(row)), content);
  });
  return el("tr", decorate?.(row) ?? {}, cells);
}

function columnGroups(columns) {
  if (!columns.some((column) => column.group)) return null;
  const runs = [];
  for (const { group } of columns) {
    if (runs.length && runs.at(-1).group === group) runs.at(-1).span++;
    else runs.push({ group, span: 1 });
  }
  return el("tr", {}, runs.map(({ group, span }) => el(group ? "th" : "td", { colspan: span, scope: group && "colgroup", style: !group && "border: 0" }, group)));
}

function groupColumn(view) {
  const [title, groups] = [view.dimension ?? "", view.groups];
  return { title, isText: true, value: (at) => groups[at].name, show: (_, at) => (view.dimension ? groupName(groups[at]) : groups[at].name) };
}

// The columns that tell which instance a row of `rows` is.
function instanceColumns(view, rows, instants) {
  const span = (at) => (rows.timed && rows.offset ? [rows.offset[at], rows.length[at]] : []);
  const columns = [{ title: "Container", isText: true, span, value: (at) => rows.label?.[at] ?? view.containers.labels[rows.slot[at]] }];
  if (!rows.start) return columns;
  const dated = rows.timed && rows.start.some(isDate);
  const start = (value, at) => {
    if (dated) return isDate(value) ? el("span", { class: "date" }, date(value)) : duration(value);
    return Number.isNaN(rows.offset[at]) ? duration(value, rows.timed) : `+${duration(rows.offset[at], rows.timed)}`;
  };
  columns.push({ title: instants ? "Time" : "Start", value: (at) => rows.start[at], show: start });
  if (!instants) columns.push({ title: "Duration", value: (at) => rows.length[at], show: (value) => duration(value, rows.timed) });
  return columns;
}
