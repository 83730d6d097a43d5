// What the page does for every part: the address, light and dark, and calls to the server.
window.impulse = (() => {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const focused = new WeakMap(); // By part, the element that last had the focus.
  let schema = null;

  // Light and dark

  function applyTheme() {
    root.dataset.theme = localStorage.theme ?? (prefersDark.matches ? "dark" : "light");
    window.setDark?.(root.dataset.theme === "dark");
    dispatchEvent(new Event("impulse:theme"));
  }

  function switchTheme() {
    localStorage.theme = root.dataset.theme === "dark" ? "light" : "dark";
    applyTheme();
  }

  /** The value of a design token, for what is drawn on a canvas. Ask again on the window's "impulse:theme". */
  const token = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();
  const signalColor = (index) => token(`signal-${index % 10}`);

  // The address

  const here = () => location.pathname + location.search;
  const partLink = (path) => [...document.querySelectorAll(".frame-header nav a")].find((a) => a.pathname === path);
  const lastKey = (path) => `address ${schema} ${path}`;

  function withSchema(address) {
    const url = new URL(address, location.href);
    if (!url.searchParams.has("schema")) url.search += `${url.search ? "&" : ""}schema=${encodeURIComponent(schema)}`;
    return url;
  }

  /** A link that names only a part leads to that part as it was left. */
  function resolve(address) {
    const url = withSchema(address);
    const last = url.searchParams.size === 1 && sessionStorage[lastKey(url.pathname)];
    return last && url.searchParams.get("schema") === schema ? withSchema(last) : url;
  }

  // Only a page that was loaded with tiles=on may ask for a map's tiles: see guard.py.
  const wantsTiles = () => new URLSearchParams(location.search).get("tiles") === "on";
  const mayLoadTiles = wantsTiles();
  const reloadForTiles = () => wantsTiles() && !mayLoadTiles && location.reload();

  const isInPage = (url) => partLink(url.pathname) && url.searchParams.get("schema") === schema;

  function go(address) {
    const url = resolve(address);
    if (!isInPage(url)) return location.assign(url);
    if (url.href !== location.href) history.pushState(null, "", url);
    navigated();
  }

  function navigated() {
    reloadForTiles();
    emitEvent("navigated", here());
    dispatchEvent(new CustomEvent("impulse:address", { detail: location.pathname.slice(1) }));
  }

  /** Keeps a part's address. The browser shows it only if the user has not gone to another part meanwhile. */
  function remember(address, push = false) {
    const url = withSchema(address);
    sessionStorage[lastKey(url.pathname)] = url.pathname + url.search;
    if (url.pathname === location.pathname && url.href !== location.href) {
      history[push ? "pushState" : "replaceState"](null, "", url);
      reloadForTiles();
    }
    return url.pathname + url.search;
  }

  /** The server has shown a part. Only the first address of a tab may still lack the part or the schema. */
  function shown(address) {
    const url = new URL(address, location.href);
    sessionStorage[lastKey(url.pathname)] = address;
    if (location.pathname === "/" || !new URLSearchParams(location.search).has("schema")) history.replaceState(null, "", url);
    // Hiding a part takes the focus from it. Back gives it again, as for the next hit of a list.
    const screen = document.querySelector(".screen:not([inert])");
    if (!document.activeElement.matches(".screen:not([inert]) *, header *")) focused.get(screen)?.focus({ preventScroll: true });
  }

  /** For a script that changes its part's view: puts it into the address, and tells the server. */
  const record = (address, push = false) => emitEvent("recorded", remember(address, push));

  function followLink(click) {
    const link = click.target.closest?.("a[href]");
    const isPlain = !(click.button || click.ctrlKey || click.metaKey || click.shiftKey || click.defaultPrevented);
    if (!link || !isPlain || link.target === "_blank" || link.origin !== location.origin) return;
    if (!partLink(link.pathname)) return;
    click.preventDefault();
    go(link.href);
  }

  // The server

  /** Calls a `Screen.function`. It rejects with the library's message, and never settles once the part is gone. */
  async function call(address, keywords = {}, signal = undefined) {
    const response = await fetch(address, { method: "POST", body: JSON.stringify(keywords), signal });
    if (response.headers.has("Impulse-Gone")) return new Promise(() => {});
    if (response.headers.has("Impulse-Error")) throw new Error(await response.json());
    if (!response.ok) throw new Error(await response.text());
    return response.headers.get("Content-Type") === "application/json" ? response.json() : response.arrayBuffer();
  }

  /** The socket wants the token. It is read at each attempt, so that a tab finds a server that was restarted. */
  function beforeMount() {
    if (!localStorage.token) location.replace("/?token="); // The guard says what to do.
    const connect = window.io;
    window.io = (address, options) => {
      Object.defineProperty(options.query, "token", { enumerable: true, get: () => localStorage.token });
      return connect(address, options);
    };
    const [title, advice] = document.querySelectorAll("#popup span");
    title.textContent = "Impulse does not answer, so this view may be out of date.";
    advice.textContent = "If it has ended, run impulse app again.";
    applyTheme();
  }

  function begin(itsSchema, farewell) {
    schema = itsSchema;
    addEventListener("popstate", navigated);
    addEventListener("click", followLink);
    addEventListener("focusin", ({ target }) => focused.set(target.closest(".screen") ?? root, target));
    addEventListener("pagehide", () => navigator.sendBeacon(farewell));
    addEventListener("pageshow", (event) => event.persisted && location.reload());
  }

  applyTheme();
  prefersDark.addEventListener("change", applyTheme);
  return { beforeMount, begin, call, go, mayLoadTiles, record, remember, shown, signalColor, switchTheme, token };
})();
