// Names in charts, where nothing wraps by itself.

const pen = document.createElement("canvas").getContext("2d");
const HOVER_WIDTH = 240;

// Plotly obeys some HTML in its labels, and LaTeX between dollar signs.
const literal = (text) => withoutNoise(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("$", "&#36;");

// Returns lines of at most `room` pixels. They break after a blank or a mark if there is one, else anywhere.
function wrapped(text, room) {
  const fits = (line) => pen.measureText(line.trimEnd()).width <= room;
  const whole = withoutNoise(text);
  if (fits(whole)) return [whole];
  const lines = [""];
  for (const word of whole.match(/[^\s_./-]*[\s_./-]*/gu)) {
    for (const part of fits(word) ? [word] : word) {
      if (lines.at(-1) && !fits(lines.at(-1) + part)) lines.push("");
      lines[lines.length - 1] += part;
    }
  }
  return lines;
}

const hoverText = (...lines) => present(lines).flatMap((line) => wrapped(line, HOVER_WIDTH)).map(literal).join("<br>");

// Returns `fit(text, room, most)`, which gives so many lines for Plotly. Its set `shortened` has the texts that need more.
function fitter() {
  const fit = (text, room, most) => {
    const lines = wrapped(text, room - 14);
    if (lines.length > most) fit.shortened.add(text);
    return lines.slice(0, most).map(literal).join("<br>") + (lines.length > most ? "…" : "");
  };
  return Object.assign(fit, { shortened: new Set() });
}
