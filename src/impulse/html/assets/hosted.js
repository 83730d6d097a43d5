// Only for a page inside another program, which takes the reader from a row to its signals.

linkTo = (container, [offset, length] = []) => {
  const follow = (click) => {
    click.stopPropagation();
    const { key } = click.currentTarget.closest("[data-key]").dataset;
    parent.postMessage({ link: { key, container, offset, length } }, "*");
  };
  const look = "vertical-align: -3px; margin-right: 6px; padding: 0 2px; line-height: 0; color: var(--accent)";
  const line = svg("path", { d: "M1 11l4-6 3 4 3-7 4 9", fill: "none", stroke: "currentColor", "stroke-width": 1.5, "stroke-linejoin": "round" });
  const title = "Show its signals";
  return el("button", { type: "button", title, "aria-label": title, style: look, onclick: follow }, svg("svg", { width: 16, height: 14 }, line));
};

// The program has a header of its own.
document.head.append(el("style", {}, `
  html { scrollbar-width: thin; }
  header { padding: 12px 0 4px; background: #fff; color: var(--ink); }
  header h1 { font-size: 20px; }
  header p { color: var(--muted); }
  nav a { color: var(--accent); }
  @media (max-width: 1200px) { .beside { grid-template-columns: minmax(0, 1fr); } .limit .trace { position: static; } }`));

// A jump within a frame would be a step for the browser's Back.
addEventListener("click", (click) => {
  const target = click.target.closest("a[href^='#']")?.getAttribute("href").slice(1);
  if (!target) return;
  click.preventDefault();
  byId(target).scrollIntoView();
});
