// Building elements. Text only ever goes in as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null && value !== false) element.setAttribute(name, value);
  }
  for (const child of present(children)) element.append(typeof child === "string" ? withoutNoise(child) : child);
  return element;
}

const el = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setContent(element, ...children) {
  element.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  element.replaceChildren();
  return filled(element, {}, children);
}

const note = (...children) => el("p", { class: "note" }, children);
const nothing = (text) => el("p", { class: "empty" }, text);
const swatch = (color) => el("span", { class: "swatch", style: `background: ${color}` });
const groupName = (group) => [swatch(group.color), group.name];

function figure(label, text, value, className) {
  return el("div", { class: className, "data-figure": label }, el("span", { class: "hint" }, label), el("strong", { "data-value": value }, text));
}

function cardHeading(card, ...more) {
  const about = present([card.description, card.event && `During ${card.event}`, more]);
  return [el("h3", {}, card.name), about.map((line) => el("p", { class: "about" }, line))];
}

// Its content is made only when it is first opened.
function folded(title, make) {
  const [kept, details] = [memory("section", title), el("details", {}, el("summary", {}, title))];
  const fill = () => details.children.length > 1 || filled(details, {}, [remembering(kept.key, make)]);
  details.addEventListener("toggle", () => {
    kept.open = details.open;
    if (details.open && fill()) drawCharts(details);
  });
  details.open = Boolean(kept.open);
  if (kept.open) fill();
  return details;
}
