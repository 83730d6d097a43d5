// The site's search runs in a Worker, which browsers refuse to a page that is opened from a file. This runs it in a
// frame instead. Without a script of this name, Zensical would load one from the network.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(url) {
      this.frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { hidden: true }));
      const inside = this.frame.contentWindow;
      inside.postMessage = (data) => this.onmessage?.({ data });
      this.loaded = new Promise((onload) => {
        inside.document.head.append(Object.assign(inside.document.createElement("script"), { src: url, onload }));
      });
    }

    postMessage(data) {
      this.loaded.then(() => this.frame.contentWindow?.dispatchEvent(new MessageEvent("message", { data })));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
