// The table of functions.
/* global Grid, el, meter, swatch, showAmount, showCalls, showDuration, showShare, showWall */
/* exported FunctionsView, functionName */

// The parameters follow faintly, to tell overloads apart. The library is shown beside the name, not in it.
function functionName({ name, shortName, nameless, library }) {
	const rest = name.startsWith(shortName) && !nameless ? name.slice(shortName.length) : "";
	return el("span", { class: "symbol", title: name, "data-rest": rest },
		nameless ? shortName.slice(library.name.length + 1) : shortName);
}

function figureColumns(slice) {
	const of = (fn) => slice.functions[fn.index];
	const duration = (title, field, hint) => ({ title, hint, width: "82px", value: (fn) => of(fn)[field],
		cell: (fn) => showDuration(of(fn)[field]) });
	const wall = (title, field, hint) => ({ title, hint, width: "86px", value: (fn) => of(fn)[field]?.ns ?? null,
		cell: (fn) => showWall(of(fn)[field]) });
	const cpu = [
		duration("CPU self", "cpuSelf", "In the function's own code, from samples"),
		duration("CPU total", "cpuTotal", "With the functions that it called"),
	];
	return [
		...(slice.profile.sampled ? cpu : []),
		{ title: "Calls", hint: "Recursive calls included", width: "108px",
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
		this.grid = new Grid("functions", "Functions", (fn) => app.openFunction(fn));
		this.status = el("p", { class: "status", role: "status" });
		this.node = el("div", { class: "card fill" }, this.grid.node, this.status);
		this.focusTarget = this.grid.node;
	}

	render() {
		const { slice } = this.app;
		const weight = (fn) => slice.basis.self(slice.functions[fn.index]);
		const whole = slice.basis.self(slice.all);
		const rows = this.app.listedFunctions();
		this.grid.show([
			{ title: "Share", hint: `Of all ${slice.basis.phrase}`, width: "112px", value: weight,
				cell: (fn) => [meter(weight(fn) / whole, fn.library.colour), showShare(weight(fn), whole)] },
			{ title: "Function", text: true, width: "minmax(240px, 1fr)", value: (fn) => fn.shortName.toLowerCase(),
				cell: functionName },
			{ title: "Library", text: true, width: "136px", value: (fn) => fn.library.name,
				cell: (fn) => [swatch(fn.library), fn.library.name] },
			...figureColumns(slice),
		], rows);
		const share = showShare(rows.reduce((sum, fn) => sum + weight(fn), 0), whole);
		this.status.textContent = rows.length
			? `${showAmount(rows.length, "function")}, ${share} of all ${slice.basis.phrase}. ` +
				"Open a row for its callers and callees."
			: this.app.whyNothingIsListed();
	}
}
