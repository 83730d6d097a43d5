import { createFormulaEditor } from "/assets/common/formula_editor.js";

export default {
  template: "<div></div>",
  props: { text: String, revision: Number, source: String, label: String, hint: String, mistake: Object, autofocus: Boolean },
  emits: ["edited", "submitted"],
  mounted() {
    this.editor = createFormulaEditor(this.$el, {
      value: this.text,
      source: this.source,
      label: this.label,
      placeholder: this.hint,
      onChange: (text) => this.$emit("edited", text),
      onSubmit: (text) => this.$emit("submitted", text),
    });
    this.editor.showMistake(this.mistake);
    if (this.autofocus) this.focus();
  },
  unmounted() {
    this.editor.destroy();
  },
  watch: {
    // The server's text may be behind what is typed, so it is taken only when the server has set it.
    revision() {
      this.editor.setValue(this.text);
    },
    mistake(mistake) {
      this.editor.showMistake(mistake);
    },
  },
  methods: {
    focus() {
      this.editor.focus();
    },
  },
};
