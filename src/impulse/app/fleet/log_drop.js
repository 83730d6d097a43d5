// Sends dropped or chosen files to the server one by one, each as the plain body of a request.

const ask = (method) => new Promise((resolve, reject) => method(resolve, reject));

async function* filesIn(entry) {
  if (entry.isFile) return yield { name: entry.fullPath, file: await ask(entry.file.bind(entry)) };
  const reader = entry.createReader();
  const entries = [];
  for (let some; (some = await ask(reader.readEntries.bind(reader))).length; ) entries.push(...some);
  for (const one of entries.sort((a, b) => a.name.localeCompare(b.name))) yield* filesIn(one);
}

export default {
  template: `
    <div class="fleet-drop">
      <input ref="input" type="file" multiple hidden @change="chosen">
      <div v-if="isOver" class="fleet-drop-over">Drop to see how they will be read</div>
      <div v-if="queue.length" class="work-progress" role="status">
        <div class="ellipsis">Copying {{ queue[0].name }}</div>
        <q-linear-progress :value="(sent + partly) / (total || 1)" size="4px" instant-feedback rounded />
        <div class="muted figures">{{ queue.length.toLocaleString("en") }} left</div>
        <q-btn label="Stop" icon="stop" unelevated no-caps :ripple="false" @click="stop" />
      </div>
      <div v-if="failures.length" class="note frame-note" data-level="error" role="alert">
        <q-icon name="error_outline" />
        <div class="note-text">{{ failures.join("\\n") }}</div>
        <q-btn class="quiet icon-only" icon="close" aria-label="Close" unelevated :ripple="false" @click="failures = []" />
      </div>
    </div>`,
  props: { address: String, most: Number, limit: String },
  emits: ["began", "arrived", "ended"],
  data: () => ({ isOver: false, queue: [], failures: [], total: 0, sent: 0, partly: 0 }),
  mounted() {
    const screen = this.$el.closest(".screen");
    const hasFiles = (event) => event.dataTransfer.types.includes("Files") && (event.preventDefault(), true);
    screen.addEventListener("dragover", (event) => (this.isOver = hasFiles(event)));
    screen.addEventListener("dragleave", (event) => (this.isOver &&= screen.contains(event.relatedTarget)));
    screen.addEventListener("drop", (event) => hasFiles(event) && this.dropped(event.dataTransfer));
  },
  unmounted() {
    this.stop();
  },
  methods: {
    choose(isFolder) {
      this.$refs.input.webkitdirectory = isFolder;
      this.$refs.input.click();
    },
    chosen({ target }) {
      this.take([...target.files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));
      target.value = "";
    },
    async dropped({ items }) {
      this.isOver = false;
      // The items are gone after the first wait.
      const dropped = [...items].filter((one) => one.kind === "file").map((one) => [one.webkitGetAsEntry(), one.getAsFile()]);
      const [found, failures] = [[], []];
      for (const [entry, file] of dropped) {
        try {
          if (entry?.isDirectory) for await (const one of filesIn(entry)) found.push(one);
          else found.push({ name: file.name, file });
        } catch (error) {
          failures.push(`${entry.name}: ${error.message}`);
        }
      }
      this.take(found, failures);
    },
    async take(files, failures = []) {
      const isSending = this.queue.length > 0;
      if (!isSending) Object.assign(this, { failures: [], total: 0, sent: 0 });
      this.failures.push(...failures);
      for (const one of files) {
        if (one.file.size > this.most) {
          this.failures.push(`${one.name}: An upload can have ${this.limit}. Add a larger file with impulse ingest.`);
        } else {
          this.queue.push(one);
          this.total += one.file.size;
        }
      }
      if (isSending) return;
      this.$emit("began");
      let taken = 0;
      for (let one; (one = this.queue[0]); this.queue.shift()) {
        taken += await this.send(one).catch((error) => (this.failures.push(`${one.name}: ${error.message}`), 0));
        Object.assign(this, { sent: this.sent + one.file.size, partly: 0 });
        this.$emit("arrived");
      }
      if (!taken && !this.failures.length) this.failures.push("No log has arrived. Hidden files, .toml and .tdms_index files are passed over.");
      this.$emit("ended");
    },
    send({ name, file }) {
      // Unlike fetch, it tells how much has been sent.
      const request = (this.request = new XMLHttpRequest());
      return new Promise((resolve, reject) => {
        request.upload.onprogress = ({ loaded }) => (this.partly = loaded);
        request.onabort = () => resolve(1);
        request.onerror = () => reject(new Error("It could not be copied. If it is still being written, copy it first."));
        request.onload = () => {
          if (request.status !== 200) reject(new Error(request.responseText || "The page is out of date. Reload it."));
          else if (request.getResponseHeader("Impulse-Error")) reject(new Error(JSON.parse(request.responseText)));
          else resolve(JSON.parse(request.responseText));
        };
        request.open("POST", `${this.address}?${new URLSearchParams({ name })}`);
        request.send(file);
      });
    },
    stop() {
      this.queue.splice(1);
      this.request?.abort();
    },
  },
};
