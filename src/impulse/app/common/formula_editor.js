// CodeMirror as a field for one formula. The server says what can be typed and what is wrong.
import * as CM from "nicegui-codemirror";
import { completionMenu } from "/assets/common/formula_menu.js";

const PAUSE_MS = 600; // A mistake is shown once typing pauses.

const WORDS = /("(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)|([\p{L}_][\p{L}\d_]*)(?=(\()?)|(\d[\d_]*(?:\.\d+)?(?:e[+-]?\d+)?)/giu;
const colours = new CM.MatchDecorator({
  regexp: WORDS,
  decoration([, text, word, bracket]) {
    const kind = text ? "text" : !word ? "number" : /^(and|or|not)$/i.test(word) ? "keyword" : bracket && "call";
    return kind ? CM.Decoration.mark({ class: `formula-${kind}` }) : null;
  },
});
const colouring = CM.ViewPlugin.define(
  (view) => ({
    marks: colours.createDeco(view),
    update(update) {
      this.marks = colours.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

const setMark = CM.StateEffect.define();
const marking = CM.StateField.define({
  create: () => CM.Decoration.none,
  update: (marks, change) =>
    change.effects.find((effect) => effect.is(setMark))?.value ?? (change.docChanged ? CM.Decoration.none : marks),
  provide: (field) => CM.EditorView.decorations.from(field),
});

// Python counts characters, and JavaScript halves of them.
const toServer = (text, at) => [...text.slice(0, at)].length;
const fromServer = (text, at) => [...text].slice(0, at).join("").length;

/**
 * Fills `parent`. `source` is from `formula_source`. `onSubmit` gets the text on Enter, and `onChange` at each edit.
 * Returns `{value, setValue(text), showMistake({message, start, end, text} | null), focus(), destroy()}`.
 */
export function createFormulaEditor(parent, { value = "", source, label, placeholder = "", onChange, onSubmit }) {
  const menu = completionMenu();
  const note = Object.assign(document.createElement("div"), { className: "formula-mistake", role: "alert" });
  let asking, pause, found, given;
  let isTyping = false;

  const text = () => view.state.doc.toString();

  async function ask(opensMenu) {
    asking?.abort();
    asking = new AbortController();
    const [asked, at] = [text(), view.state.selection.main.head];
    // If the server cannot help, as while an ingest replaces recordings, submitting will say why.
    const answer = await impulse.call(source, { text: asked, at: toServer(asked, at) }, asking.signal).catch(() => null);
    if (!answer || asked !== text()) return;
    found = answer.mistake && { ...answer.mistake, text: asked };
    if (view.hasFocus && at === view.state.selection.main.head) {
      const [from, to] = [answer.start, answer.end].map((place) => fromServer(asked, place));
      const isWanted = opensMenu === "always" || (opensMenu && (from < at || asked[at - 1] === "."));
      menu.show(view, { from, to, options: isWanted ? answer.options : [], call: answer.call });
    }
    draw();
  }

  function draw() {
    const now = text();
    const mistake = [given, found].find((one) => one?.text === now);
    const [from, to] = [mistake?.start ?? 0, mistake?.end ?? 0].map((place) => fromServer(now, place));
    // What is still being typed is not yet a mistake.
    const isEarly = isTyping && (pause || menu.hasOptions(view) || (to > 0 && to === now.trimEnd().length && isAtEnd()));
    const shown = !isEarly && mistake;
    const marks = shown && from < to ? [CM.Decoration.mark({ class: "formula-wrong" }).range(from, to)] : [];
    view.dispatch({ effects: setMark.of(CM.Decoration.set(marks)) });
    note.textContent = shown ? mistake.message : "";
    parent.toggleAttribute("data-wrong", Boolean(shown));
  }

  const isAtEnd = () => view.state.selection.main.head >= text().trimEnd().length;

  function settle() {
    clearTimeout(pause);
    [pause, isTyping] = [null, false];
    menu.close(view);
    draw();
  }

  function changed(update) {
    const byUser = update.transactions.some((one) => one.annotation(CM.Transaction.userEvent));
    if (update.docChanged && byUser) {
      isTyping = true;
      clearTimeout(pause);
      pause = setTimeout(() => ((pause = null), draw()), PAUSE_MS);
      onChange?.(text());
    }
    if (update.docChanged || (update.selectionSet && view.hasFocus)) {
      ask(update.transactions.some((one) => one.isUserEvent("input.type") || one.isUserEvent("delete.backward")));
    }
  }

  function submit() {
    asking?.abort();
    settle();
    if (found?.text !== text()) ask(false);
    onSubmit?.(text());
    return true;
  }

  const offer = () => (ask("always"), true);
  const keys = [
    { key: "Enter", run: submit, shift: CM.insertNewline },
    { key: "Ctrl-Space", run: offer },
    { key: "ArrowDown", run: () => isAtEnd() && offer() },
  ];
  const view = new CM.EditorView({
    parent,
    doc: value,
    extensions: [
      menu.extension,
      CM.keymap.of([...keys, ...CM.historyKeymap, ...CM.standardKeymap]),
      CM.history(),
      CM.bracketMatching(),
      CM.placeholder(placeholder),
      CM.EditorView.lineWrapping,
      CM.EditorView.contentAttributes.of({ "aria-label": label ?? "Formula", "aria-autocomplete": "list" }),
      CM.EditorView.updateListener.of(changed),
      CM.EditorView.domEventHandlers({ blur: () => void setTimeout(settle) }),
      marking,
      colouring,
    ],
  });
  parent.classList.add("formula");
  parent.append(note);
  if (value) ask(false);

  return {
    get value() {
      return text();
    },
    setValue(insert) {
      isTyping = false;
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection: { anchor: view.state.toText(insert).length } });
      draw();
    },
    showMistake(mistake) {
      given = mistake && { text: text(), ...mistake };
      draw();
    },
    focus: () => view.focus(),
    destroy() {
      asking?.abort();
      clearTimeout(pause);
      view.destroy();
    },
  };
}
