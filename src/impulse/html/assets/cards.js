// Draws the cards that the page around this frame posts to it. Plotly is loaded once for all of them.

let latestCards;

async function showCards(packed) {
  latestCards = packed;
  document.body.setAttribute("aria-busy", "true");
  const data = await unpack(packed);
  if (latestCards !== packed) return;
  const view = makeView(data.containers, data.containers.labels.map(() => true), undefined, false);
  const cards = [...data.pages.flatMap((page) => page.cards), ...data.events].map((item) => filled(cardElement(item), {}, cardContent(item, view)));
  const limits = data.limits.length > 0 && el("div", { class: "card" }, limitEntries(data.limits, view));
  await drawCharts(setContent(byId("cards"), limits, cards));
  if (latestCards === packed) document.body.setAttribute("aria-busy", "false");
}

addEventListener("message", ({ source, data }) => source === parent && showCards(data));
addEventListener("resize", () => drawCharts(document));
parent.postMessage({ ready: true }, "*");
