// A list of instances, beside the channels around the one that is chosen.

const SHADES = {
  instance: { fillcolor: "#fdeedd", line: { color: "#e07b1a", width: 1 } },
  failure: { fillcolor: "#f6c9c9", line: { color: "#b42323", width: 1 } },
};

// `card.traces` are by row, and `paneFor(row)` gives the content of the pane for one that has them.
function tracedList(card, title, columns, rows, paneFor, { noun, above, remark } = {}) {
  const traced = rows.filter((at) => card.traces[at]);
  const pane = el("div", { class: "whole trace" });
  let current = traced[0];
  const open = (at, row) => {
    current = at;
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
    table(columns, rows, { noun, decorate }), present([remark, card.trace_note ?? untraced]).map((text) => note(text)));
  return el("div", { class: "beside" }, el("div", {}, above, list), traced.length > 0 && setContent(pane, paneFor(current)));
}

// A shade is `[from, to, look]`, in the time since `origin`, and may have a label as well.
function traceChart(card, at, origin, shades) {
  const { window: [from, to], lines, shown, total } = card.traces[at];
  const [unit, size] = card.timed ? timeUnit(to - from) : ["ticks", 1];
  const labelled = shades.filter((shade) => shade[3]);
  const layout = {
    grid: { rows: lines.length, columns: 1, ygap: 0.26 }, margin: { l: 10, r: 10, t: 24, b: 10 }, hovermode: "x", annotations: [],
    xaxis: axis(`Time from the ${origin} (${unit})`, { range: [from / size, to / size], showline: true }),
    shapes: shades.map(([start, end, look]) => ({ type: "rect", xref: "x", yref: "paper", x0: start / size, x1: end / size, y0: 0, y1: 1, layer: "below", ...look })),
  };
  const traces = lines.map(({ x, y, held, states }, place) => {
    const [suffix, channel, isText] = [place ? place + 1 : "", card.channels[place], Array.isArray(y)];
    const text = literal(withUnit(channel.name, channel.unit)) + (x.length ? "" : ": no readings here");
    layout[`yaxis${suffix}`] = axis("", { nticks: 6, dtick: states?.length <= 12 ? 1 : undefined, type: isText ? "category" : "linear", categoryarray: states?.map(literal) });
    layout.annotations.push({ text, xref: "paper", yref: `y${suffix} domain`, x: 0, y: 1, xanchor: "left", yanchor: "bottom", showarrow: false, bgcolor: "#fff" });
    return {
      x: Array.from(x, (time) => time / size), y: isText ? y.map((one) => (one === null ? null : literal(one))) : Array.from(y), yaxis: `y${suffix}`, hoverinfo: "y",
      mode: held ? "lines" : "markers", line: { shape: "hv", width: 1.4, color: PALETTE[0] }, marker: { color: PALETTE[0] },
    };
  });
  return [
    labelled.length > 0 && el("div", { class: "legend" }, labelled.map(([, , look, label]) => el("span", {}, swatch(look.fillcolor), label))),
    chart(Math.max(280, 120 * lines.length), () => [traces, layout]),
    shown < total && note(`Thinned to ${number(shown)} of ${number(total)} samples, with every peak kept.`),
    lines.length < card.channel_count && note(`Showing ${lines.length} of its ${card.channel_count} channels.`),
  ];
}
