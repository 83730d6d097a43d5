// A label that follows the pointer, or a finger.

function showPointed({ clientX, clientY }, lines) {
  const label = byId("pointed") ?? document.body.appendChild(el("div", { id: "pointed", role: "tooltip" }));
  label.hidden = !lines;
  if (!lines) return;
  setContent(label, present(lines).map((line) => el("div", {}, line)));
  const room = document.documentElement.clientWidth - label.offsetWidth - 4;
  const below = clientY + 18 + label.offsetHeight < innerHeight;
  label.style.left = `${Math.max(4, Math.min(clientX + 12, room))}px`;
  label.style.top = `${below ? clientY + 18 : Math.max(4, clientY - 10 - label.offsetHeight)}px`;
}

// `describe(share, event)` gives the lines for a place, from 0 at the left of `area()` to 1 at its right.
function pointable(element, area, describe) {
  const show = (event) => {
    const { left, width } = area()?.getBoundingClientRect() ?? {};
    const share = (event.clientX - left) / width;
    showPointed(event, share >= 0 && share <= 1 && describe(share, event));
  };
  const hide = (event) => event.pointerType === "touch" || showPointed(event, null);
  return filled(element, { onpointermove: show, onpointerdown: show, onpointerleave: hide }, []);
}

for (const name of ["scroll", "pointerdown"]) addEventListener(name, () => byId("pointed")?.setAttribute("hidden", ""), true);

// Returns the time of day for some seconds on the axis of a slot's channels, if that is known.
function clockTime(view, slot, seconds) {
  const time = seconds + (view.containers.zero?.[slot] ?? 0);
  return isDate(time) && `${moment(time)} UTC`;
}
