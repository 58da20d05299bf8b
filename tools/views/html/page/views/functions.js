// The table of functions.
/* global Grid, el, longest, meter, swatch, showAmount, showCalls, showCount, showDuration, showShare, showWall */
/* exported FunctionsView, functionColumn, functionName, libraryColumn, shortPlace, wholeName, TIME_DIGITS */

// The room for "~12.3 ms".
const TIME_DIGITS = 8;

function shortPlace({ file, line }) {
	return file ? ` ${file.replace(/.*\//, "")}:${line}` : "";
}

// The parameters, or a Python function's file, follow faintly to tell namesakes apart. The library is shown beside the
// name, not in it.
function functionName({ name, shortName, nameless, library, file, line }) {
	const parameters = name.startsWith(shortName) && !nameless ? name.slice(shortName.length) : "";
	const title = file ? `${name}\n${file}:${line}` : name;
	return el("span", { class: "symbol", title, "data-rest": shortPlace({ file, line }) || parameters },
		nameless ? shortName.slice(library.name.length + 1) : shortName);
}

// For where no library is shown beside it.
function wholeName(fn) {
	return fn.nameless ? el("span", { class: "symbol", title: fn.name }, fn.shortName) : functionName(fn);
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

// A column that has nothing to show is left out.
function figureColumns(slice, basis) {
	const { sampled, hasStacks, hasWaits, functions } = slice.profile;
	const of = (fn) => slice.functions[fn.index];
	const duration = (title, field, hint) => ({ title, hint, least: TIME_DIGITS, value: (fn) => of(fn)[field],
		cell: (fn) => showDuration(of(fn)[field]) });
	const wall = (title, field, hint) => ({ title, hint, least: TIME_DIGITS, value: (fn) => of(fn)[field]?.ns ?? null,
		cell: (fn) => showWall(of(fn)[field]) });
	const charged = sampled && hasStacks &&
		duration("CPU charged", "cpuCharged", "In its own code, and in the C and C++ runtime that it called");
	const blocks = hasWaits && slice.all.blockedSelf > 0;
	return [
		basis.isCharged && charged,
		sampled && duration("CPU self", "cpuSelf", "In the function's own code, from samples"),
		sampled && duration("CPU total", "cpuTotal", "With the functions that it called"),
		{ title: "Calls", hint: "Recursive calls included", value: (fn) => slice.callsOf(fn),
			least: longest(slice.functions, ({ calls }) => calls, (calls) => showCalls(calls, "partial")),
			cell: (fn) => el("span", { title: fn.reason || null }, showCalls(slice.callsOf(fn), fn.counted)) },
		wall("Wall total", "wallTotal", "From call to return, waiting included"),
		blocks && duration("Blocked total", "blockedTotal", "Asleep in the kernel with this function on the stack"),
		!basis.isCharged && charged,
		blocks && duration("Blocked self", "blockedSelf", "Asleep in what it called of the C and C++ runtime"),
		wall("Wall self", "wallSelf", "Less the counted functions that it called"),
		duration("Median", "median", "Of single calls"),
		duration("99th pct", "p99", "The 99th percentile of single calls"),
		duration("Longest", "longest", "The longest timed call"),
	].filter((column) => column && functions.some((fn) => column.value(fn) !== null));
}

class FunctionsView {
	constructor(app) {
		this.app = app;
		this.grid = new Grid(app, "functions", "Functions", (fn) => app.openFunction(fn));
		this.node = this.grid.node;
		this.focusTarget = this.grid.table;
	}

	render() {
		const { slice, state, basis } = this.app;
		const weight = (fn) => basis.self(slice.functions[fn.index]);
		const whole = basis.self(slice.all);
		const [ran, unused] = [this.app.listedFunctions(), this.app.unusedFunctions()];
		const rows = state.unused ? ran.concat(unused) : ran;
		const share = showShare(rows.reduce((sum, fn) => sum + weight(fn), 0), whole);
		const remark = rows.length ? `${showAmount(rows.length, "function")}, ${share} of all ${basis.phrase}. ` +
			(slice.hasCounts ? "Open a row for its callers and callees."
				: "Calls and wall times are not known for a range.")
			: this.app.whyNothingIsListed();
		const offer = unused.length ? this.app.link({ unused: state.unused ? "" : "shown" }, { class: "plain" },
			`${state.unused ? "Hide" : "Show"} the ${showCount(unused.length)} that never ran`) : "";
		this.grid.show([
			{ title: "Share", hint: `Of all ${basis.phrase}`, vital: true, value: weight,
				cell: (fn) => el("span", { class: "with-bar" }, meter(weight(fn) / whole, fn.library.colour),
					el("span", {}, showShare(weight(fn), whole))) },
			functionColumn("Function", (fn) => fn),
			libraryColumn((fn) => fn),
			...figureColumns(slice, basis),
		], rows, remark, offer);
	}
}
