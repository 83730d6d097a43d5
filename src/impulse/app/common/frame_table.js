import { AllCommunityModule, ModuleRegistry, createGrid } from "nicegui-aggrid";

ModuleRegistry.registerModules([AllCommunityModule]);

export default {
  template: "<div></div>",
  props: { columns: Array, source: String, sort: String, count: Number, round: Number, top: Number, follows: Boolean, marked: String },
  emits: ["sorted", "opened"],
  mounted() {
    const columnDefs = this.columns.map(([colId, headerName, width, isNumber], at) => ({
      colId,
      headerName,
      ...(width ? { width } : { flex: 1, minWidth: 160 }),
      ...(isNumber && { type: "rightAligned", sortingOrder: ["desc", "asc", null] }),
      ...(!width && { tooltipValueGetter: ({ value }) => value }),
      valueGetter: ({ data }) => data?.cells[at] ?? "",
    }));
    this.grid = createGrid(this.$el, {
      columnDefs,
      rowModelType: "infinite",
      rowHeight: parseFloat(impulse.token("control")), // A grid that starts hidden cannot measure it.
      cacheBlockSize: 200,
      maxBlocksInCache: 10,
      blockLoadDebounceMillis: 20,
      datasource: { getRows: this.load },
      rowClass: "opens",
      rowClassRules: { marked: ({ data }) => data !== undefined && data.link === (this.follows ? this.visited : this.marked) },
      animateRows: false,
      tooltipShowMode: "whenTruncated",
      tooltipShowDelay: 400,
      suppressMultiSort: true,
      defaultColDef: { resizable: false },
      suppressMovableColumns: true,
      suppressNoRowsOverlay: true,
      onSortChanged: ({ source }) => source !== "api" && this.$emit("sorted", this.order()),
      onCellClicked: this.open,
      onCellKeyDown: (key) => key.event.key === "Enter" && this.open(key),
      // Tab leaves the table, and the arrow keys move within it.
      tabToNextCell: () => false,
    });
    this.applyOrder();
  },
  unmounted() {
    this.grid.destroy();
  },
  watch: {
    sort() {
      if (this.sort !== this.order()) this.applyOrder();
    },
    round() {
      this.grid.setRowCount(this.count, true);
      this.grid.refreshInfiniteCache();
    },
    marked() {
      this.highlight();
    },
    top() {
      this.grid.setGridOption("datasource", { getRows: this.load });
      if (this.count) this.grid.ensureIndexVisible(0, "top");
    },
  },
  methods: {
    order() {
      const column = this.grid?.getColumnState().find((one) => one.sort);
      return column ? (column.sort === "desc" ? "-" : "") + column.colId : "";
    },
    applyOrder() {
      const state = [{ colId: this.sort.replace(/^-/, ""), sort: this.sort.startsWith("-") ? "desc" : "asc" }];
      this.grid.applyColumnState({ state, defaultState: { sort: null } });
    },
    load({ startRow: start, endRow: end, successCallback, failCallback }) {
      const answer = impulse.call(this.source, { start, end, sort: this.order() });
      answer.then(({ rows, count }) => successCallback(rows, count), failCallback);
    },
    highlight() {
      for (const node of this.grid.getRenderedNodes()) if (node.data) node.updateData(node.data);
    },
    open({ data, event }) {
      if (!data) return;
      if (!this.follows) return this.$emit("opened", data.link);
      this.visited = data.link;
      this.highlight();
      if (event.ctrlKey || event.metaKey) window.open(data.link, "_blank", "noopener");
      else impulse.go(data.link);
    },
  },
};
