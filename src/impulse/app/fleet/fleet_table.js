import table from "/assets/common/frame_table.js";

function box(label, onClick) {
  const input = Object.assign(document.createElement("input"), { type: "checkbox", tabIndex: -1, ariaLabel: label });
  if (onClick) input.addEventListener("click", onClick);
  return input;
}

export default {
  extends: table,
  template: table.template,
  // `tones` has a class for some texts of the last column. `wide` is the least width of the columns that stretch.
  props: { ticked: Array, tones: Object, wide: Number },
  emits: ["tick", "tick_all", "entered"],
  computed: {
    ticks() {
      return new Set(this.ticked);
    },
  },
  mounted() {
    const columns = this.grid.getGridOption("columnDefs").map((one) => ({
      ...one,
      resizable: true,
      tooltipValueGetter: ({ value }) => value,
      ...(one.flex && this.wide && { minWidth: this.wide }),
    }));
    if (this.tones) columns.at(-1).cellClassRules = this.toneRules();
    this.grid.updateGridOptions({
      columnDefs: this.ticked ? [this.tickColumn(), ...columns] : columns,
      onCellKeyDown: this.press,
      onCellDoubleClicked: ({ data, column }) => data && column.getColId() !== "tick" && this.$emit("entered", data.link),
    });
  },
  watch: {
    ticked() {
      this.showTicks();
    },
    count() {
      this.showTicks();
    },
  },
  methods: {
    toneRules() {
      const rule = (tone) => [`tone-${tone}`, ({ value }) => this.tones[value] === tone];
      return Object.fromEntries(Object.values(this.tones).map(rule));
    },
    tickColumn() {
      const all = (this.all = box("Select all", () => this.$emit("tick_all")));
      this.showTicks();
      return {
        colId: "tick",
        width: 34,
        pinned: "left",
        sortable: false,
        headerComponent: class {
          getGui = () => all;
        },
        suppressHeaderKeyboardEvent: ({ event }) => event.type === "keydown" && event.key === " " && (all.click(), true),
        valueGetter: ({ data }) => data?.link,
        cellRenderer: ({ value }) => value && Object.assign(box("Select"), { value, checked: this.ticks.has(value) }),
      };
    },
    showTicks() {
      if (!this.all) return;
      for (const one of this.$el.querySelectorAll(".ag-cell input")) one.checked = this.ticks.has(one.value);
      this.all.checked = this.ticks.size > 0 && this.ticks.size === this.count;
      this.all.indeterminate = this.ticks.size > 0 && !this.all.checked;
    },
    open({ data, column, event }) {
      if (!data) return;
      const ticks = event.key === " " || (event.type === "click" && column.getColId() === "tick");
      if (this.ticked && (ticks || event.shiftKey || event.ctrlKey || event.metaKey)) {
        this.$emit("tick", { key: data.link, is_range: event.shiftKey });
      } else this.$emit("opened", data.link);
    },
    press(cell) {
      if (cell.event.key === "Enter" || cell.event.key === " ") this.open(cell);
    },
  },
};
