// The table of functions.
/* global Grid, el, longest, meter, swatch, showAmount, showCalls, showCount, showDuration, showShare, showWall */
/* exported FunctionsView, functionColumn, functionName, TIME_DIGITS */

// The room for "~12.3 ms".
const TIME_DIGITS = 8;

// The parameters follow faintly, to tell overloads apart. The library is shown beside the name, not in it.
function functionName({ name, shortName, nameless, library }) {
	const rest = name.startsWith(shortName) && !nameless ? name.slice(shortName.length) : "";
	return el("span", { class: "symbol", title: name, "data-rest": rest },
		nameless ? shortName.slice(library.name.length + 1) : shortName);
}

// FUNCTION_OF gives a row's function.
function functionColumn(title, functionOf) {
	return { title, text: true, wide: 4, vital: true, value: (row) => functionOf(row).shortName.toLowerCase(),
		cell: (row) => functionName(functionOf(row)) };
}

function libraryColumn(functionOf) {
	const cell = ({ library }) => el("span", { title: library.path }, swatch(library), library.name);
	return { title: "Library", text: true, wide: 2, value: (row) => functionOf(row).library.name,
		cell: (row) => cell(functionOf(row)) };
}

function figureColumns(slice) {
	const of = (fn) => slice.functions[fn.index];
	const duration = (title, field, hint) => ({ title, hint, least: TIME_DIGITS, value: (fn) => of(fn)[field],
		cell: (fn) => showDuration(of(fn)[field]) });
	const wall = (title, field, hint) => ({ title, hint, least: TIME_DIGITS, value: (fn) => of(fn)[field]?.ns ?? null,
		cell: (fn) => showWall(of(fn)[field]) });
	const cpu = [
		duration("CPU self", "cpuSelf", "In the function's own code, from samples"),
		duration("CPU total", "cpuTotal", "With the functions that it called"),
	];
	return [
		...(slice.profile.sampled ? cpu : []),
		{ title: "Calls", hint: "Recursive calls included",
			least: longest(slice.functions, ({ calls }) => calls, (calls) => showCalls(calls, "partial")),
			value: (fn) => (fn.counted === "none" ? null : of(fn).calls),
			cell: (fn) => el("span", { title: fn.reason || null }, showCalls(of(fn).calls, fn.counted)) },
		wall("Wall self", "wallSelf", "From timed calls, less the counted functions that it called"),
		wall("Wall total", "wallTotal", "From timed calls, waiting included"),
		duration("Median", "median", "Of single calls"),
		duration("99th pct", "p99", "The 99th percentile of single calls"),
		duration("Longest", "longest", "The longest timed call"),
	].filter((column) => slice.profile.functions.some((fn) => column.value(fn) !== null));
}

class FunctionsView {
	constructor(app) {
		this.app = app;
		this.grid = new Grid(app, "functions", "Functions", (fn) => app.openFunction(fn));
		this.node = this.grid.node;
		this.focusTarget = this.grid.table;
	}

	render() {
		const { slice, state } = this.app;
		const weight = (fn) => slice.basis.self(slice.functions[fn.index]);
		const whole = slice.basis.self(slice.all);
		const [ran, unused] = [this.app.listedFunctions(), this.app.unusedFunctions()];
		const rows = state.unused ? ran.concat(unused) : ran;
		const share = showShare(rows.reduce((sum, fn) => sum + weight(fn), 0), whole);
		const remark = rows.length ? `${showAmount(rows.length, "function")}, ${share} of all ${slice.basis.phrase}. ` +
			"Open a row for its callers and callees." : this.app.whyNothingIsListed();
		const offer = unused.length ? this.app.link({ unused: state.unused ? "" : "shown" }, { class: "plain" },
			`${state.unused ? "Hide" : "Show"} the ${showCount(unused.length)} that never ran`) : "";
		this.grid.show([
			{ title: "Share", hint: `Of all ${slice.basis.phrase}`, vital: true, value: weight,
				cell: (fn) => el("span", { class: "with-bar" }, meter(weight(fn) / whole, fn.library.colour),
					el("span", {}, showShare(weight(fn), whole))) },
			functionColumn("Function", (fn) => fn),
			libraryColumn((fn) => fn),
			...figureColumns(slice),
		], rows, remark, offer);
	}
}
