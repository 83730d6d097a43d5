// Plotly, with the page's look.

const PALETTE = ["#1f5fa8", "#e07b1a", "#2a9d6f", "#c23b54", "#7a5cc0", "#22a3c4", "#8c6239", "#d873b4", "#8a9a1b", "#14263c", "#e3b505", "#6b7785"];
const UNDRAWN = "#b8c0cb";

// Plotly obeys some HTML in its labels, and LaTeX between dollar signs.
const literal = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("$", "&#36;");

function axis(title, more = {}) {
  const text = literal(title.length > 60 ? `${title.slice(0, 59)}…` : title);
  return { title: { text, standoff: 8, font: { size: 12.5 } }, automargin: true, gridcolor: "#eef1f5", linecolor: "#c5ccd6", zeroline: false, separatethousands: true, exponentformat: "power", minexponent: 6, ...more };
}

// Returns an element for `drawCharts` to draw in, once it is in the document. `make(width)` gives traces and layout.
function chart(height, make) {
  return Object.assign(el("div", { class: "chart", style: `height: ${height}px` }), { make });
}

function drawCharts(within) {
  const config = { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]], showTips: false };
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3a4554" };
  const drawings = [...within.querySelectorAll(".chart")].map((element) => {
    const { clientWidth: width, clientHeight: height } = element;
    if (!width || element.drawnAt === width) return null;
    element.drawnAt = width;
    const [traces, layout] = element.make(width);
    const look = { width, height, font, showlegend: false, margin: { l: 10, r: 16, t: 16, b: 10 }, hoverlabel: { align: "left" } };
    const touch = matchMedia("(pointer: coarse)").matches && { dragmode: false }; // Or the page could not be scrolled.
    return Plotly.react(element, traces, { ...look, ...touch, ...layout }, config);
  });
  return Promise.all(drawings);
}

const drawnGroups = (view) => view.groups.slice(0, PALETTE.length);
const legend = (view) => view.dimension && el("div", { class: "legend" }, drawnGroups(view).map((group) => el("span", {}, groupName(group))));

function undrawnNote(view) {
  const [drawn, all] = [PALETTE.length, view.groups.length];
  return all > drawn && note(`Showing the ${drawn} largest of ${number(all)} groups. Choose containers to see others.`);
}
