export default {
  // A new frame for each page, since a new address for an old one would be a step for Back.
  template: `<div><iframe v-if="source" ref="frame" :key="round" :src="source" :title="label" sandbox="allow-scripts allow-downloads"></iframe></div>`,
  props: { label: String, source: String, cards: String, round: Number },
  emits: ["link"],
  mounted() {
    addEventListener("message", this.receive);
  },
  unmounted() {
    removeEventListener("message", this.receive);
  },
  watch: {
    cards() {
      this.post();
    },
  },
  methods: {
    post() {
      if (this.cards) this.$refs.frame?.contentWindow.postMessage(JSON.parse(this.cards), "*");
    },
    receive({ source, data }) {
      if (source !== this.$refs.frame?.contentWindow) return;
      if (data.ready) this.post();
      if (data.link) this.$emit("link", data.link);
    },
  },
};
