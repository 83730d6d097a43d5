// The site's search runs in a Worker, which browsers refuse to a page that is opened from a file. This runs it in a
// frame instead. Without a script of this name, Zensical would load one from the network.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(url) {
      this.frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { hidden: true }));
      const inside = this.frame.contentWindow;
      const { port1, port2 } = new MessageChannel();
      this.postMessage = (data) => port1.postMessage(data);
      inside.postMessage = (data) => port2.postMessage(data);
      port1.onmessage = (event) => this.onmessage?.(event);
      // Messages wait in the port until it has a listener.
      const onload = () => (port2.onmessage = ({ data }) => inside.dispatchEvent(new MessageEvent("message", { data })));
      inside.document.head.append(Object.assign(inside.document.createElement("script"), { src: url, onload }));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
