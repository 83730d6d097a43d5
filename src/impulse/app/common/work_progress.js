// It keeps its own state, since NiceGUI renders the whole page again for each change of a prop.
export default {
  template: `
    <div class="work-state">
      <div class="ellipsis">{{ label }}</div>
      <div class="work-bar" role="progressbar" :aria-label="label" :aria-valuenow="percent">
        <div :style="percent === null ? {} : { width: percent + '%' }"></div>
      </div>
      <div class="muted figures">{{ count }}</div>
    </div>`,
  data: () => ({ label: "", count: "", percent: null }),
  methods: {
    show(label, count, percent) {
      Object.assign(this, { label, count, percent });
    },
  },
};
