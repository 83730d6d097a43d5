// Panes and their entries. An entry is a signal in one pane, with its style.
let count = 0;

export const newEntry = (text, color) => ({ key: ++count, text, color, own: false, hidden: false, limits: null });
export const newPane = (entries, height = 100) => ({ key: ++count, height, entries });

/** `unitOf` gives a signal's unit, or undefined while that is not known. */
export function editLayout(view, ui, unitOf) {
  const entries = () => view.panes?.flatMap((pane) => pane.entries) ?? [];
  const paneOf = (entry) => view.panes?.find((pane) => pane.entries.some((one) => one.key === entry?.key));
  const selected = () => entries().find((entry) => entry.key === ui.selected) ?? entries()[0];

  function create(text) {
    const uses = (color) => entries().filter((entry) => entry.color % 10 === color).length;
    return newEntry(text, [...Array(10).keys()].sort((a, b) => uses(a) - uses(b))[0]);
  }

  const without = (pane, entry) => pane.entries.filter((one) => one.key !== entry.key);

  function remove(entry) {
    for (const pane of view.panes) pane.entries = without(pane, entry);
    view.panes = view.panes.filter((pane) => pane.entries.length);
  }

  /** Puts an entry "into" a pane, or in a new one "above" or "below" it. Without a pane, the new one is the last. */
  function place(entry, pane = null, where = "below") {
    const panes = [...(view.panes ?? [])];
    if (where === "into" && paneOf(entry) === pane) return;
    for (const one of panes) one.entries = without(one, entry);
    if (pane && where === "into") {
      const units = pane.entries.filter((one) => !one.own).map((one) => unitOf(one.text));
      const [unit, known] = [unitOf(entry.text), units.filter((one) => one !== undefined)];
      entry.own = unit !== undefined && known.length > 0 && !known.includes(unit);
      pane.entries.push(entry);
    } else {
      const height = panes.reduce((sum, one) => sum + one.height, 0) / panes.length || 100;
      entry.own = false;
      panes.splice(pane ? panes.indexOf(pane) + (where === "below") : panes.length, 0, newPane([entry], height));
    }
    view.panes = panes.filter((one) => one.entries.length);
    ui.selected = entry.key;
  }

  /** One step up or down: out of a shared pane into one of its own, and from there into the next. */
  function move(entry, step) {
    const pane = paneOf(entry);
    const next = view.panes[view.panes.indexOf(pane) + step];
    if (pane.entries.length > 1) place(entry, pane, step < 0 ? "above" : "below");
    else if (next) place(entry, next, "into");
  }

  function toggle(text, isJoined = false) {
    const shown = entries().filter((entry) => entry.text === text);
    if (shown.length) shown.forEach(remove);
    else if (isJoined && selected()) place(create(text), paneOf(selected()), "into");
    else place(create(text));
  }

  function select(step) {
    const all = entries();
    ui.selected = all[Math.min(Math.max(all.indexOf(selected()) + step, 0), all.length - 1)]?.key;
  }

  return { create, entries, move, paneOf, place, remove, select, selected, toggle };
}
