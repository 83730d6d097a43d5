// Limits, and the containers that miss them.

const STATUS = { fail: "Fail", no_data: "No data", pass: "Pass" };

const badge = (status) => el("span", { class: `badge ${status}` }, STATUS[status]);
const verdict = (counts) => (counts.fail ? "fail" : counts.no_data || !counts.pass ? "no_data" : "pass");
const limitCounts = (limit, view) => byGroup(ungrouped(view), limit.totals)[0];

function limitsTile(limits, view) {
  const verdicts = limits.map((limit) => verdict(limitCounts(limit, view)));
  const worst = Object.keys(STATUS).find((status) => verdicts.includes(status));
  const count = verdicts.filter((one) => one === worst).length;
  const word = { fail: "failed", no_data: "without data", pass: "passed" }[worst];
  return figure("Limits", `${count} of ${limits.length} ${word}`, count, `tile ${worst}`);
}

function limitEntry(limit, view) {
  const counts = limitCounts(limit, view);
  const tally = Object.keys(STATUS).filter((status) => counts[status]).map((status) => `${number(counts[status])} ${STATUS[status].toLowerCase()}`);
  const range = !Number.isNaN(counts.lowest) && `measured ${[...new Set([counts.lowest, counts.highest])].map((value) => number(value, 6)).join(" to ")}`;
  const needed = counts.lowestCoverage < limit.minCoverage ? `, and ${percent(limit.minCoverage)} is needed` : "";
  const coverage = !Number.isNaN(counts.lowestCoverage) && `least coverage ${percent(counts.lowestCoverage)}${needed}`;
  const elsewhere = sum(limit.totals.fail) - counts.fail;
  return el("div", { class: "limit", "data-name": limit.name },
    el("div", { class: "line" }, badge(verdict(counts)), el("h3", {}, limit.name), el("code", {}, limit.condition),
      el("span", { class: "tally" }, tally.join(", "), present([range, coverage]).map((hint) => el("span", { class: "hint" }, ` · ${hint}`)))),
    limit.description && el("p", { class: "about" }, limit.description),
    elsewhere > 0 && note(`It also fails in ${counted(elsewhere, "container")} outside this choice.`),
    view.dimension && limitGroups(limit, view),
    missedTable(limit, view, counts.fail + counts.no_data));
}

function limitGroups(limit, view) {
  const results = byGroup(view, limit.totals);
  const counts = Object.entries(STATUS).map(([status, title]) => ({
    title,
    value: (at) => results[at][status] / (view.shares ? view.groups[at].size : 1),
    show: (value) => (view.shares ? percent(value) : number(value)),
  }));
  const extremes = [["Lowest", "lowest"], ["Highest", "highest"]].map(([title, name]) => ({ title, value: (at) => results[at][name], show: (value) => number(value, 6) }));
  return table([groupColumn(view), ...counts, ...extremes], indices(results.length), { noun: "group" });
}

function missedTable({ missed }, view, total) {
  const rows = chosenRows(view, missed.slot);
  const columns = [
    { title: "Container", isText: true, value: (at) => missed.label[at] },
    { title: "Result", isText: true, value: (at) => missed.status[at], show: (status) => el("span", { class: status }, STATUS[status]) },
    { title: "Measured", value: (at) => missed.value[at], show: (value) => number(value, 6) },
    { title: "Coverage", value: (at) => missed.coverage[at], show: percent },
  ];
  return [
    rows.length > 0 && table(columns, rows, { first: 5, noun: "container" }),
    rows.length < total && note(`The page names ${number(rows.length)} of the ${counted(total, "container")} that did not pass.`),
  ];
}
