// A sortable table that makes elements only for the rows in sight, so that its length does not matter.
/* global el, onKeys, showAmount */
/* exported Grid, longest */

const ROW_HEIGHT = 28;
const SPARE_ROWS = 8;
const WIDE_COLUMN_UNIT = 65;

// For a column's `least`: the length of SHOW(the largest VALUE of ROWS).
function longest(rows, value, show) {
	return show(rows.reduce((most, row) => Math.max(most, value(row)), 0)).length;
}

function sortKey({ title }) {
	return title.toLowerCase().replaceAll(" ", "-");
}

// A column is { title, hint, text, wide, least, vital, value(row), cell(row) }. `value` is null where nothing is known,
// and `text` says that it is a string. A `wide` column takes that many shares of the room and may cut its text short.
// Any other is as wide as what it shows, and at least `least` digits, so that it stays still while the rows scroll.
// Where they do not all fit, those that are not `vital` give way, from the right.
class Grid {
	constructor(app, id, label, open) {
		Object.assign(this, { app, id, open, rows: [], columns: [], current: 0, top: 0 });
		this.head = el("div", { class: "grid-row grid-head", role: "row", "aria-rowindex": 1 });
		this.body = el("div", { class: "grid-body", role: "rowgroup" });
		this.table = el("div", { class: "grid", role: "grid", tabindex: 0, "aria-label": label,
			onscroll: () => this.scrolled() }, this.head, this.body);
		this.remark = el("span", { role: "status" });
		this.offer = el("span");
		this.moreColumns = el("span", { class: "more-columns" });
		this.node = el("div", { class: "card fill" }, this.table,
			el("p", { class: "status" }, this.remark, this.offer, this.moreColumns));
		const page = () => Math.max(1, Math.floor(this.table.clientHeight / ROW_HEIGHT) - 2);
		onKeys(this.table, {
			ArrowDown: () => this.moveTo(this.current + 1),
			ArrowUp: () => this.moveTo(this.current - 1),
			PageDown: () => this.moveTo(this.current + page()),
			PageUp: () => this.moveTo(this.current - page()),
			Home: () => this.moveTo(0),
			End: () => this.moveTo(this.rows.length - 1),
			Enter: (event) => event.target === this.table && this.rows.length > 0 && open(this.rows[this.current]),
		});
		window.addEventListener("resize", () => this.table.clientWidth && this.fit());
	}

	// ROWS come in their natural order, which also breaks ties. If they are the same as before, so is the place.
	// REMARK, and the link OFFER, go below them.
	show(columns, rows, remark, offer = "") {
		const [, minus, key] = /^(-?)(.*)$/s.exec(this.app.state[`sort-${this.id}`] ?? "");
		const before = this.rows;
		this.sort = { column: columns.find((column) => sortKey(column) === key), descending: Boolean(minus) };
		this.allColumns = columns;
		this.rows = this.sort.column ? this.sorted(rows) : rows;
		if (before.length !== rows.length || before.some((row, i) => row !== this.rows[i])) {
			this.current = this.top = 0;
		}
		this.node.classList.toggle("empty", !rows.length);
		this.remark.textContent = remark;
		this.offer.replaceChildren(offer);
		this.table.setAttribute("aria-rowcount", rows.length + 1);
		this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
		this.fit();
	}

	// A column that the edge cuts in two would show wrong figures.
	fit() {
		const spare = this.allColumns.filter((column) => !column.vital && column !== this.sort.column);
		const wanted = Boolean(this.app.state.columns);
		this.moreColumns.replaceChildren();
		this.layOut(this.allColumns);
		const widths = new Map(this.columns.map((column, i) => [column, this.head.children[i].offsetWidth]));
		const dropped = [];
		for (let excess = this.table.scrollWidth - this.table.clientWidth; excess > 0 && spare.length;) {
			excess -= widths.get(spare.at(-1)) - 1;
			dropped.push(spare.pop());
		}
		if (dropped.length) {
			this.moreColumns.append(this.app.link({ columns: wanted ? "" : "all" },
				{ class: "plain", title: dropped.map(({ title }) => title).reverse().join(", ") },
				wanted ? "Only the columns that fit" : showAmount(dropped.length, "more column")));
			this.layOut(this.allColumns.filter((column) => wanted || !dropped.includes(column)));
		}
	}

	layOut(columns) {
		const focused = [...this.head.querySelectorAll("button")].indexOf(document.activeElement);
		this.columns = columns;
		this.table.style.setProperty("--columns", columns.map(({ wide }) =>
			(wide ? `minmax(min(${wide * WIDE_COLUMN_UNIT}px, 30vw), ${wide}fr)` : "max-content")).join(" "));
		this.head.replaceChildren(...columns.map((column) => this.heading(column)));
		this.head.querySelectorAll("button")[focused]?.focus();
		this.table.scrollTop = this.top;
		this.draw();
	}

	heading(column) {
		const chosen = column === this.sort.column;
		const descending = chosen ? !this.sort.descending : !column.text;
		const choose = () => this.app.change({ [`sort-${this.id}`]: (descending ? "-" : "") + sortKey(column) });
		return el("div", { role: "columnheader", class: column.text ? "text" : "number",
			"aria-sort": chosen ? ["ascending", "descending"][Number(this.sort.descending)] : "none",
			style: { minWidth: `${column.least ?? 0}ch` } },
		el("button", { type: "button", title: column.hint ?? null, onclick: choose }, column.title));
	}

	// Unknown values come last either way.
	sorted(rows) {
		const sign = this.sort.descending ? -1 : 1;
		const keyed = rows.map((row) => ({ row, key: this.sort.column.value(row) }));
		keyed.sort((a, b) => (a.key === null) - (b.key === null) || sign * ((a.key > b.key) - (a.key < b.key)));
		return keyed.map(({ row }) => row);
	}

	// A hidden element forgets how far it was scrolled.
	scrolled() {
		if (this.table.clientHeight) {
			this.top = this.table.scrollTop;
			this.draw();
		}
	}

	moveTo(index) {
		this.current = Math.max(0, Math.min(this.rows.length - 1, index));
		const top = this.current * ROW_HEIGHT;
		const room = this.table.clientHeight - this.head.offsetHeight - ROW_HEIGHT;
		this.table.scrollTop = Math.min(top, Math.max(this.table.scrollTop, top - room));
		this.scrolled();
	}

	drawRow(row, index) {
		const click = () => {
			this.current = index;
			this.open(row);
		};
		return el("div", { class: "grid-row", role: "row", id: `${this.id}-row-${index}`, "aria-rowindex": index + 2,
			"aria-selected": String(index === this.current), onclick: click },
		this.columns.map((column) =>
			el("div", { role: "gridcell", class: column.text ? "text" : "number" }, column.cell(row))));
	}

	draw() {
		const first = Math.max(0, Math.floor(this.top / ROW_HEIGHT) - SPARE_ROWS);
		const count = Math.ceil(window.innerHeight / ROW_HEIGHT) + SPARE_ROWS;
		this.table.setAttribute("aria-activedescendant", `${this.id}-row-${this.current}`);
		this.body.style.paddingTop = `${first * ROW_HEIGHT}px`;
		this.body.replaceChildren(...this.rows.slice(first, first + count).map((row, i) =>
			this.drawRow(row, first + i)));
	}
}
