// The field for a new formula, or for changing one that is shown.
import { computed, inject, onMounted, onScopeDispose, ref } from "vue";
import { createFormulaEditor } from "/assets/common/formula_editor.js";
import { Tool, draft } from "./controls.js";

export default {
  components: { Tool },
  template: `
    <div class="formula-row" @keydown.esc="$event.defaultPrevented || leave()">
      <span v-if="edited" class="chip accent">Editing<tool class="quiet" icon="close" tip="Stop editing"
        @click="leave" /></span>
      <div ref="host" class="grow"></div>
      <tool :label="edited ? 'Change' : 'Add'" :disable="!text.trim()" @click="submit" />
    </div>`,
  setup() {
    const { calls, schema, layout, describe } = inject("store");
    const [host, text, editedKey] = [ref(), draft(`formula ${schema}`), ref(null)];
    const edited = computed(() => layout.entries().find((entry) => entry.key === editedKey.value));
    let editor;

    function set(value, entry = null) {
      editor.setValue((text.value = value));
      editedKey.value = entry?.key;
    }

    function leave() {
      if (edited.value) set("");
      document.activeElement.blur();
    }

    /** A formula with a mistake stays in the field, which marks it. */
    async function submit() {
      const typed = editor.value;
      if (!typed.trim()) return;
      const { mistake } = await impulse.call(calls.formula, { text: typed, at: 0 }).catch(() => ({}));
      if (mistake || typed !== editor.value) return;
      if (edited.value) edited.value.text = typed.trim();
      else layout.place(layout.create(typed.trim()));
      set("");
      leave();
    }

    onMounted(() => {
      const placeholder = "A formula or a condition, such as speed.derivative() or speed > 50";
      const onChange = (value) => (text.value = value);
      editor = createFormulaEditor(host.value, {
        value: text.value,
        source: calls.formula,
        placeholder,
        onChange,
        onSubmit: submit,
      });
    });
    onScopeDispose(() => editor?.destroy());
    return {
      ...{ host, text, edited, leave, submit },
      focus: () => editor.focus(),
      edit: (entry) => (set(describe(entry)?.info.formula ?? entry.text, entry), editor.focus()),
    };
  },
};
