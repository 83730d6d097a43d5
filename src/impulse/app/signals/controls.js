// The app's controls, for templates.
import { ref, watch } from "vue";

export const Tool = {
  props: { icon: String, label: String, tip: String, keys: String },
  template: `
    <q-btn unelevated no-caps no-wrap :ripple="false" :icon="icon" :label="label" :aria-label="label ?? tip"
      :class="{ 'icon-only': !label }">
      <q-tooltip v-if="tip" :delay="500" :transition-duration="0" :offset="[0, 6]">{{ tip }} <kbd
        v-if="keys">{{ keys }}</kbd></q-tooltip>
      <slot />
    </q-btn>`,
};

export const Choice = {
  props: { label: String, keys: String },
  template: `
    <q-item dense clickable v-close-popup role="menuitem" class="signals-choice">
      <span class="grow">{{ label }}</span><kbd v-if="keys" aria-hidden="true">{{ keys }}</kbd>
    </q-item>`,
};

/** Names often differ only at their end, so one that is too long is cut in the middle. */
export const LongName = {
  props: { text: String },
  template: `<span class="long-name" :title="text"><span>{{ parts[0] }}</span><span>{{ parts[1] }}</span></span>`,
  computed: {
    parts() {
      const letters = [...this.text];
      return [letters.slice(0, -12).join(""), letters.slice(-12).join("")];
    },
  },
};

/** A number that is taken on Enter or on leaving. Text that `parse` refuses stays, marked. Nothing gives null. */
export const NumberField = {
  props: { value: String, parse: Function },
  emits: ["take"],
  template: `<input class="signals-input figures" v-model="text" :aria-invalid="isWrong" inputmode="decimal"
spellcheck="false"
    :title="isWrong ? 'Give a number, such as 12.5' : null" @change="take">`,
  setup(props, { emit }) {
    const [text, isWrong] = [ref(props.value), ref(false)];
    watch(
      () => props.value,
      (value) => ((text.value = value), (isWrong.value = false)),
    );
    function take() {
      const number = props.parse(text.value);
      isWrong.value = number === null && text.value.trim() !== "";
      if (!isWrong.value) emit("take", number);
    }
    return { text, isWrong, take };
  },
};

/** Text that outlasts a reload of its tab. */
export function draft(key) {
  const text = ref(sessionStorage[`signals ${key}`] ?? "");
  watch(text, (value) => (sessionStorage[`signals ${key}`] = value));
  return text;
}

/** Calls `move` with each event of a drag that this one begins, and `end` with the last. */
export function drag(down, move, end = () => {}) {
  const stop = new AbortController();
  const finish = (event) => (stop.abort(), end(event));
  down.preventDefault();
  document.activeElement?.blur(); // So that the keys work on the plot.
  addEventListener("pointermove", move, { signal: stop.signal });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, finish, { signal: stop.signal });
}

/** Loads a style sheet of a library that NiceGUI ships. */
export function useStyles(name) {
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: import.meta.resolve(name) });
  return new Promise((resolve) => document.head.prepend(Object.assign(link, { onload: resolve })));
}
