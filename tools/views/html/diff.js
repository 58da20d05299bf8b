// What changed between two profiles. The verdicts are soprof-report's own; this only shows them.
/* global Grid, el, functionName, tiles, warningList, UNKNOWN, showAmount, showCalls, showCount, showDuration,
	showWall */
/* exported DiffView */

function readChange([library, shortName, name, verdict, fails, measure, percent, noise, ...sides]) {
	const [before, after] = sides.map(([present, ns, estimated, calls, counted]) =>
		({ present, ns, estimated, calls, counted }));
	return { library, shortName, name, verdict, fails, measure, percent, noise, before, after,
		change: after.ns - before.ns };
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

function verdictOf({ verdict, fails }) {
	return verdict === "same" ? "within noise" : verdict + (fails ? ", fails" : "");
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

function changeColumns(largest) {
	const time = (title, side) => ({ title, hint: "Self time", width: "84px", value: (row) => row[side].ns,
		cell: (row) => showWall(row[side].present ? row[side] : null) });
	const calls = (title, side) => ({ title, width: "104px",
		value: (row) => (row[side].counted === "none" ? null : row[side].calls),
		cell: (row) => showCalls(row[side].calls, row[side].counted) });
	return [
		{ title: "Change", width: "180px", value: (row) => row.change,
			cell: (row) => [changeBar(row, largest), judged(row, showChange(row))] },
		{ title: "%", width: "80px", value: (row) => row.percent, cell: (row) => judged(row, showChangePercent(row)) },
		{ title: "Function", text: true, width: "minmax(200px, 1fr)", value: (row) => row.shortName.toLowerCase(),
			cell: functionName },
		{ title: "Library", text: true, width: "130px", value: (row) => row.library, cell: (row) => row.library },
		{ title: "Verdict", text: true, width: "104px", value: verdictOf, cell: (row) => judged(row, verdictOf(row)) },
		time("Old", "before"),
		time("New", "after"),
		{ title: "Noise", hint: "A change up to this size means nothing", width: "84px", value: (row) => row.noise,
			cell: (row) => `± ${showDuration(row.noise)}` },
		{ title: "By", hint: "The kind of time that was compared", text: true, width: "52px",
			value: (row) => row.measure, cell: (row) => row.measure },
		calls("Old calls", "before"),
		calls("New calls", "after"),
	];
}

class DiffView {
	constructor(app) {
		this.app = app;
		this.rows = app.profile.diff.rows.map(readChange);
		this.grid = new Grid("diff", "Changes", (row) => this.open(row));
		this.status = el("p", { class: "status", role: "status" });
		this.node = el("div", { class: "stack" }, warningList(app.profile.diff.warnings), tiles(this.facts()),
			el("div", { class: "card fill" }, this.grid.node, this.status));
		this.focusTarget = this.grid.node;
	}

	facts() {
		const { diff } = this.app.profile;
		const total = readChange(diff.total);
		const count = (verdict) => showCount(this.rows.filter((row) => row.verdict === verdict).length);
		return [
			[`Total ${total.measure} time`, judged(total, showChangePercent(total)),
				`${showWall(total.before)} to ${showWall(total.after)}${total.verdict === "same" ? ", noise" : ""}`],
			["Slower functions", count("slower"), "beyond the noise"],
			["Faster functions", count("faster"), "beyond the noise"],
			diff.failAbove >= 0 && ["Gate", diff.failed ? "Failed" : "Passed", `at ${diff.failAbove}%`],
		];
	}

	// The other views show the new profile, so a function that is gone leads nowhere.
	open({ name, library }) {
		const fn = this.app.profile.functions.find((each) => each.name === name && each.library.name === library);
		if (fn) {
			this.app.openFunction(fn);
		}
	}

	render() {
		const { library, matches, profile: { diff } } = this.app;
		const rows = this.rows.filter((row) =>
			(!library || row.library === library.name) && (!matches || matches(row)));
		this.grid.show(changeColumns(rows.reduce((most, row) => Math.max(most, Math.abs(row.change)), 0)), rows);
		this.status.textContent = `${showAmount(rows.length, "function")}. Old: ${diff.before}. New: ${diff.after}, ` +
			"which the other views show.";
	}
}
