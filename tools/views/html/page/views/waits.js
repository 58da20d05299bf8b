// What blocked, for how long, and under whom.
/* global Grid, TIME_DIGITS, el, functionColumn, libraryColumn, longer, longest, meter, showAmount, showCount,
	showDuration, showMoment, UNKNOWN */
/* exported WaitsView, rankedWaits, showBlocked, waitChanges */

// Waits whose stacks agree up to this many callers are one row, as with --waiting.
const CALLERS_COMPARED = 3;

function nearestCallers(node) {
	const callers = [];
	for (let at = node.parent; at && callers.length < CALLERS_COMPARED; at = at.parent) {
		callers.push(at);
	}
	return callers;
}

function addWait(row, wait, thread) {
	row.count = row.count === null || wait.count === null ? null : row.count + wait.count;
	row.open += wait.open;
	row.blocked += wait.blocked;
	row.idleTime += wait.idle;
	row.estimated ||= wait.estimated;
	row.atLeast ||= wait.atLeast;
	row.threads.set(thread, Math.max(row.threads.get(thread) ?? 0, wait.threadCount));
	row.longest = longer(row.longest, wait.longest);
	if (wait.blocked > row.heaviest.blocked) {
		row.heaviest = wait;
	}
}

// The waits with a function on their stack that passes the filters. Those cut off by death come first and the idle ones
// last. Otherwise they go by the time for each thread, so that a pool of threads counts as one.
function rankedWaits(app) {
	const { contexts, waits } = app.slice;
	const shown = contexts.holding((fn) => app.admits(fn));
	const rows = new Map();
	for (const wait of waits.filter(({ context }) => shown[context])) {
		const node = contexts.nodes[wait.context].charged;
		const [{ fn }, { call }, callers] = [node, wait, nearestCallers(node)];
		const key = [wait.kind, call?.index, fn.index, ...callers.map((caller) => caller.fn.index)].join();
		if (!rows.has(key)) {
			rows.set(key, { kind: wait.kind, fn, call, callers, heaviest: wait, longest: null, count: 0, open: 0,
				blocked: 0, idleTime: 0, estimated: false, atLeast: false, threads: new Map() });
		}
		addWait(rows.get(key), wait, node.thread);
	}
	for (const row of rows.values()) {
		row.threadCount = [...row.threads.values()].reduce((sum, count) => sum + count, 0);
		row.perThread = row.blocked / Math.max(1, row.threadCount);
		row.idle = row.idleTime > row.blocked / 2;
	}
	return [...rows.values()].sort((a, b) => b.atLeast - a.atLeast || a.idle - b.idle || b.perThread - a.perThread);
}

function showBlocked({ blocked, estimated, atLeast }) {
	return `${atLeast ? "≥ " : ""}${estimated && !atLeast ? "~" : ""}${showDuration(blocked)}`;
}

// To the heaviest of ROW's whole stacks.
function waitChanges(row) {
	return { view: "flame", measure: "blocked", zoom: String(row.heaviest.context), row: "" };
}

// The frames that start a program or a thread tell nothing.
function describeCallers({ callers }) {
	return callers.filter(({ fn, parent }) => parent && !fn.library.runtime).map(({ fn }) => fn.shortName).join(" ‹ ");
}

function waitColumns(rows) {
	const most = rows.reduce((largest, row) => Math.max(largest, row.idle ? 0 : row.blocked), 0);
	const count = (title, hint, value, mark = () => "") => ({ title, hint, value,
		least: longest(rows, value, showCount),
		cell: (row) => (value(row) === null ? UNKNOWN : mark(row) + showCount(value(row))) });
	const text = (title, hint, wide, value) => ({ title, hint, text: true, wide, value,
		cell: (row) => el("span", { class: "symbol", title: value(row) }, value(row)) });
	return [
		{ title: "Blocked", hint: "Summed over threads", vital: true, least: TIME_DIGITS, value: (row) => row.blocked,
			cell: (row) => el("span", { class: "with-bar" }, meter(row.idle ? 0 : row.blocked / most, "var(--blocked)"),
				el("span", { class: row.idle && "faint" }, showBlocked(row))) },
		{ title: "Kind", hint: "Idle: waiting for work, or for another thread to end", text: true, vital: true,
			least: 8, value: (row) => row.kind,
			cell: (row) => [row.kind, row.idle && el("span", { class: "faint" }, ", idle")] },
		{ ...functionColumn("Function", (row) => row.fn), wide: 3 },
		text("In", "What it called in the C or C++ runtime", 2.5,
			({ call }) => (call && !call.nameless ? call.shortName : "")),
		text("Under", "Its callers, the nearest first", 3, describeCallers),
		count("Waits", null, (row) => row.count, (row) => (row.estimated ? "~" : "")),
		rows.some((row) => row.longest) && { title: "Longest", hint: "The longest single wait, and when it began",
			value: (row) => row.longest?.ns ?? null, cell: ({ longest: event }) => (event
				? [showDuration(event.ns), el("span", { class: "faint" }, ` at ${showMoment(event.start)}`)]
				: UNKNOWN) },
		rows.some(({ open }) => open) && count("Not ended", "Still waiting when last seen", (row) => row.open),
		rows.some(({ threadCount }) => threadCount > 1) && count("Threads", null, (row) => row.threadCount),
		libraryColumn((row) => row.fn),
	].filter(Boolean);
}

class WaitsView {
	constructor(app) {
		this.app = app;
		this.grid = new Grid(app, "waits", "Waits", (row) => app.go(waitChanges(row)));
		this.node = this.grid.node;
		this.focusTarget = this.grid.table;
	}

	render() {
		const { profile, slice } = this.app;
		const rows = rankedWaits(this.app);
		const unseen = slice.states?.unseen;
		this.grid.show(waitColumns(rows), rows, [
			!profile.hasWaits && `Waits are not known: ${profile.noWaitsReason}.`,
			profile.hasWaits && !rows.length && (this.app.blameFilters("wait") ?? "No system call blocked."),
			rows.length && `${showAmount(rows.length, "place")} blocked. Open a row for its whole stack.`,
			rows[0]?.atLeast && "≥ marks a wait in which the process died, at a moment that is not known.",
			rows.some(({ count }) => count === null) && "The number of short waits is not known for a range.",
			profile.hasWaits && unseen > slice.states?.life / 100 &&
				`Another ${showDuration(unseen)} of blocked time has no stack, as in page faults.`,
		].filter(Boolean).join(" "));
	}
}
