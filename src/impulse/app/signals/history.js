// Keeps the view and the address equal. Back undoes a change of recording or of signals; the rest changes in place.
import { onScopeDispose, watch } from "vue";
import { layoutKeys, readView, writeView } from "./address.js";

const PAUSE = 250; // Browsers refuse more than a few changes of the address a second.

export function followAddress(view, schema, firstQuery) {
  const layoutKey = `signals layout ${schema}`;
  const landmarks = () => ({
    isComplete: view.recording !== null && view.panes !== null,
    text: JSON.stringify([
      view.recording,
      view.overlays.map((one) => one.id),
      view.panes?.map((pane) => pane.entries.map((entry) => entry.text)),
    ]),
  });
  let last, waiting, timer;

  function read(query) {
    clearTimeout(timer);
    waiting = null;
    const found = readView(query);
    const isSame = found.panes && view.panes && `${layoutKeys(found.panes)}` === `${layoutKeys(view.panes)}`;
    // A link that names only a recording shows it in the layout that is in use.
    const panes = isSame ? view.panes : (found.panes ?? view.panes ?? readView(sessionStorage[layoutKey]).panes);
    Object.assign(view, found, { panes });
    last = landmarks();
    write(writeView(view));
  }

  function record(query, push) {
    impulse.record(`/signals?${query}`, push);
    if (view.panes) sessionStorage[layoutKey] = new URLSearchParams(layoutKeys(view.panes));
  }

  function flush() {
    clearTimeout(timer);
    if (waiting !== null) record(waiting, false);
    waiting = null;
  }

  function write(query) {
    const [before, now] = [last, (last = landmarks())];
    if (before.isComplete && before.text !== now.text) {
      flush();
      return record(query, true);
    }
    waiting = query;
    clearTimeout(timer);
    timer = setTimeout(flush, before.text === now.text ? PAUSE : 0);
  }

  const navigated = (event) => (event.detail === "signals" ? read(location.search) : flush());
  addEventListener("impulse:address", navigated);
  onScopeDispose(() => removeEventListener("impulse:address", navigated));
  read(location.pathname === "/signals" ? location.search : firstQuery);
  watch(() => writeView(view), write);
}
