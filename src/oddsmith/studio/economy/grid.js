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
const WIDEST = 280;
const ROWS_MEASURED = 300;
const PRINTED_COLUMNS = 7;
const SCROLL_BAR = 16;

const indexOfRows = (rows) => new Map(rows.map((row, index) => [row, index]));
const formats = {};
function figure(value, decimals) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (formats[decimals] ??= new Intl.NumberFormat("en", digits)).format(value);
}
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 9 }).format;
const ruler = document.createElement("canvas").getContext("2d");

function pixels(texts, style) {
  ruler.font = `${style} ${getComputedStyle(document.body).fontFamily}`;
  const longest = texts.reduce((most, each) => Math.max(most, each.length), 0);
  const candidates = texts.filter((each) => each.length >= longest - 2).slice(0, 30);
  return Math.max(0, ...candidates.map((each) => ruler.measureText(each).width));
}

// Wide enough for the cells, and for the title on two lines.
function widthFor(title, cells) {
  const words = title.split(" ");
  const halves = words.map((_, at) => [words.slice(0, at).join(" "), words.slice(at).join(" ")]);
  const header = Math.min(...halves.map((lines) => Math.max(...lines.map((line) => pixels([line], "600 12px")))));
  return Math.min(Math.ceil((Math.max(header + 4, cells, 30) + 22) / 8) * 8, WIDEST);
}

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
          :disable="focused === null || !!notice" @click="addCopy" />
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
      <div class="economy-printed oddsmith" ref="printed"></div>
    </div>`,
  props: { cells: String, results: String, bad: String, notice: String },
  emits: ["typed", "copy-item", "remove-item"],
  data: () => ({ search: "", showsSteps: false, showsLeftOut: false, leftOut: 0, focused: null }),
  watch: {
    cells: "readCells",
    results: "readResults",
    bad: "readBad",
    showsSteps: "layOut",
    search: "narrow",
    showsLeftOut: "narrow",
  },
  mounted() {
    this.worked = { rows: null, readings: {}, columns: [] };
    this.problems = {};
    this.editedSheet = null;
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
        onCellEditingStarted: () => (this.editedSheet = this.typed.sheet),
        onCellEditingStopped: () => (this.editedSheet = null),
        onCellFocused: () => this.noteFocus(),
        onModelUpdated: () => this.noteFocus(),
      },
      { modules: [AllCommunityModule] },
    );
    this.readCells();
    this.readResults();
    this.readBad();
    this.observer = new ResizeObserver(() => this.layOut());
    this.observer.observe(this.$refs.grid);
    addEventListener("pointerdown", this.sendOpenEdit, true);
    addEventListener("beforeprint", this.layOutForPaper);
  },
  unmounted() {
    removeEventListener("pointerdown", this.sendOpenEdit, true);
    removeEventListener("beforeprint", this.layOutForPaper);
    this.observer.disconnect();
    this.api.destroy();
  },
  methods: {
    readCells() {
      const [rows, known] = [String(this.typed?.rows), this.typedAt];
      this.typed = JSON.parse(this.cells);
      this.typedAt = indexOfRows(this.typed.rows);
      this.editedRows = new Set(Object.keys(this.typed.before).map((key) => parseInt(key)));
      if (rows !== String(this.typed.rows)) {
        this.api.setGridOption("rowData", this.typed.rows.map((row) => ({ row })));
        this.filter();
        this.noteFocus();
      }
      this.layOut();
      const added = this.awaitsCopy && this.typed.rows.find((row) => !known.has(row));
      if (added) this.editName(added);
    },
    addCopy() {
      document.activeElement.blur(); // Or a space in the new name would press the button again.
      this.awaitsCopy = true;
      this.$emit("copy-item", this.focused);
    },
    editName(row) {
      this.awaitsCopy = false;
      const { rowIndex } = this.api.getRowNode(String(row));
      const colKey = `typed-${this.typed.columns[0].position}`;
      if (rowIndex === null) return;
      this.api.ensureIndexVisible(rowIndex);
      this.api.setFocusedCell(rowIndex, colKey);
      this.api.startEditingCell({ rowIndex, colKey });
    },
    // The grid reports an edit only after the click that ends it, which is too late for Save.
    sendOpenEdit({ target }) {
      const [cell] = this.api.getEditingCells();
      const [editor] = this.api.getCellEditorInstances();
      if (!cell || !editor || this.$refs.grid.contains(target)) return;
      const node = this.api.getDisplayedRowAtIndex(cell.rowIndex);
      const column = cell.column ?? this.api.getColumn(cell.colId);
      const colDef = column.getColDef();
      this.typedOver({ data: node.data, colDef, newValue: editor.getValue(), oldValue: colDef.valueGetter(node) });
      this.api.stopEditing(true);
    },
    readResults() {
      this.worked = JSON.parse(this.results);
      this.workedAt = indexOfRows(this.worked.rows ?? []);
      this.leftOut = this.typed.rows.filter((row) => this.isLeftOut(row)).length;
      this.filter();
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
    // Only when other rows are to be shown, so that an open editor stays.
    filter() {
      const wanted = this.typed.rows.filter((row) => this.isShown(row));
      const isShown = (row) => Number.isInteger(this.api.getRowNode(String(row))?.rowIndex);
      if (wanted.length !== this.api.getDisplayedRowCount() || !wanted.every(isShown)) this.api.onFilterChanged();
    },
    // The focus stays at its place in the list, where another item may now be.
    narrow() {
      this.api.clearFocusedCell();
      this.focused = null;
      this.filter();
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
      const sheet = this.editedSheet ?? this.typed.sheet;
      if (text !== oldValue) this.$emit("typed", { sheet, row: data.row, position, text });
    },

    // Columns are defined anew only when they differ, so that an open editor stays.
    layOut() {
      const results = this.worked.columns.map((column, index) => ({ ...column, index }));
      const outputs = results.filter((column) => column.kind !== "step");
      const steps = results.filter((c) => c.kind === "step" && (this.showsSteps || c.role === "curve"));
      const definitions = [
        ...this.typed.columns.map((column, index) => this.typedColumn(column, index)),
        ...[...steps, ...outputs].map((column) => this.resultColumn(column)),
      ];
      this.fit(definitions, outputs.length);
      const layout = JSON.stringify(definitions);
      if (layout !== this.layout) this.api.setGridOption("columnDefs", definitions);
      this.layout = layout;
      this.api.refreshCells({ force: true });
    },
    // Spare room is shared out. Without any, the names and results stay in view as the rest scrolls.
    fit(definitions, outputCount) {
      const room = this.$refs.grid.clientWidth - SCROLL_BAR;
      const total = (columns) => columns.reduce((sum, column) => sum + column.width, 0);
      const last = definitions.at(-1);
      last.width += SCROLL_BAR;
      [last.headerClass, last.cellClass].forEach((classes) => classes.push("last"));
      const stretch = Math.min(room / total(definitions), 1.6);
      const outputs = definitions.slice(definitions.length - outputCount);
      for (const column of definitions) {
        column.width = Math.floor(column.width * Math.max(stretch, 1));
        column.pinned = null;
      }
      if (stretch >= 1) return;
      definitions[0].pinned = "left";
      const kept = total(outputs) < room / 2 ? outputs : outputs.slice(0, 1);
      if (total(kept) < room / 2) kept.forEach((column) => (column.pinned = "right"));
    },
    // The grid draws only the cells in view. Paper gets them all, a few columns to a table.
    layOutForPaper() {
      const [names, ...others] = this.api.getColumnDefs();
      const rows = [];
      this.api.forEachNodeAfterFilterAndSort((row) => rows.push(row));
      const textOf = (column, row) => column.cellRenderer(row).querySelector(".text, .value")?.textContent;
      const tables = [];
      for (let at = 0; at < others.length; at += PRINTED_COLUMNS) {
        const columns = [names, ...others.slice(at, at + PRINTED_COLUMNS)];
        const table = document.createElement("table");
        const line = (part, tag, text) => {
          const cell = (column) => Object.assign(document.createElement(tag), {
            textContent: text(column) ?? "",
            className: column.cellClass.includes("words") ? "text" : "",
          });
          part.appendChild(document.createElement("tr")).append(...columns.map(cell));
        };
        line(table.createTHead(), "th", (column) => column.headerName);
        const body = table.createTBody();
        rows.forEach((row) => line(body, "td", (column) => textOf(column, row)));
        tables.push(table);
      }
      this.$refs.printed.replaceChildren(...tables);
    },
    typedColumn({ title, position, isNumeric, texts }, index) {
      const key = (row) => `${row}:${position}`;
      const text = (row) => this.typed.columns[index]?.texts[this.typedAt.get(row)] ?? "";
      const reading = (row) => this.worked.readings[position]?.[this.workedAt.get(row)];
      // What a cell counts as is shown beside it, unless that is plain from its text.
      const isPlain = (row) => {
        const [, digits, unit] = text(row).match(/^(-?[\d.,]+) ?([^\d¼-¾]*)$/) ?? [];
        const number = Number(digits?.replace(",", ".")) / (unit === "%" ? 100 : 1);
        return Math.abs(number - reading(row)) < 1e-9;
      };
      const aside = (row) => (reading(row) === undefined || isPlain(row) ? "" : `(${brief(reading(row))})`);
      const asides = this.worked.readings[position] ? pixels(this.typed.rows.slice(0, ROWS_MEASURED).map(aside), "11px") : 0;
      return {
        colId: `typed-${position}`,
        headerName: title,
        context: { position },
        width: widthFor(title, pixels(texts, "13px") * 1.08 + (asides && asides + 10)),
        editable: !this.typed.isLocked,
        cellEditor: "agTextCellEditor",
        headerClass: ["typed", isNumeric ? "ag-right-aligned-header" : ""],
        cellClass: [isNumeric ? "number" : "words"],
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
    resultColumn({ title, role, kind, index, margins, values, texts }) {
      const cell = (part, row) => this.worked.columns[index]?.[part]?.[this.workedAt.get(row)];
      const shown = (value) => figure(value, this.worked.columns[index].decimals);
      const move = (row) => {
        const [now, before] = [cell("values", row), cell("before", row)];
        if (before === null) return ["move", "new"];
        if (before === undefined || before === now) return ["move", ""];
        const size = Math.abs(now - before);
        const text = Number(shown(size).replaceAll(",", "")) ? shown(size) : size.toPrecision(1);
        return now > before ? ["move up", `▲ ${text}`] : ["move down", `▼ ${text}`];
      };
      const parts = (row) => {
        if (cell("values", row) === undefined) return [["move", kind === "output" ? "not priced" : ""]];
        const value = ["value", cell("texts", row) ?? shown(cell("values", row))];
        const margin = margins ? [["margin", `± ${cell("margins", row)}`]] : [];
        return kind === "output" ? [move(row), value, ...margin] : [value];
      };
      const widest = texts ?? [shown(-values.reduce((most, each) => Math.max(most, Math.abs(each)), 0))];
      const digits = Math.ceil(pixels(widest, "600 13px") / 8) * 8;
      const beside = kind === "output" ? [`▲ ${widest[0]} ${margins ? "± 0.000000" : ""}`] : [];
      return {
        colId: `${kind}-${this.worked.columns.slice(0, index).filter((c) => c.title === title).length}-${title}`,
        headerName: title,
        context: { index },
        width: widthFor(title, digits + pixels(beside, "11px")),
        cellStyle: { "--digits": `${digits}px` },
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
