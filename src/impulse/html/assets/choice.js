// The bar at the top: which containers, compared by what, in totals, shares or scaled by an exposure.

function setUpChoice(containers, exposures, onChange) {
  const { labels, dimensions } = containers;
  const telling = dimensions.filter(({ values }) => new Set(values).size < values.length);
  const boxes = labels.map(() => el("input", { type: "checkbox", checked: "" }));
  const options = labels.map((label, slot) => {
    const hint = containers.pooled ? counted(containers.sizes[slot], "container") : present(telling.map(({ values }) => values[slot])).join(" · ");
    return el("label", {}, boxes[slot], label, el("span", { class: "hint" }, hint));
  });
  setContent(byId("options"), options);
  filled(byId("compare"), {}, dimensions.map(({ name }, at) => el("option", { value: at }, name)));

  const texts = labels.map((label, slot) => [label, ...dimensions.map(({ values }) => values[slot])].join("\n").toLowerCase());
  byId("search").addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    options.forEach((option, slot) => (option.hidden = !words.every((word) => texts[slot].includes(word))));
  });

  const form = byId("choice");
  const positions = exposures.map((exposure, at) => {
    const shared = exposures.some((other) => other !== exposure && perTarget(other) === perTarget(exposure));
    const title = withUnit(`Per ${perTarget(exposure)}`, shared && exposure.name);
    return el("label", { title: exposure.name }, el("input", { type: "radio", name: "scale", value: at }), el("span", {}, title));
  });
  filled(form.querySelector(".switch"), {}, positions);
  const changed = () => {
    const scale = form.elements.scale.value;
    const view = makeView(containers, boxes.map((box) => box.checked), dimensions[byId("compare").value], scale === "shares");
    view.exposure = exposures[scale] && { ...exposures[scale], at: Number(scale) };
    const scaled = view.exposure ? `per ${perTarget(view.exposure)}` : `in ${scale}`;
    const chosen = view.all.size === containers.count ? `all ${number(containers.count)}` : `${number(view.all.size)} of ${number(containers.count)}`;
    byId("chosen").textContent = chosen;
    byId("view").textContent = `Containers: ${chosen}${view.dimension ? `, compared by ${view.dimension}` : ""}, ${scaled}.`;
    onChange(view);
  };
  const rules = { "choose-all": () => true, "choose-none": () => false, "choose-found": (slot) => !options[slot].hidden };
  for (const [id, isChosen] of Object.entries(rules)) {
    byId(id).addEventListener("click", () => {
      boxes.forEach((box, slot) => (box.checked = isChosen(slot)));
      changed();
    });
  }
  form.addEventListener("change", ({ target }) => target.id === "search" || changed());
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("click", ({ target }) => byId("chooser").contains(target) || (byId("chooser").open = false));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && (byId("chooser").open = false));
  changed();
}

// A view has `groups`, `all` of them as one, and `groupOf` each slot, which is -1 if the slot is not chosen.
function makeView(containers, isChosen, dimension, shares) {
  const group = (name, slots) => {
    const total = (column) => sum(slots.map((slot) => containers[column][slot]));
    return { name, slots, color: PALETTE[0], size: total("sizes"), measured: total("measured"), seconds: total("seconds") };
  };
  const chosen = indices(isChosen.length).filter((slot) => isChosen[slot]);
  const all = group("All", chosen);
  let groups = [all];
  if (dimension) {
    const grouped = (slots) => {
      const members = new Map(slots.map((slot) => [dimension.values[slot], []]));
      slots.forEach((slot) => members.get(dimension.values[slot]).push(slot));
      const found = [...members].map(([value, own]) => ({ ...group(value || (value === null ? "(none)" : "(empty)"), own), value }));
      found.sort((a, b) => collator.compare(a.name, b.name));
      return found.length > PALETTE.length ? found.sort((a, b) => b.seconds - a.seconds || b.size - a.size) : found;
    };
    // Colours go by all containers, so that a group keeps its own whichever are chosen.
    dimension.colors ??= new Map(grouped(indices(isChosen.length)).map(({ value }, at) => [value, colorOf(at)]));
    groups = grouped(chosen).map((one) => ({ ...one, color: dimension.colors.get(one.value) }));
  }
  const groupOf = new Int32Array(isChosen.length).fill(-1);
  groups.forEach(({ slots }, at) => slots.forEach((slot) => (groupOf[slot] = at)));
  return { containers, all, groups, groupOf, shares, dimension: dimension?.name };
}

// A group's recorded time, if that of all its containers is known.
const recorded = (group) => (group.size && group.measured === group.size ? group.seconds : NaN);
