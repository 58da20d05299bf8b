// The longest single calls. Opening one narrows the page to its thread and its time.
/* global Grid, TIME_DIGITS, el, functionColumn, libraryColumn, rangeChanges, wholeName, showAmount, showDuration,
	showMoment, showWall, UNKNOWN */
/* exported SlowestView */

function slowCallColumns(rows, manyThreads) {
	const blocked = { title: "Blocked", hint: "The part of the call in which its thread was asleep", least: TIME_DIGITS,
		value: (row) => row.blocked, cell: (row) => showDuration(row.blocked) };
	const thread = { title: "Thread", text: true, wide: 2, value: (row) => row.tid,
		cell: (row) => `${row.thread.name || "thread"} ${row.tid}` };
	return [
		{ title: "Took", hint: "Wall time. ≥ marks a call that had not returned", vital: true, least: TIME_DIGITS,
			value: (row) => row.wall.ns,
			cell: (row) => (row.open ? `≥ ${showDuration(row.wall.ns)}` : showWall(row.wall)) },
		functionColumn("Function", (row) => row.fn),
		{ title: "Began at", hint: "Since the start of the run", least: TIME_DIGITS, value: (row) => row.start,
			cell: (row) => showMoment(row.start) },
		rows.some((row) => row.blocked !== null) && blocked,
		{ title: "Usually", hint: "How long a call of this function takes as a rule", least: TIME_DIGITS,
			value: (row) => row.usual?.ns ?? null, cell: (row) => showWall(row.usual) },
		{ title: "Called by", text: true, wide: 3, value: ({ caller }) => caller?.shortName.toLowerCase() ?? null,
			cell: ({ caller }) => (caller ? wholeName(caller) : el("span", { class: "faint" }, UNKNOWN)) },
		manyThreads && thread,
		libraryColumn((row) => row.fn),
	].filter(Boolean);
}

class SlowestView {
	constructor(app) {
		this.app = app;
		this.grid = new Grid(app, "slowest", "Slowest calls", (row) => app.go(this.changesFor(row)));
		this.node = this.grid.node;
		this.focusTarget = this.grid.table;
	}

	changesFor({ thread, range }) {
		const { profile } = this.app;
		return { view: "flame", measure: profile.hasWaits ? "wall" : "cpu", zoom: "", row: "",
			threads: profile.threads.length > 1 ? thread.key : "", ...rangeChanges(range) };
	}

	render() {
		const { profile, slice } = this.app;
		const { since, until } = slice.range ?? { since: -Infinity, until: Infinity };
		const rows = profile.slowest.filter(({ fn, thread, start, wall }) =>
			this.app.shows(fn) && slice.includes(thread) && start < until && start + wall.ns > since);
		const none = profile.history.missing ? `Single calls are not known: ${profile.history.missing}.`
			: (profile.slowest.length && this.app.blameFilters("slow call")) ||
				"No counted call was long enough to be kept.";
		const odd = profile.slowest[profile.standingOut];
		const offer = rows.includes(odd) ? this.app.link(this.changesFor(odd), { class: "plain" },
			`Start with ${odd.fn.shortName} at ${showMoment(odd.start)}`) : "";
		this.grid.show(slowCallColumns(rows, profile.threads.length > 1), rows, rows.length
			? `${showAmount(rows.length, "call")} of counted functions. Open a row for what its thread did then.`
			: none, offer);
	}
}
