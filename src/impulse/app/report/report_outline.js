const ICONS = { "": "o_tune", signals: "o_functions", events: "o_flag", pages: "o_article", aggregations: "o_bar_chart", calculated_channels: "o_save_alt", where: "o_filter_alt" };

export default {
  template: `
    <div role="listbox" aria-label="Outline" tabindex="0" :aria-activedescendant="'report-row-' + ids.indexOf(current)" @keydown.self="press">
      <div v-for="section in sections" role="group" :aria-label="section.title">
        <div v-if="section.title" class="report-section">
          <span class="heading">{{ section.title }}</span>
          <button type="button" :aria-label="'Add ' + section.noun" :title="'Add ' + section.noun" @click="$emit('add', { home: [section.home] })"><q-icon name="add" /></button>
        </div>
        <div v-for="row in section.rows" :key="row.id" :id="'report-row-' + ids.indexOf(row.id)" role="option" :aria-selected="row.id === current"
            class="report-row" :class="[row.home, { over: row.id === over }]" :data-state="row.state" :title="[row.name, row.kind, row.state].filter(Boolean).join(' · ')"
            :draggable="Boolean(row.home)" @click="choose(row.id)" @dragstart="dragged = row" @dragend="dragged = over = null"
            @dragover="hover($event, row)" @dragleave="over = null" @drop="$emit('place', { id: dragged.id, onto: row.id })">
          <q-icon :name="icons[row.home]" />
          <span class="report-name ellipsis">{{ row.name || "(empty)" }}</span>
          <q-icon v-if="row.state" class="report-state" :name="row.state === 'Incomplete' ? 'o_edit' : 'error'" />
          <button v-if="row.home === 'pages'" type="button" aria-label="Add aggregation" title="Add a chart, a table or a requirement"
              @click.stop="$emit('add', { home: [...row.keys, 'aggregations'] })"><q-icon name="add" /></button>
        </div>
      </div>
    </div>`,
  props: { sections: Array, chosen: String },
  emits: ["choose", "add", "place", "step", "duplicate", "remove"],
  data() {
    return { icons: ICONS, current: this.chosen, dragged: null, over: null };
  },
  computed: {
    ids() {
      return this.sections.flatMap((section) => section.rows.map((row) => row.id));
    },
  },
  watch: {
    chosen(id) {
      this.current = id;
    },
    current() {
      this.$nextTick(() => this.$el.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" }));
    },
  },
  methods: {
    choose(id) {
      if (id) this.$emit("choose", (this.current = id));
    },
    hover(drag, row) {
      const home = this.dragged?.home;
      if (row === this.dragged || !(home === row.home || (home === "aggregations" && row.home === "pages"))) return;
      drag.preventDefault();
      this.over = row.id;
    },
    press(press) {
      const by = { ArrowUp: -1, ArrowDown: 1 }[press.key];
      if (by && press.altKey) this.$emit("step", by);
      else if (by) this.choose(this.ids[this.ids.indexOf(this.current) + by]);
      else if (press.key === "Delete") this.$emit("remove");
      else if (press.key === "d" && (press.ctrlKey || press.metaKey)) this.$emit("duplicate");
      else if (press.key === "Enter" || press.key === "F2") this.$el.closest(".screen").querySelector(".report-fields :is(input, .cm-content)")?.focus();
      else return;
      press.preventDefault();
    },
  },
};
