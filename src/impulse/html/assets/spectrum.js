// A power spectral density per group, on logarithmic axes.

const DECADES = 14; // Below the peak. What is lower still is rounding.

function spectrumCard(card, view) {
  const [all] = byGroup(ungrouped(view), card.totals);
  const segment = `whole segment of ${duration(1 / card.resolution)}`;
  const lacking = view.all.size - all.count;
  if (!all.count) return [cardHeading(card), nothing(`${lacking > 1 ? `None of the ${number(lacking)} containers has a` : "The container has no"} ${segment}.`)];

  const isWhole = card.ofAll && view.groups.length === 1 && view.all.size === view.containers.count;
  const curves = spectrumCurves(isWhole ? card.ofAll : card.bySlot, view, card.resolution);
  const [groups, unit] = [drawnGroups(view), card.unit];
  const traces = groups.map((group, at) => ({
    x: curves[at].frequency.slice(1), y: curves[at].density.slice(1), name: literal(group.name),
    mode: curves[at].density.length > 30 ? "lines" : "lines+markers", line: { width: 1.3, color: group.color }, marker: { size: 5 },
    ...hoverOf(view, group, `%{x:.6~g} Hz<br>%{y:.4~g} ${inTemplate(unit)}`),
  }));
  const top = Math.log10(largest(traces.flatMap(({ y }) => y.filter(Number.isFinite))));
  const layout = {
    xaxis: axis("Frequency (Hz)", { showline: true, type: "log", ...frequencyTicks(traces) }),
    yaxis: axis(withUnit("Density", unit), { type: "log", minexponent: 3, autorangeoptions: { clipmin: 10 ** (top - DECADES) } }),
  };
  const lines = largest(curves.map((curve) => curve.lines));
  return [
    cardHeading(card, el("span", {}, "Of ", el("code", {}, card.signal.name))),
    legend(view),
    Number.isFinite(top) ? chart(320, () => [traces, layout]) : nothing("The density is zero or infinite, which a logarithmic axis cannot show."),
    spectrumFigures(card, view, curves),
    undrawnNote(view),
    note(`Welch's density at a resolution of ${number(card.resolution)} Hz, pooled by segments. The RMS is that of the curve, without the signal's mean. `,
      lacking > 0 && `${number(lacking)} of ${counted(view.all.size, "container")} ${lacking > 1 ? "have" : "has"} no ${segment}, and ${lacking > 1 ? "are" : "is"} left out. `,
      all.lowest < lines && `Above ${number((all.lowest - 1) * card.resolution)} Hz, only the containers with a higher rate count. `,
      curves.some(({ density, lines }) => density.length < lines) && "To keep the page small, neighbouring lines are averaged. That lowers narrow peaks, and keeps the RMS."),
    folded("Numbers", () => spectrumTable(view, curves, unit)),
  ];
}

// Plotly would label 20 and 200 alike, as 2.
function frequencyTicks(traces) {
  const drawn = traces.filter(({ x }) => x.length);
  const [low, high] = [Math.min(...drawn.map(({ x }) => x[0])), largest(drawn.map(({ x }) => x.at(-1)))];
  if (!(high >= 10 * low)) return {};
  const powers = indices(Math.ceil(Math.log10(high / low)) + 1).map((at) => 10 ** (Math.floor(Math.log10(low)) + at));
  const tickvals = powers.flatMap((power) => (high > 2000 * low ? [1] : [1, 2, 5]).map((factor) => factor * power));
  return { tickvals, ticktext: tickvals.map((value) => number(value)) };
}

// Returns per group the `frequency`, `density` and `label` of each band that it reaches, its `lines`, and its `rms`.
function spectrumCurves({ edges, slot, sizes, roots, segments }, view, resolution) {
  const label = (band) => [...new Set([edges[band], edges[band + 1] - 1])].map((line) => number(line * resolution, 7)).join(" to ");
  const sums = view.groups.map(() => ({ power: [], weight: [] }));
  for (let row = 0, first = 0; row < slot.length; first += sizes[row++]) {
    const own = sums[view.groupOf[slot[row]]];
    for (let band = 0; own && band < sizes[row]; band++) {
      own.power[band] = (own.power[band] ?? 0) + roots[first + band] ** 2 * segments[first + band];
      own.weight[band] = (own.weight[band] ?? 0) + segments[first + band];
    }
  }
  return sums.map(({ power, weight }) => {
    const density = power.map((total, band) => total / weight[band]);
    const frequency = density.map((_, band) => Number((((edges[band] + edges[band + 1] - 1) / 2) * resolution).toPrecision(12)));
    const area = sum(density.map((value, band) => value * (edges[band + 1] - edges[band]) * resolution));
    return { frequency, density, label, lines: edges[density.length], rms: density.length ? Math.sqrt(area) : NaN };
  });
}

function spectrumFigures(card, view, curves) {
  const totals = byGroup(view, card.totals);
  const peaks = curves.map(({ density }) => {
    const highest = largest(density.slice(1));
    return highest > 0 && highest < Infinity ? density.indexOf(highest, 1) : -1;
  });
  const columns = [
    view.dimension && groupColumn(view),
    { title: "Containers", value: (at) => totals[at].count, show: (count, at) => (count < view.groups[at].size ? `${number(count)} of ${number(view.groups[at].size)}` : number(count)) },
    { title: "Segments", value: (at) => totals[at].segments },
    { title: "Highest at", unit: "Hz", value: (at) => curves[at].frequency[peaks[at]], show: (_, at) => curves[at].label(peaks[at]) },
    { title: "RMS", unit: card.signal.unit, value: (at) => curves[at].rms },
  ];
  return table(present(columns), indices(view.groups.length), { first: PALETTE.length, noun: "group", printsAll: true });
}

function spectrumTable(view, curves, unit) {
  const { frequency, label } = curves.reduce((longest, curve) => (curve.lines > longest.lines ? curve : longest));
  const values = drawnGroups(view).map(({ name }, at) => ({ title: view.dimension ? name : "Density", unit, value: (band) => curves[at].density[band] }));
  const first = { title: "Frequency", unit: "Hz", value: (band) => frequency[band], show: (_, band) => label(band) };
  return table([first, ...values], indices(frequency.length), { first: 50, noun: "line" });
}
