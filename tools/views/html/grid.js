// A sortable table that makes elements only for the rows in sight, so that its length does not matter.
/* global el, onKeys */
/* exported Grid */

const ROW_HEIGHT = 28;
const SPARE_ROWS = 8;

// A column is { title, hint, width, text, value(row), cell(row) }. `value` is null where nothing is known, and
// `text` says that it is a string.
class Grid {
	constructor(id, label, open) {
		this.id = id;
		this.open = open;
		this.rows = [];
		this.current = 0;
		this.sort = null;
		this.head = el("div", { class: "grid-row grid-head", role: "row", "aria-rowindex": 1 });
		this.body = el("div", { class: "grid-body", role: "rowgroup" });
		this.node = el("div", { class: "grid", role: "grid", tabindex: 0, "aria-label": label,
			onscroll: () => this.draw() }, this.head, this.body);
		const page = () => Math.max(1, Math.floor(this.node.clientHeight / ROW_HEIGHT) - 2);
		onKeys(this.node, {
			ArrowDown: () => this.moveTo(this.current + 1),
			ArrowUp: () => this.moveTo(this.current - 1),
			PageDown: () => this.moveTo(this.current + page()),
			PageUp: () => this.moveTo(this.current - page()),
			Home: () => this.moveTo(0),
			End: () => this.moveTo(this.rows.length - 1),
			Enter: (event) => event.target === this.node && this.rows.length > 0 && open(this.rows[this.current]),
		});
		new ResizeObserver(() => this.draw()).observe(this.node);
	}

	// ROWS come in their natural order, which also breaks ties.
	show(columns, rows) {
		this.columns = columns;
		this.natural = rows;
		this.node.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
		this.node.setAttribute("aria-rowcount", rows.length + 1);
		this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
		this.head.replaceChildren(...columns.map((column) =>
			el("div", { role: "columnheader", class: column.text ? "text" : "number" },
				el("button", { type: "button", title: column.hint ?? null, onclick: () => this.sortBy(column) },
					column.title))));
		this.arrange();
	}

	sortBy(column) {
		const again = this.sort?.title === column.title;
		this.sort = { title: column.title, descending: again ? !this.sort.descending : !column.text };
		this.arrange();
	}

	// Unknown values come last either way.
	sorted(column) {
		const sign = this.sort.descending ? -1 : 1;
		const keyed = this.natural.map((row) => ({ row, key: column.value(row) }));
		keyed.sort((a, b) => (a.key === null) - (b.key === null) || sign * ((a.key > b.key) - (a.key < b.key)));
		return keyed.map(({ row }) => row);
	}

	arrange() {
		const column = this.columns.find(({ title }) => title === this.sort?.title);
		const direction = this.sort?.descending ? "descending" : "ascending";
		this.rows = column ? this.sorted(column) : this.natural;
		this.columns.forEach((each, i) =>
			this.head.children[i].setAttribute("aria-sort", each === column ? direction : "none"));
		this.moveTo(0);
	}

	moveTo(index) {
		this.current = Math.max(0, Math.min(this.rows.length - 1, index));
		const top = this.current * ROW_HEIGHT;
		const room = this.node.clientHeight - this.head.offsetHeight - ROW_HEIGHT;
		this.node.scrollTop = Math.min(top, Math.max(this.node.scrollTop, top - room));
		this.node.setAttribute("aria-activedescendant", `${this.id}-row-${this.current}`);
		this.draw();
	}

	drawRow(row, index) {
		const click = () => {
			this.current = index;
			this.open(row);
		};
		return el("div", { class: "grid-row", role: "row", id: `${this.id}-row-${index}`, "aria-rowindex": index + 2,
			"aria-selected": String(index === this.current), style: { top: `${index * ROW_HEIGHT}px` },
			onclick: click },
		this.columns.map((column) =>
			el("div", { role: "gridcell", class: column.text ? "text" : "number" }, column.cell(row))));
	}

	draw() {
		const first = Math.max(0, Math.floor(this.node.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
		const count = Math.ceil(this.node.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
		this.body.replaceChildren(...this.rows.slice(first, first + count).map((row, i) =>
			this.drawRow(row, first + i)));
	}
}
