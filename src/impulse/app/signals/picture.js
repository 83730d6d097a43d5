// The panes as a PNG file, with what a reader without the app needs: the recording, names, units and the zone.
import { axisTitleOf, secondsText } from "./clock.js";

const [MARGIN, LINE, BOTTOM] = [12, 20, 48];

export function savePicture({ view, got, area, span, ticks, clock, token, xOf, overlayColor }) {
  const panes = document.querySelector(".viewer .panes");
  const [main, ...overlays] = got.loaded.layers;
  const top = MARGIN + LINE * got.loaded.layers.length + 4;
  const [width, bottom] = [panes.clientWidth + MARGIN, top + panes.scrollHeight];
  const canvas = Object.assign(document.createElement("canvas"), {
    width: width * devicePixelRatio,
    height: (bottom + BOTTOM) * devicePixelRatio,
  });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);

  const fill = (fillStyle, ...box) => Object.assign(context, { fillStyle }).fillRect(...box);
  const write = (text, x, y, fillStyle, style = "12px", textAlign = "left", most = width) =>
    Object.assign(context, {
      fillStyle,
      textAlign,
      textBaseline: "middle",
      font: `${style} ${token("font")}`,
    }).fillText(text, x, y, most);

  function boxOf(element) {
    const [own, all] = [element.getBoundingClientRect(), panes.getBoundingClientRect()];
    return [
      Math.round(own.left - all.left),
      Math.round(own.top - all.top + panes.scrollTop + top),
      own.width,
      own.height,
    ];
  }

  fill(token("surface"), 0, 0, width, bottom + BOTTOM);
  write(main.name, area.value.left, MARGIN + LINE / 2, token("ink"), "500 14px");
  overlays.forEach(({ name, offset = 0 }, at) =>
    write(
      `${name}, later by ${secondsText(offset)} s`,
      area.value.left,
      MARGIN + LINE * (at + 1.5),
      overlayColor(at + 1),
    ),
  );
  for (const one of panes.querySelectorAll("canvas")) context.drawImage(one, ...boxOf(one));
  for (const one of panes.querySelectorAll(".legend:not(.off) .swatch")) fill(one.style.background, ...boxOf(one));
  for (const one of panes.querySelectorAll(".legend:not(.off) :is(.name, .unit), .absence")) {
    const [[x, y, room, height], { color, fontWeight, fontSize }] = [boxOf(one), getComputedStyle(one)];
    write(one.textContent, x, y + height / 2, color, `${fontWeight} ${fontSize}`, "left", room + 1);
  }
  fill(token("edge"), area.value.left, bottom, area.value.width, 1);
  for (const { time, label } of ticks.value) write(label, xOf(time), bottom + 12, token("muted"), "11px", "center");
  write(
    axisTitleOf(clock.value, span.value),
    area.value.left + area.value.width / 2,
    bottom + 32,
    token("muted"),
    "12px",
    "center",
  );
  for (const name of ["a", "b"].filter(
    (one) => view[one] !== null && view[one] >= span.value[0] && view[one] <= span.value[1],
  )) {
    fill(token("ink"), Math.round(xOf(view[name])), top, 1, bottom - top);
    write(name.toUpperCase(), xOf(view[name]) + 4, bottom - 8, token("ink"), "500 11px");
  }

  canvas.toBlob((picture) => {
    const [from, to] = span.value.map((time) => Number(time.toFixed(3)));
    const download = `${main.name.replace(/\.[^.]*$/, "")}_${from}-${to}s.png`;
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(picture), download });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}
