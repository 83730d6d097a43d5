// The menu below a formula: what can be typed, and the docs of the chosen option or of the call around the cursor.
import * as CM from "nicegui-codemirror";

const CLOSED = { from: 0, to: 0, options: [], call: null, chosen: 0 };
const ICONS = { signal: "functions", channel: "show_chart", tag: "sell", metric: "tag", text: "format_quote", keyword: "code" };

function element(className, ...children) {
  const made = Object.assign(document.createElement("div"), { className });
  made.append(...children);
  return made;
}

function docs({ kind, detail, doc }) {
  const parts = doc.split("`").map((part, at) => (at % 2 && kind !== "channel" ? element("mono", part) : part));
  return element("formula-docs", ...(kind === "channel" || !detail ? [] : [element("mono signature", detail)]), ...parts);
}

export function completionMenu() {
  const set = CM.StateEffect.define();
  const typed = (state, { from }) => state.sliceDoc(from, state.selection.main.head).replace(/^["']/, "");

  const field = CM.StateField.define({
    create: () => CLOSED,
    update(menu, change) {
      const effect = change.effects.find((one) => one.is(set));
      if (effect) return effect.value;
      if (!change.docChanged) return change.selection && menu !== CLOSED ? { ...menu, options: [] } : menu;
      // Until the server answers, keep those that still fit, so that a quick Enter takes no wrong one.
      const [from, to] = [change.changes.mapPos(menu.from, -1), change.changes.mapPos(menu.to, 1)];
      const word = typed(change.state, { from }).toLowerCase();
      const options = word ? menu.options.filter((one) => one.label.toLowerCase().includes(word)) : [];
      return { ...menu, from, to, options, chosen: 0 };
    },
    provide: (field) =>
      CM.showTooltip.from(field, (menu) => (menu.options.length || menu.call ? { pos: menu.from, create } : null)),
  });

  function create(view) {
    const dom = element("formula-menu");
    let drawn;
    function draw() {
      const menu = view.state.field(field);
      if (menu === drawn) return;
      drawn = menu;
      const about = menu.options[menu.chosen] ?? menu.call;
      const list = Object.assign(element("formula-options", ...menu.options.map(row)), { role: "listbox" });
      const scrolled = dom.querySelector(".formula-options")?.scrollTop ?? 0;
      dom.replaceChildren(...(menu.options.length ? [list] : []), ...(about?.doc ? [docs(about)] : []));
      list.scrollTop = scrolled;
      if (dom.isConnected) list.children[menu.chosen]?.scrollIntoView({ block: "nearest" });
    }
    function row(option, at) {
      const icon = element(`material-icons-outlined ${option.kind}`, ICONS[option.kind] ?? "data_object");
      const unit = element("muted", option.kind === "channel" ? option.detail : "");
      const made = element("formula-option", icon, element("mono ellipsis", option.label), unit);
      icon.ariaHidden = "true";
      return Object.assign(made, { role: "option", ariaSelected: at === drawn.chosen, onclick: () => take(view, option) });
    }
    dom.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
    draw();
    return { dom, update: draw, offset: { x: -8, y: 8 } };
  }

  function take(view, option) {
    const { from, to } = view.state.field(field);
    const isCall = option.insert.endsWith("()");
    const insert = isCall && view.state.sliceDoc(to, to + 1) === "(" ? option.label : option.insert;
    const intoBrackets = insert.endsWith("()") && !option.detail.endsWith("()");
    const selection = { anchor: from + insert.length - intoBrackets };
    view.dispatch({ changes: { from, to, insert }, selection, effects: set.of(CLOSED), userEvent: "input.complete" });
    return true;
  }

  /** A name that is typed in full needs no completing, so the key keeps its usual meaning. */
  function accept(view) {
    const { from, to, options, chosen } = view.state.field(field);
    return options.length > 0 && options[chosen].insert !== view.state.sliceDoc(from, to) && take(view, options[chosen]);
  }

  const move = (by) => (view) => {
    const menu = view.state.field(field);
    const count = menu.options.length;
    if (count) view.dispatch({ effects: set.of({ ...menu, chosen: (menu.chosen + by + count) % count }) });
    return count > 0;
  };

  function close(view) {
    const { options, call } = view.state.field(field);
    view.dispatch({ effects: set.of(CLOSED) });
    return Boolean(options.length || call);
  }

  /** Types over the closing bracket that a completion has put there. */
  function typeOver(view, from, to, input) {
    const bare = view.state.doc.toString().replace(/"[^"]*"|'[^']*'/g, "");
    const isSpare = bare.split(")").length >= bare.split("(").length;
    if (input !== ")" || from !== to || view.state.sliceDoc(to, to + 1) !== ")" || !isSpare) return false;
    view.dispatch({ selection: { anchor: to + 1 } });
    return true;
  }

  const keys = { ArrowDown: move(1), ArrowUp: move(-1), Enter: accept, Tab: accept, Escape: close };
  return {
    extension: [
      field,
      CM.tooltips({ parent: document.body }),
      CM.keymap.of(Object.entries(keys).map(([key, run]) => ({ key, run, stopPropagation: true }))),
      CM.EditorView.inputHandler.of(typeOver),
    ],
    close,
    hasOptions: (view) => view.state.field(field).options.length > 0,
    show(view, menu) {
      const { options, chosen } = view.state.field(field);
      const kept = chosen ? menu.options.findIndex((one) => one.insert === options[chosen]?.insert) : 0;
      view.dispatch({ effects: set.of({ ...menu, chosen: Math.max(kept, 0) }) });
    },
  };
}
