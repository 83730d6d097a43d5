// Fills the page, and fills it again whenever the choice changes.

// By the `kind` of a card: what draws it, and whether it takes a whole row.
const CARDS = {
  histogram: [histogramCard, (card, view) => card.axes.length === 2 && view.groups.length > 1],
  profile: [profileCard, (card, view) => card.axes.length === 2 && view.groups.length > 1],
  exposure: [exposureCard, () => true],
  labels: [labelsCard, (card, view) => card.isMatrix && (view.groups.length > 1 || card.labels.length > 12)],
  curve: [curveCard, () => false],
  spectrum: [spectrumCard, () => false],
  overlay: [overlayCard, () => false],
  rows: [rowsCard, (card) => card.columns.length > (card.rows.start ? 2 : 4)],
  statistics: [statisticsCard, () => true],
  kpis: [kpiCard, () => true],
  event: [eventCard, () => true],
};

function overviewTiles(data, view) {
  const { size, measured, seconds } = view.all;
  const title = measured && measured < size ? `Recorded time of ${counted(measured, "container")}` : "Recorded time";
  const own = data.events.filter((event) => !event.tiles);
  const instances = sum(own.map((event) => byGroup(ungrouped(view), event.totals)[0].count));
  return [
    figure("Containers", size < data.containers.count ? `${number(size)} of ${number(data.containers.count)}` : number(size), size, "tile"),
    figure(title, measured ? duration(seconds) : size ? "Not known" : MISSING, measured ? seconds : null, "tile"),
    own.length > 0 && figure(`Instances of ${counted(own.length, "event")}`, number(instances), instances, "tile"),
    data.limits.length > 0 && limitsTile(data.limits, view),
  ];
}

function groupTable(view) {
  const columns = [
    groupColumn(view),
    { title: "Containers", value: (at) => view.groups[at].size },
    { title: "Recorded time", value: (at) => recorded(view.groups[at]), show: (seconds) => duration(seconds) },
  ];
  return el("div", { class: "card" }, table(columns, indices(view.groups.length), { first: PALETTE.length, noun: "group", printsAll: true }));
}

function containerTable(view) {
  const { dimensions, pooled, sizes, measured, seconds } = view.containers;
  const columns = [
    ...dimensions.map(({ name, values }) => ({ title: name, isText: true, value: (slot) => values[slot] })),
    pooled && { title: "Containers", value: (slot) => sizes[slot] },
    { title: "Recorded time", value: (slot) => (measured[slot] === sizes[slot] ? seconds[slot] : NaN), show: (time) => duration(time) },
  ];
  return [el("h3", {}, "Containers"), table(present(columns), view.all.slots, { first: 15, noun: pooled ? "pool" : "container" })];
}

const cardElement = (item) => el("article", { class: `card ${item.kind}`, "data-name": item.name, "data-key": item.key });

function cardContent(item, view) {
  if (view.all.size) return remembering(item.key, () => scaledCard(CARDS[item.kind][0], item, view));
  return [cardHeading(item), nothing(view.containers.count ? "No container is chosen." : "There are no containers.")];
}

// Returns each part of the page as its element and a function from a view to its content.
function makeParts(data) {
  const card = (section, item) => {
    const [[, isWide], element] = [CARDS[item.kind], cardElement(item)];
    byId(section).querySelector(".cards").append(element);
    return [element, (view) => {
      element.classList.toggle("wide", isWide(item, view));
      return cardContent(item, view);
    }];
  };
  const limits = () => byId("limits").appendChild(el("div", { class: "card" }));
  return [
    [byId("tiles"), (view) => overviewTiles(data, view)],
    [byId("groups"), (view) => view.dimension && groupTable(view)],
    ...(data.limits.length ? [[limits(), (view) => limitEntries(data.limits, view)]] : []),
    ...data.pages.flatMap((page) => page.cards.map((item) => card(`page-${page.number}`, item))),
    ...data.events.map((event) => card("events", event)),
    [byId("containers"), containerTable],
  ];
}

// A chart that would stand beside a hole takes the whole row.
function closeHoles() {
  for (const grid of document.querySelectorAll(".cards")) {
    let waiting = null;
    for (const card of grid.children) {
      const narrow = !card.classList.contains("wide");
      if (!narrow) waiting?.classList.add("wide");
      waiting = narrow && !waiting ? card : null;
    }
    waiting?.classList.add("wide");
  }
}

async function main() {
  const data = await unpack(JSON.parse(byId("data").textContent));
  document.querySelectorAll("code").forEach((code) => setContent(code, code.textContent));
  const parts = makeParts(data);
  let latest;
  // Text changes at once, so that no number of an earlier choice stays. Charts follow one by one.
  setUpChoice(data.containers, data.exposures, async (view) => {
    latest = view;
    document.body.setAttribute("aria-busy", "true");
    parts.forEach(([element, content]) => setContent(element, remembering(element.id, () => content(view))));
    closeHoles();
    for (const [element] of parts) {
      await drawCharts(element);
      await new Promise((resume) => setTimeout(resume));
      if (latest !== view) return;
    }
    document.body.setAttribute("aria-busy", "false");
  });
  const redraw = (paper) => {
    document.body.classList.toggle("paper", paper);
    for (const line of document.querySelectorAll(".more")) if (line.onPaper) line.onPaper(paper);
    drawCharts(document);
    for (const wide of document.querySelectorAll("table")) {
      wide.style.zoom = "";
      if (paper) wide.style.zoom = Math.min(1, wide.parentNode.clientWidth / wide.offsetWidth);
    }
  };
  let resizing;
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(() => drawCharts(document), 100);
  });
  addEventListener("beforeprint", () => redraw(true));
  addEventListener("afterprint", () => redraw(false));
}
