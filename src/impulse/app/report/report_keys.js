// Ctrl+S and Ctrl+Enter work anywhere in the part. Ctrl+Z is left to a field that has the focus.
export default {
  template: "<span hidden></span>",
  emits: ["save", "run", "undo", "redo"],
  mounted() {
    addEventListener("keydown", this.press, true);
  },
  unmounted() {
    removeEventListener("keydown", this.press, true);
  },
  methods: {
    press(press) {
      if (!(press.ctrlKey || press.metaKey) || press.altKey || this.$el.closest("[inert]")) return;
      if (document.querySelector(".q-dialog")) return;
      const inField = press.target.closest("input, textarea, [contenteditable]");
      const history = inField ? {} : { z: press.shiftKey ? "redo" : "undo", y: "redo" };
      const action = { s: "save", enter: "run", ...history }[press.key.toLowerCase()];
      if (!action) return;
      press.preventDefault();
      press.stopPropagation();
      this.$emit(action);
    },
  },
};
