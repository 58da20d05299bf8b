// What changed between two profiles. The verdicts are soprof-report's own; this only shows them.
/* global Grid, TIME_DIGITS, el, functionColumn, longest, tiles, warningList, UNKNOWN, showAmount, showCalls, showCount,
	showDuration, showRange, showWall */
/* exported DiffView */

function readChange([newLibrary, library, shortName, name, verdict, word, fails, measure, percent, noise, ...sides]) {
	const [before, after] = sides.map(([present, ns, estimated, calls, counted]) =>
		({ present, ns, estimated, calls, counted }));
	return { newLibrary, library, shortName, name, verdict, word, fails, measure, percent, noise, before, after,
		change: after.ns - before.ns,
		fn: { name, shortName, library: { name: library }, nameless: shortName.startsWith(`${library}+0x`) } };
}

function signed(value, text) {
	return ["−", "", "+"][Math.sign(value) + 1] + text;
}

function showChange({ change }) {
	return signed(change, showDuration(Math.abs(change)));
}

function showChangePercent({ before, after, percent }) {
	if (!before.present || !after.present) {
		return before.present ? "gone" : "new";
	}
	return before.ns ? signed(percent, `${Math.abs(percent).toFixed(1)}%`) : UNKNOWN;
}

function verdictOf({ word, fails }) {
	return word + (fails ? ", fails" : "");
}

function judged(row, text) {
	return el("span", { class: row.verdict === "same" ? "faint" : row.verdict }, text);
}

// Grows to the right for slower and to the left for faster.
function changeBar(row, largest) {
	const width = 50 * Math.abs(row.change) / largest || 0;
	const left = row.change < 0 ? 50 - width : 50;
	return el("span", { class: `change ${row.verdict}` },
		el("span", { style: { left: `${left}%`, width: `${width}%` } }));
}

function changeColumns(rows) {
	const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.change)), 0);
	const time = (title, side) => ({ title, hint: "The kind of time in the column By", least: TIME_DIGITS,
		value: (row) => row[side].ns,
		cell: (row) => showWall(row[side].present ? row[side] : null) });
	const calls = (title, side) => ({ title, least: longest(rows, (row) => row[side].calls, showCount),
		value: (row) => (row[side].counted === "none" ? null : row[side].calls),
		cell: (row) => showCalls(row[side].calls, row[side].counted) });
	return [
		{ title: "Change", vital: true, value: (row) => row.change,
			cell: (row) => el("span", { class: "with-bar" }, changeBar(row, largest), judged(row, showChange(row))) },
		{ title: "%", least: TIME_DIGITS, value: (row) => row.percent,
			cell: (row) => judged(row, showChangePercent(row)) },
		functionColumn("Function", (row) => row.fn),
		{ title: "Library", text: true, wide: 2, value: (row) => row.library, cell: (row) => row.library },
		{ title: "Verdict", text: true, least: 6, value: verdictOf, cell: (row) => judged(row, verdictOf(row)) },
		time("Old", "before"),
		time("New", "after"),
		{ title: "Noise", hint: "A change up to this size means nothing", least: TIME_DIGITS + 1,
			value: (row) => row.noise, cell: (row) => `± ${showDuration(row.noise)}` },
		{ title: "By", hint: "The kind of time that was compared", text: true, value: (row) => row.measure,
			cell: (row) => row.measure },
		calls("Old calls", "before"),
		calls("New calls", "after"),
	];
}

// Accounts for the part of the runs' CPU time that no row has.
function leftOut({ before, after }) {
	if (before.cpu === null || after.cpu === null) {
		return "";
	}
	const both = (figure) => `${showDuration(figure(before))} to ${showDuration(figure(after))}`;
	const others = (run) => run.cpu - run.recorderCpu - run.comparedCpu;
	const parts = [["soprof's own cost", (run) => run.recorderCpu], ["functions that were not asked for", others]]
		.filter(([, figure]) => figure(before) || figure(after)).map(([name, figure]) => `${name} (${both(figure)})`);
	return `The runs' CPU time went from ${both((run) => run.cpu)}.` +
		(parts.length ? ` The comparison leaves out ${parts.join(" and ")}.` : "");
}

class DiffView {
	constructor(app) {
		const { diff } = app.profile;
		this.app = app;
		this.rows = diff.rows.map(readChange);
		this.grid = new Grid(app, "diff", "Changes", (row) => this.open(row));
		this.headline = el("div");
		const run = (name, { command, path, since, until }) => [
			el("dt", {}, name, until !== null && `, ${showRange({ since, until })}`),
			el("dd", { class: "text", title: `${command}\n${path}` }, el("span", { class: "symbol" }, command),
				el("span", { class: "faint" }, ` ${path}`))];
		this.node = el("div", { class: "stack" }, warningList(diff.warnings), this.headline,
			el("div", { class: "card" }, el("dl", { class: "runs" }, run("Old", diff.before), run("New", diff.after)),
				el("p", { class: "left-out" }, leftOut(diff))),
			this.grid.node);
		this.focusTarget = this.grid.table;
	}

	// ROWS are those of the chosen library.
	facts(rows) {
		const { library, profile: { diff } } = this.app;
		const total = readChange(library ? diff.libraries[library.index] : diff.total);
		const sides = `${showWall(total.before)} to ${showWall(total.after)}` +
			(total.verdict === "same" ? ", within the noise" : "");
		const count = (verdict) => showCount(rows.filter((row) => row.verdict === verdict).length);
		const measure = total.measure.replace(/^./, (first) => first.toUpperCase());
		return [
			[`${measure} time of ${library?.name ?? "the compared functions"}`,
				judged(total, rows.length ? showChangePercent(total) : UNKNOWN),
				rows.length ? sides : "not compared"],
			["Slower functions", count("slower"), "beyond the noise"],
			["Faster functions", count("faster"), "beyond the noise"],
			diff.failAbove >= 0 && ["Gate", diff.failed ? "Failed" : "Passed",
				`at ${diff.failAbove}%, over all that was compared`],
		];
	}

	// The other views show the new profile, so a function that is gone leads nowhere.
	open({ name, newLibrary }) {
		const fn = this.app.profile.functions.find((each) => each.name === name && each.library.index === newLibrary);
		if (fn) {
			this.app.openFunction(fn);
		}
	}

	render() {
		const { library, search } = this.app;
		const ofLibrary = this.rows.filter((row) => !library || row.newLibrary === library.index);
		const rows = ofLibrary.filter((row) => !search || search.matches(row));
		this.headline.replaceChildren(tiles(this.facts(ofLibrary)));
		this.grid.show(changeColumns(rows), rows, (!rows.length && this.app.blameFilters("compared function")) ||
			`${showAmount(rows.length, "function")}. The other views show the new run.`);
	}
}
