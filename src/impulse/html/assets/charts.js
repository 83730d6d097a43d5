// Plotly, with the page's look.

const PALETTE = ["#1f5fa8", "#e07b1a", "#2a9d6f", "#c23b54", "#7a5cc0", "#22a3c4", "#8c6239", "#d873b4", "#8a9a1b", "#14263c", "#e3b505", "#6b7785"];

// After the palette, hues a golden angle apart.
function colorOf(place) {
  const channel = (offset) => {
    const turn = (offset + (place * 137.508) / 30) % 12;
    const level = 0.38 + 0.07 * (place % 3) - 0.26 * Math.max(-1, Math.min(turn - 3, 9 - turn, 1));
    return Math.round(255 * level).toString(16).padStart(2, "0");
  };
  return PALETTE[place] ?? `#${[0, 8, 4].map(channel).join("")}`;
}

// The title of an axis or of a colour bar is plain text. `drawCharts` fits it to the room.
function axis(text, more = {}) {
  return { title: { text, standoff: 8, font: { size: 12.5 } }, automargin: true, gridcolor: "#eef1f5", linecolor: "#c5ccd6", zeroline: false, separatethousands: true, exponentformat: "power", minexponent: 6, ...more };
}

const colorbar = (text, more) => ({ title: { text, side: "right", font: { size: 12.5 } }, thickness: 10, outlinewidth: 0, xpad: 4, ypad: 0, ...more });

// Returns an element for `drawCharts` to draw in, once it is in the document. `make(width, fit)` gives traces and layout.
function chart(height, make) {
  return Object.assign(el("div", { class: "chart", style: `height: ${height}px` }), { make });
}

function drawCharts(within) {
  const config = { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]], showTips: false };
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3a4554" };
  pen.font = `12.5px ${font.family}`;
  const drawings = [...within.querySelectorAll(".chart")].map((element) => {
    const { clientWidth: width, clientHeight: height } = element;
    if (!width || element.drawnAt === width) return null;
    element.drawnAt = width;
    const fit = fitter();
    const [traces, layout] = element.make(width, fit);
    const titled = (part, room) => (part?.title ? { ...part, title: { ...part.title, text: fit(part.title.text, room, width < 420 ? 2 : 3) } } : part);
    const data = traces.map((trace) => (trace.colorbar ? { ...trace, colorbar: titled(trace.colorbar, height - 70) } : trace));
    const axes = { xaxis: titled(layout.xaxis, width - 110), yaxis: titled(layout.yaxis, height - 90) };
    // Maps side by side have the same titles, and share one note.
    const whole = element.closest(".multiples") ?? element;
    whole.inFull?.remove();
    if (fit.shortened.size) whole.after((whole.inFull = note(`In full: ${[...fit.shortened].join(" · ")}`)));
    const look = { width, height, font, showlegend: false, margin: { l: 10, r: 16, t: 16, b: 10 }, hoverlabel: { align: "left" } };
    const touch = matchMedia("(pointer: coarse)").matches && { dragmode: false }; // Or the page could not be scrolled.
    return Plotly.react(element, data, { ...look, ...touch, ...layout, ...axes }, config);
  });
  return Promise.all(drawings);
}

// For a line of many points: its group, and what the template says.
const hoverOf = (view, group, template) => ({ hovertemplate: `${view.dimension ? `${inTemplate(group.name)}<br>` : ""}${template}<extra></extra>` });
const inTemplate = (text) => hoverText(text).replaceAll("%", "&#37;");

const drawnGroups = (view) => view.groups.slice(0, PALETTE.length);
const legend = (view) => view.dimension && el("div", { class: "legend" }, drawnGroups(view).map((group) => el("span", {}, groupName(group))));

function undrawnNote(view) {
  const [drawn, all] = [PALETTE.length, view.groups.length];
  return all > drawn && note(`Showing the ${drawn} largest of ${number(all)} groups. Choose containers to see others.`);
}
