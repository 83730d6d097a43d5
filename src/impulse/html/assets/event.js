// An event: its totals, a timeline per container, and its longest instances with their traces.

const LONGEST = 10;
const TILINGS = { container: "One instance for each container.", window: "Windows of equal length that cover each container." };

function eventCard(event, view) {
  const heading = cardHeading(event, event.condition && el("code", {}, event.condition), TILINGS[event.tiles]);
  const [totals] = byGroup(ungrouped(view), event.totals);
  if (!totals.count) return [heading, nothing(`This event has no instances${view.all.size < view.containers.count ? " in the chosen containers" : ""}.`)];
  const details = () => [timelines(event, view, totals.containers), longestInstances(event, view, totals.count)];
  return [
    el("div", { class: "whole" }, heading, eventFigures(event, view, totals)),
    view.dimension && eventGroups(event, view),
    event.tiles ? folded("Instances", details) : details(),
  ];
}

// The share of recorded time, unless instances can overlap or either time is not known.
const timeShare = (event, time, group) => (event.timed && !event.overlaps ? time / recorded(group) : NaN);

function eventFigures(event, view, { count, time, containers }) {
  const share = timeShare(event, time, view.all);
  return [
    el("div", { class: "figures" },
      figure("Instances", number(count), count),
      !event.instants && figure("Total time", duration(time, event.timed), time),
      !event.instants && !event.tiles && Number.isFinite(share) && figure("Of recorded time", percent(share), share),
      figure("Containers", `${number(containers)} of ${number(view.all.size)}`, containers)),
    event.overlaps && note("Instances may overlap, and the time that they share counts for each."),
  ];
}

function eventGroups(event, view) {
  const results = byGroup(view, event.totals);
  const rows = indices(results.length);
  const metered = (title, value, text) => {
    const most = largest(rows.map(value));
    const bar = (held, at) => el("span", { style: `width: ${(100 * held) / most || 0}%; background: ${view.groups[at].color}` });
    return { title, value, show: (held, at) => [text(held), el("span", { class: "meter" }, bar(held, at))] };
  };
  const columns = view.shares
    ? [metered("Instances per hour", (at) => (3600 * results[at].count) / recorded(view.groups[at]), number),
       metered("Of recorded time", (at) => timeShare(event, results[at].time, view.groups[at]), percent)]
    : [metered("Instances", (at) => results[at].count, number),
       metered("Total time", (at) => results[at].time, (time) => duration(time, event.timed))];
  return table([groupColumn(view), ...columns.slice(0, event.instants ? 1 : 2)], rows, { first: PALETTE.length, noun: "group", printsAll: true });
}

function timelines(event, view, containers) {
  const lanes = event.timelines;
  const rows = chosenRows(view, lanes.slot);
  if (event.tiles === "container") return null;
  const box = el("div", { class: "timelines" });
  const draw = (count) => {
    const shown = rows.slice(0, count);
    const span = Math.max(0, largest(shown.map((lane) => lanes.span[lane]))) || 1;
    setContent(box, shown.map((lane) => timeline(event, view, lane, span)), el("div", { class: "lane" }, el("span"), ruler(span, event.timed)));
  };
  const anchored = rows.every((lane) => lanes.anchored[lane]);
  return el("div", { class: "whole" },
    el("h4", {}, "Timelines ", el("span", { class: "hint" }, anchored ? "from the start of each container" : "from the first instance where a container's start is not known")),
    box,
    paged(rows.length, 12, "timeline", draw, memory("timelines")),
    rows.length < containers && note(`The page holds the timelines of ${number(rows.length)} of ${counted(containers, "container")}: those with the most time.`));
}

function timeline(event, view, lane, span) {
  const { marks, ...lanes } = event.timelines;
  const color = view.groups[view.groupOf[lanes.slot[lane]]].color;
  const place = (time) => `${(100 * time) / span}%`;
  const amount = (count, time) => `${number(count)}×${event.instants ? "" : `, ${duration(time, event.timed)}`}`;
  const shapes = [svg("rect", { width: place(lanes.span[lane]), height: "100%", fill: "#e9edf2" })];
  for (let at = marks.lane.indexOf(lane); at >= 0 && marks.lane[at] === lane; at++) {
    // A mark stands for instances that begin close together, and is as dense as they are.
    const [start, width, count] = [marks.start[at], marks.end[at] - marks.start[at], marks.count[at]];
    const opacity = count === 1 || event.instants ? 1 : 0.25 + 0.75 * Math.min(1, marks.time[at] / width);
    const title = `${counted(count, "instance")}${event.instants ? "" : `, ${duration(marks.time[at], event.timed)}`}, from +${duration(start, event.timed)}`;
    const gap = event.tiles && { stroke: "#fff" };
    shapes.push(svg("rect", { x: place(start), width: place(Math.max(width, span / 500)), height: "100%", fill: color, opacity, ...gap }, svg("desc", {}, title)));
  }
  const bar = svg("svg", {}, shapes);
  const describe = (share, { target }) => share * span <= lanes.span[lane] && [
    event.timed && clockTime(view, lanes.slot[lane], lanes.start[lane] + share * span), `+${duration(share * span, event.timed)}`, target !== bar && target.textContent];
  return el("div", { class: "lane" }, el("span", {}, lanes.label[lane]), pointable(bar, () => bar, describe),
    el("span", { class: "hint number" }, amount(lanes.count[lane], lanes.time[lane])));
}

function ruler(span, timed) {
  const [unit, size] = timed ? timeUnit(span) : ["ticks", 1];
  const step = roundStep(span / size, 6);
  const marks = indices(Math.floor((0.97 * span) / size / step) + 1).map((at) =>
    el("span", { style: `left: ${(100 * at * step * size) / span}%` }, at ? `${number(at * step)} ${unit}` : "0"));
  return el("div", { class: "ruler" }, marks);
}

function longestInstances(event, view, total) {
  const rows = chosenRows(view, event.longest.slot).slice(0, LONGEST);
  const title = rows.length < total ? `The ${event.instants ? "first" : "longest"} ${rows.length} of ${counted(total, "instance")}` : "All instances";
  const columns = instanceColumns(view, event.longest, event.instants);
  const [container, start] = columns;
  return tracedList(event, title, columns, rows, (at) => [
    el("h4", {}, container.value(at), el("span", { class: "hint" }, " · ", start.show(start.value(at), at))),
    traceChart(event, at, (time) => clockTime(view, event.longest.slot[at], event.longest.start[at] + time), event.instants ? "instant" : "start of the instance", [[0, event.longest.length[at], SHADES.instance]]),
  ]);
}
