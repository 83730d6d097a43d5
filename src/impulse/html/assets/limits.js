// Limits and other requirements, with the containers and the instances that miss them.

const STATUS = { fail: "Fail", no_data: "No data", not_triggered: "Not triggered", pass: "Pass" };

const badge = (status) => el("span", { class: `badge ${status}` }, STATUS[status]);
const verdict = (counts) => ["fail", "no_data", "pass", "not_triggered"].find((status) => counts[status]) ?? "no_data";
const limitCounts = (limit, view) => byGroup(ungrouped(view), limit.totals)[0];
const tally = (counts) => Object.keys(STATUS).filter((status) => counts[status]).map((status) => `${number(counts[status])} ${STATUS[status].toLowerCase()}`).join(", ");
const measured = (limit) => (value) => (!limit.secondsOf ? number(value, 6) : value === Infinity ? "never" : `${number(value, 6)} s`);

function limitsTile(limits, view) {
  const verdicts = limits.map((limit) => verdict(limitCounts(limit, view)));
  const worst = Object.keys(STATUS).find((status) => verdicts.includes(status));
  const count = verdicts.filter((one) => one === worst).length;
  const word = { fail: "failed", no_data: "without data", not_triggered: "not triggered", pass: "passed" }[worst];
  return figure(limits.some((limit) => limit.instances) ? "Requirements" : "Limits", `${count} of ${limits.length} ${word}`, count, `tile ${worst}`);
}

const limitEntries = (limits, view) => limits.map((limit) => remembering(limit.key, () => limitEntry(limit, view)));

function limitEntry(limit, view) {
  const counts = limitCounts(limit, view);
  const range = !Number.isNaN(counts.lowest) && `measured ${[...new Set([counts.lowest, counts.highest])].map(measured(limit)).join(" to ")}`;
  const needed = counts.lowestCoverage < limit.minCoverage ? `, and ${percent(limit.minCoverage)} is needed` : "";
  const coverage = !Number.isNaN(counts.lowestCoverage) && `least coverage ${percent(counts.lowestCoverage)}${needed}`;
  const elsewhere = sum(limit.totals.fail) - counts.fail;
  const containers = missedTable(limit, view, counts.fail + counts.no_data);
  const condition = [el("code", {}, limit.condition), limit.event && el("span", { class: "hint" }, `during ${limit.event}`)];
  return el("div", { class: "limit", "data-name": limit.name, "data-key": limit.key },
    el("div", { class: "line" }, badge(verdict(counts)), el("h3", {}, limit.name), condition,
      !limit.instances && el("span", { class: "tally" }, tally(counts), present([range, coverage]).map((hint) => el("span", { class: "hint" }, ` · ${hint}`)))),
    limit.description && el("p", { class: "about" }, limit.description),
    limit.instances && requirementFigures(limit, view, counts, coverage),
    elsewhere > 0 && note(`It also fails in ${counted(elsewhere, "container")} outside this choice.`),
    view.dimension && limitGroups(limit, view),
    limit.instances ? missedInstances(limit, view, containers) : containers);
}

function instanceCounts({ instances }, view) {
  return byGroup(view, instances.totals).map(({ instances, failed, undecided }) => ({ all: instances, fail: failed, no_data: undecided, pass: instances - failed - undecided }));
}

function requirementFigures(limit, view, counts, coverage) {
  const [each] = instanceCounts(limit, ungrouped(view));
  const part = (label, text) => el("span", { "data-part": label }, el("span", { class: "hint" }, `${label}: `), text);
  return el("p", { class: "line tallies" },
    part("Containers", tally(counts) || "none"),
    part("Instances", tally(each) || "none"),
    limit.secondsOf && !Number.isNaN(counts.highest) && part(`Longest ${limit.secondsOf.toLowerCase()}`, measured(limit)(counts.highest)),
    coverage && el("span", { class: "hint" }, coverage));
}

function limitGroups(limit, view) {
  const results = byGroup(view, limit.totals);
  const show = (value) => (view.shares ? percent(value) : number(value));
  const counts = Object.entries(STATUS).filter(([status]) => limit.instances || status !== "not_triggered" || sum(limit.totals[status]))
    .map(([status, title]) => ({ title, value: (at) => results[at][status] / (view.shares ? view.groups[at].size : 1), show }));
  const each = limit.instances && instanceCounts(limit, view);
  const more = each
    ? [{ title: "Instances", value: (at) => each[at].all }, { title: "Failed instances", value: (at) => each[at].fail / (view.shares ? each[at].all : 1), show }]
    : [["Lowest", "lowest"], ["Highest", "highest"]].map(([title, name]) => ({ title, value: (at) => results[at][name], show: measured(limit) }));
  return table([groupColumn(view), ...counts, ...more], indices(results.length), { first: PALETTE.length, noun: "group", printsAll: true });
}

function verdictColumns(limit, missed, valueTitle) {
  return [
    { title: "Container", isText: true, value: (at) => missed.label[at], span: () => [] },
    { title: "Result", isText: true, value: (at) => missed.status[at], show: (status) => el("span", { class: status }, STATUS[status]) },
    { title: valueTitle, value: (at) => missed.value[at], show: measured(limit) },
    { title: "Coverage", value: (at) => missed.coverage[at], show: percent },
  ];
}

function missedTable(limit, view, total) {
  const rows = chosenRows(view, limit.missed.slot);
  const title = limit.secondsOf ? `Longest ${limit.secondsOf.toLowerCase()}` : limit.instances ? "Worst measured" : "Measured";
  return el("div", { class: "containers" },
    rows.length > 0 && table(verdictColumns(limit, limit.missed, title), rows, { first: 5, noun: "container", printsAll: true }),
    rows.length < total && note(`The page names ${number(rows.length)} of the ${counted(total, "container")} that did not pass.`));
}

function missedInstances(limit, view, containers) {
  const { instances: card, instances: { missed } } = limit;
  const [counts] = instanceCounts(limit, ungrouped(view));
  const [rows, total] = [chosenRows(view, missed.slot), counts.fail + counts.no_data];
  if (!total) return containers;
  // The time of a failure within its instance, or else that of the instance.
  const at = (times, row) => times[row] + (missed.failedAfter[row] || 0);
  const when = (row) => {
    const [offset, time] = [at(missed.offset, row), at(missed.start, row)];
    if (!card.timed) return `tick ${fixed(time, 0, 6)}`;
    return Number.isNaN(offset) && isDate(time) ? moment(time) : `${fixed(Number.isNaN(offset) ? time : offset, 3, 3)} s`;
  };
  const [container, ...results] = verdictColumns(limit, missed, limit.secondsOf ?? "Measured");
  const time = { title: "Time", value: (row) => at(Number.isNaN(missed.offset[row]) ? missed.start : missed.offset, row), show: (_, row) => when(row) };
  const partial = rows.length < total && `The page lists ${number(rows.length)} of these ${number(total)}: the first of each container. All are in limit_instance_fact.`;
  const pane = (row) => [
    el("h4", {}, missed.label[row], el("span", { class: "hint" }, ` · ${when(row)}`, card.timed && isDate(missed.start[row]) && !Number.isNaN(missed.offset[row]) && ` · ${moment(at(missed.start, row))}`)),
    traceChart(card, row, (time) => clockTime(view, missed.slot[row], missed.start[row] + time), card.windows ? "trigger" : "start of the instance", failureShades(card, row)),
  ];
  const title = `${counted(total, "instance")} that did not pass`;
  const span = (row) => (card.timed ? [at(missed.offset, row), missed.failedFor[row] || missed.length[row]] : []);
  return tracedList(card, title, [{ ...container, span }, time, ...results], rows, pane, { noun: "instance", above: containers, remark: partial, printsAll: true });
}

function failureShades({ missed, windows }, row) {
  const [after, length] = [missed.failedAfter[row], missed.failedFor[row]];
  return [
    [0, missed.length[row], SHADES.instance, windows ? "Time for the response" : "Instance"],
    windows && [0, 0, { layer: "above", fillcolor: "#14263c", line: { color: "#14263c", width: 1.5 } }, "Trigger"],
    !Number.isNaN(after) && [after, after + length, SHADES.failure, "Violation that made it fail"],
  ].filter(Boolean);
}
