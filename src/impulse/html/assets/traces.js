// A list of instances, beside the channels around the one that is chosen.

const SHADES = {
  instance: { fillcolor: "#fdeedd", line: { color: "#e07b1a", width: 1 } },
  failure: { fillcolor: "#f6c9c9", line: { color: "#b42323", width: 1 } },
};

// `card.traces` are by row, and `paneFor(row)` gives the content of the pane for one that has them.
function tracedList(card, title, columns, rows, paneFor, { noun, above, remark, printsAll } = {}) {
  const traced = rows.filter((at) => card.traces[at]);
  const pane = el("div", { class: "whole trace" });
  const kept = memory("instance");
  let current = traced.includes(kept.row) ? kept.row : traced[0];
  const open = (at, row) => {
    kept.row = current = at;
    row.parentNode.querySelector("[aria-current]")?.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    drawCharts(setContent(pane, paneFor(at)));
  };
  const decorate = (at) => card.traces[at] && {
    class: "opens", tabindex: 0, "aria-current": at === current && "true",
    onclick: ({ currentTarget }) => open(at, currentTarget),
    onkeydown: ({ key, currentTarget }) => key === "Enter" && open(at, currentTarget),
  };
  const untraced = card.channels.length > 0 && traced.length < rows.length && `The page holds traces for ${traced.length} of these ${number(rows.length)}.`;
  const list = el("div", { class: "whole longest" }, el("h4", {}, title, traced.length > 1 && el("span", { class: "hint screen-only" }, " · click one for its traces")),
    table(columns, rows, { noun, decorate, printsAll }), present([remark, card.trace_note ?? untraced]).map((text) => note(text)));
  return el("div", { class: "beside" }, el("div", {}, above, list), traced.length > 0 && setContent(pane, paneFor(current)));
}

// Times count from `origin`, and `clock(time)` may give the time of day. A shade is `[from, to, look]`, and may have a label.
function traceChart(card, at, clock, origin, shades) {
  const { window: [from, to], lines, shown, total } = card.traces[at];
  const [unit, size] = card.timed ? timeUnit(to - from) : ["ticks", 1];
  const labelled = shades.filter((shade) => shade[3]);
  const layout = {
    grid: { rows: lines.length, columns: 1, ygap: 0.26 }, margin: { l: 10, r: 10, t: 24, b: 10 }, hovermode: false,
    xaxis: axis(`Time from the ${origin} (${unit})`, { range: [from / size, to / size], showline: true }),
    shapes: shades.map(([start, end, look]) => ({ type: "rect", xref: "x", yref: "paper", x0: start / size, x1: end / size, y0: 0, y1: 1, layer: "below", ...look })),
  };
  const suffix = (place) => (place ? place + 1 : "");
  const traces = lines.map(({ x, y, held }, place) => ({
    x: Array.from(x, (time) => time / size), y: Array.isArray(y) ? y.map((one) => (one === null ? null : literal(one))) : Array.from(y), yaxis: `y${suffix(place)}`,
    mode: held ? "lines" : "markers", line: { shape: "hv", width: 1.4, color: PALETTE[0] }, marker: { color: PALETTE[0] },
  }));
  const fitted = (width, fit) => {
    const axes = lines.map(({ y, states }, place) => {
      const texts = states && { categoryarray: states.map(literal), labelalias: Object.fromEntries(states.map((text) => [literal(text), fit(text, width / 3, 1)])) };
      return [`yaxis${suffix(place)}`, axis("", { nticks: 6, dtick: states?.length <= 12 ? 1 : undefined, type: Array.isArray(y) ? "category" : "linear", ...texts })];
    });
    const annotations = lines.map(({ x, states }, place) => ({
      text: fit(withUnit(card.channels[place].name, card.channels[place].unit) + (x.length ? "" : ": no readings here"), states ? 0.6 * width : width - 70, 1),
      xref: "paper", yref: `y${suffix(place)} domain`, x: 0, y: 1, xanchor: "left", yanchor: "bottom", showarrow: false, bgcolor: "#fff",
    }));
    return [traces, { ...layout, ...Object.fromEntries(axes), annotations }];
  };
  const drawn = chart(Math.max(280, 120 * lines.length), fitted);
  const describe = (share) => {
    const [left, right] = drawn.layout.xaxis.range.map((bound) => bound * size);
    const time = left + share * (right - left);
    const values = lines.map((line, place) => `${card.channels[place].name}: ${valueAt(line, time, (right - left) / 50, card.channels[place].unit)}`);
    return [card.timed && clock(time), `${duration(time, card.timed)} from the ${origin}`, values];
  };
  return [
    labelled.length > 0 && el("div", { class: "legend" }, labelled.map(([, , look, label]) => el("span", {}, swatch(look.fillcolor), label))),
    pointable(drawn, () => drawn.querySelector(".nsewdrag"), describe),
    shown < total && note(`Thinned to ${number(shown)} of ${number(total)} samples, with every peak kept.`),
    lines.length < card.channel_count && note(`Showing ${lines.length} of its ${card.channel_count} channels.`),
  ];
}

// What a line shows at that time. Of points, that is the nearest one within reach.
function valueAt({ x, y, held }, time, reach, unit) {
  const distance = (at) => Math.abs(x[at] - time);
  const near = () => indices(x.length).filter((at) => distance(at) <= reach).sort((a, b) => distance(a) - distance(b))[0];
  const value = y[held ? x.findLastIndex((start) => start <= time) : near()];
  return isMissing(value) ? MISSING : typeof value === "string" ? value : `${number(value, 7)} ${unit ?? ""}`.trim();
}
