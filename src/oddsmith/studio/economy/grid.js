import { AllCommunityModule, createGrid, themeQuartz } from "nicegui-aggrid";

const theme = themeQuartz.withParams({
  accentColor: "var(--accent)",
  backgroundColor: "var(--card)",
  foregroundColor: "var(--ink)",
  borderColor: "var(--faint)",
  headerBackgroundColor: "var(--card)",
  browserColorScheme: "inherit",
  fontFamily: "inherit",
  fontSize: 13,
  headerFontSize: 12,
  headerFontWeight: 600,
  cellHorizontalPadding: 9,
  rowHeight: 27,
  headerHeight: 38,
  wrapperBorder: false,
  wrapperBorderRadius: 0,
});
const collator = new Intl.Collator(undefined, { numeric: true });
const MOST_PINNED = 3;

const indexOfRows = (rows) => new Map(rows.map((row, index) => [row, index]));
const figure = (value, decimals) =>
  value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
const brief = (value, digits) => value.toLocaleString("en", { maximumSignificantDigits: digits });
const longest = (texts) => texts.slice(0, 300).reduce((most, each) => Math.max(most, each.length), 0);
const widthFor = (title, letters) =>
  Math.min(Math.max(7.2 * letters + 24, 7 * longest(title.split(" ")) + 30, 60), 250);

function spans(...parts) {
  const holder = document.createElement("span");
  for (const [name, text] of parts) {
    holder.append(Object.assign(document.createElement("span"), { className: name, textContent: text }));
  }
  return holder;
}

export default {
  template: `
    <div>
      <div class="economy-bar">
        <input class="economy-find" type="search" placeholder="Find an item" aria-label="Find an item"
          v-model="search">
        <q-btn flat dense no-caps color="primary" icon="add" label="Add a copy"
          :disable="focused === null || !!notice" @click="$emit('copy-item', focused)" />
        <q-btn flat dense no-caps color="primary" icon="remove" label="Remove item"
          :disable="focused === null || !!notice" @click="$emit('remove-item', focused)" />
        <q-checkbox dense size="xs" v-model="showsSteps" label="Every step" />
        <q-checkbox dense size="xs" v-model="showsLeftOut" v-if="leftOut"
          :label="leftOut.toLocaleString('en') + ' left out'" />
        <span class="economy-legend">
          <i class="typed"></i>typed <i class="curve"></i>curves <i class="result"></i>results
        </span>
      </div>
      <div class="notice" v-if="notice">{{ notice }}</div>
      <div class="economy-grid" ref="grid"></div>
    </div>`,
  props: { cells: String, results: String, bad: String, notice: String },
  emits: ["typed", "copy-item", "remove-item"],
  data: () => ({ search: "", showsSteps: false, showsLeftOut: false, leftOut: 0, focused: null }),
  watch: {
    cells: "readCells",
    results: "readResults",
    bad: "readBad",
    showsSteps: "layOut",
    search: "filter",
    showsLeftOut: "filter",
  },
  mounted() {
    this.worked = { rows: null, readings: {}, columns: [] };
    this.problems = {};
    this.api = createGrid(
      this.$refs.grid,
      {
        theme,
        animateRows: false,
        readOnlyEdit: true,
        stopEditingWhenCellsLoseFocus: true,
        enterNavigatesVerticallyAfterEdit: true,
        suppressMovableColumns: true,
        enableBrowserTooltips: true,
        defaultColDef: { wrapHeaderText: true, cellDataType: false },
        getRowId: ({ data }) => String(data.row),
        isExternalFilterPresent: () => true,
        doesExternalFilterPass: ({ data }) => this.isShown(data.row),
        onCellEditRequest: (event) => this.typedOver(event),
        onCellFocused: () => this.noteFocus(),
      },
      { modules: [AllCommunityModule] },
    );
    this.readCells();
    this.readResults();
    this.readBad();
  },
  unmounted() {
    this.api.destroy();
  },
  methods: {
    readCells() {
      const rows = String(this.typed?.rows);
      this.typed = JSON.parse(this.cells);
      this.typedAt = indexOfRows(this.typed.rows);
      this.editedRows = new Set(Object.keys(this.typed.before).map((key) => parseInt(key)));
      if (rows !== String(this.typed.rows)) {
        this.api.setGridOption("rowData", this.typed.rows.map((row) => ({ row })));
        this.noteFocus();
      }
      this.layOut();
    },
    readResults() {
      const leftOut = this.leftOut;
      this.worked = JSON.parse(this.results);
      this.workedAt = indexOfRows(this.worked.rows ?? []);
      this.leftOut = this.typed.rows.filter((row) => this.isLeftOut(row)).length;
      if (leftOut || this.leftOut) this.filter();
      this.layOut();
    },
    readBad() {
      this.problems = JSON.parse(this.bad);
      const [first] = Object.keys(this.problems);
      this.filter();
      this.api.refreshCells({ force: true });
      const node = first && this.api.getRowNode(first.split(":")[0]);
      if (node) this.api.ensureNodeVisible(node);
    },
    filter() {
      this.api.onFilterChanged();
    },
    isLeftOut(row) {
      return this.worked.rows !== null && !this.workedAt.has(row);
    },
    isShown(row) {
      const wanted = this.search.trim().toLowerCase();
      const at = this.typedAt.get(row);
      const has = (column) => column.texts[at]?.toLowerCase().includes(wanted);
      if (wanted) return this.typed.columns.some(has);
      const isBad = (column) => `${row}:${column.position}` in this.problems;
      const matters = this.editedRows.has(row) || this.typed.columns.some(isBad);
      return this.showsLeftOut || matters || !this.isLeftOut(row);
    },
    noteFocus() {
      const cell = this.api.getFocusedCell();
      this.focused = (cell && this.api.getDisplayedRowAtIndex(cell.rowIndex)?.data.row) ?? null;
    },
    typedOver({ data, colDef, newValue, oldValue }) {
      const text = String(newValue ?? "");
      const { position } = colDef.context;
      if (text !== oldValue) this.$emit("typed", { table: this.typed.table, row: data.row, position, text });
    },

    // Columns are defined anew only when they differ, which keeps widths, sorting and an open editor.
    layOut() {
      const results = this.worked.columns.map((column, index) => ({ ...column, index }));
      const outputs = results.filter((column) => column.kind !== "step");
      const steps = results.filter((c) => c.kind === "step" && (this.showsSteps || c.role === "curve"));
      const definitions = [
        ...this.typed.columns.map((column, index) => this.typedColumn(column, index)),
        ...steps.map((column) => this.resultColumn(column, false)),
        ...outputs.map((column) => this.resultColumn(column, outputs.length <= MOST_PINNED)),
      ];
      const layout = JSON.stringify(definitions);
      if (layout !== this.layout) this.api.setGridOption("columnDefs", definitions);
      this.layout = layout;
      this.api.refreshCells({ force: true });
    },
    typedColumn({ title, position, isNumeric, texts }, index) {
      const key = (row) => `${row}:${position}`;
      const text = (row) => this.typed.columns[index]?.texts[this.typedAt.get(row)] ?? "";
      const reading = (row) => this.worked.readings[position]?.[this.workedAt.get(row)];
      const isPlain = (row) => !reading(row) || Number(text(row).replace(",", ".")) === reading(row);
      const aside = (row) => (isPlain(row) || text(row).endsWith("%") ? "" : brief(reading(row), 6));
      const width = widthFor(title, longest(texts) + longest(this.typed.rows.slice(0, 300).map(aside)));
      return {
        colId: `typed-${position}`,
        headerName: title,
        context: { position },
        pinned: index === 0 ? "left" : null,
        minWidth: 50,
        initialWidth: width,
        editable: !this.typed.isLocked,
        cellEditor: "agTextCellEditor",
        headerClass: ["typed", isNumeric ? "ag-right-aligned-header" : ""],
        cellClass: isNumeric ? "number" : "words",
        cellClassRules: {
          edited: ({ data }) => key(data.row) in this.typed.before,
          bad: ({ data }) => key(data.row) in this.problems,
          "left-out": ({ data }) => this.isLeftOut(data.row),
        },
        valueGetter: ({ data }) => text(data.row),
        cellRenderer: ({ data }) => spans(["reading", aside(data.row)], ["text", text(data.row)]),
        comparator: (one, other, { data: first }, { data: second }) =>
          reading(first.row) - reading(second.row) || collator.compare(one, other),
        tooltipValueGetter: ({ data: { row } }) => {
          if (key(row) in this.problems) return `This cell ${this.problems[key(row)]}.`;
          if (row >= 0 && key(row) in this.typed.before) return `Saved: ${this.typed.before[key(row)]}`;
          return aside(row) ? `Counts as ${reading(row)}` : text(row);
        },
      };
    },
    resultColumn({ title, role, kind, index, margins }, isPinned) {
      const cell = (part, row) => this.worked.columns[index]?.[part]?.[this.workedAt.get(row)];
      const shown = (value) => figure(value, this.worked.columns[index].decimals);
      const move = (row) => {
        const [now, before] = [cell("values", row), cell("before", row)];
        if (before === null) return ["move", "new"];
        if (before === undefined || before === now) return ["move", ""];
        const size = Math.abs(now - before);
        const text = Number(shown(size).replaceAll(",", "")) ? shown(size) : brief(size, 1);
        return now > before ? ["move up", `▲ ${text}`] : ["move down", `▼ ${text}`];
      };
      const parts = (row) => {
        if (cell("values", row) === undefined) return [["move", kind === "output" ? "not priced" : ""]];
        const value = ["value", cell("texts", row) ?? shown(cell("values", row))];
        const margin = margins ? [["margin", `± ${cell("margins", row)}`]] : [];
        return kind === "output" ? [move(row), value, ...margin] : [value];
      };
      const digits = this.typed.rows.slice(0, 300).map((row) => parts(row).find(([n]) => n === "value")?.[1] ?? "");
      const letters = kind === "output" ? 2 * longest(digits) + (margins ? 11 : 5) : longest(digits) + 1;
      const width = kind === "step" ? widthFor(title, title.length / 2 + 2) : widthFor(title, letters);
      return {
        colId: `${kind}-${this.worked.columns.slice(0, index).filter((c) => c.title === title).length}-${title}`,
        headerName: title,
        context: { index },
        pinned: isPinned ? "right" : null,
        initialWidth: width,
        headerClass: [role, "ag-right-aligned-header"],
        cellClass: ["number", "worked", kind],
        valueGetter: ({ data }) => cell("values", data.row),
        cellRenderer: ({ data }) => spans(...parts(data.row)),
        tooltipValueGetter: ({ data: { row } }) =>
          kind === "output" && move(row)[0] !== "move" ? `Saved: ${shown(cell("before", row))}` : "",
      };
    },
  },
};
