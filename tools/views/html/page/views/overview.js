// The first screen: where the threads' time went, and which libraries, functions and waits take it.
/* global FlameView, answerCard, card, el, functionName, meter, notice, rankedWaits, shortPlace, swatch, tiles,
	waitChanges, warningList, UNKNOWN, showAmount, showBlocked, showCalls, showCount, showDuration,
	showRange, showShare, showWall */
/* exported OverviewView */

const OVERVIEW_ROWS = 7;
const OVERVIEW_LINES = 5;
const OVERVIEW_WAITS = 3;
const NOTABLE_WAIT_SHARE = 0.1;
const CROWDED = "the machine was crowded: wall times include the time without a core, and CPU times do not";
const NO_COUNTS = "not known for a range";

class OverviewView {
	constructor(app) {
		this.app = app;
		this.flame = new FlameView(app);
		this.top = el("div", { class: "overview-top" });
		this.node = el("div", { class: "stack overview" }, this.top, this.flame.node);
	}

	render() {
		const { profile } = this.app;
		this.top.replaceChildren(...[
			profile.empty && notice(profile.empty),
			warningList(profile.crowded ? [CROWDED, ...profile.warnings] : profile.warnings),
			answerCard(this.app),
			tiles(this.facts()),
			this.libraries(),
			this.functions(),
			this.pythonLines(),
			this.waits(),
		].filter(Boolean));
		this.flame.render();
	}

	facts() {
		const { profile, slice } = this.app;
		const threads = slice.livingThreads;
		const processes = new Set(threads.map(({ process }) => process));
		const called = slice.functions.filter(({ calls }) => calls).length;
		const started = new Date(profile.start / 1e6).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
		const whole = profile.ranged ? showRange(profile.span) : started;
		const tasks = `${showAmount(threads.reduce((sum, { count }) => sum + count, 0), "thread")} in ` +
			showAmount(processes.size, "process", "processes");
		return [
			profile.elapsed && ["Elapsed", showDuration(slice.elapsed),
				slice.threads || slice.range ? `of ${showDuration(profile.elapsed)}` : whole],
			["CPU time", showDuration(profile.sampled ? slice.all.cpuSelf : null),
				profile.sampled ? `sampled every ${showDuration(profile.period)}` : "not sampled"],
			["Counted calls", showCount(slice.hasCounts ? slice.all.calls : null),
				slice.hasCounts ? `of ${showAmount(called, "function")}` : NO_COUNTS],
			profile.threads.length && (slice.states ? [`Time of ${tasks}`, this.states(slice.states)]
				: ["Threads", "", tasks]),
		];
	}

	states({ life, running, blocked, idle, noCore }) {
		const mark = this.app.slice.range ? "~" : "";
		const parts = [
			["running", running, "--running", "On a CPU, by the kernel's count"],
			["blocked", blocked - idle, "--blocked",
				`Asleep in the kernel${noCore === null ? ", or without a core: this kernel does not say which" : ""}`],
			idle > 0 && ["idle", idle, "--idle", "Blocked while waiting for work, or for another thread to end"],
			noCore !== null && ["no core", noCore, "--no-core", "Ready to run, with no core free"],
		].filter(Boolean).map(([name, ns, colour, hint]) => ({ name, ns, hint, colour: `var(${colour})` }));
		return el("div", { class: "states" },
			el("div", { class: "states-bar" }, parts.map(({ ns, colour }) =>
				el("span", { style: { flexGrow: ns / life, background: colour } }))),
			el("div", { class: "legend" }, parts.map((part) =>
				el("span", { title: `${part.hint}: ${mark}${showDuration(part.ns)}` }, swatch(part),
					`${mark}${showShare(part.ns, life)} ${part.name}`.replace("~<", "<")))));
	}

	// FIGURES are a library's or a function's.
	cells(name, colour, basis, figures, calls) {
		const { all, hasCounts } = this.app.slice;
		const count = calls === UNKNOWN ? "not counted" : `${calls} ${calls === "1" ? "call" : "calls"}`;
		return [
			el("span", { class: "text" }, name),
			meter(basis.self(figures) / basis.self(all), colour),
			el("strong", { class: "number" }, showShare(basis.self(figures), basis.self(all))),
			el("span", { class: "number" },
				basis.timed ? showWall(figures.wallSelf) : showDuration(basis.self(figures))),
			el("span", { class: "number faint" }, hasCounts && count),
		];
	}

	libraries() {
		const { profile, slice, library: chosen } = this.app;
		const basis = slice.basisFor(null);
		const weight = ({ index }) => basis.self(slice.libraries[index]) + slice.libraries[index].calls / 1e12;
		const libraries = profile.libraries.filter(weight).sort((a, b) => weight(b) - weight(a));
		const cut = libraries.length > OVERVIEW_ROWS ? `, the top ${OVERVIEW_ROWS} of ${libraries.length}` : "";
		const rows = libraries.slice(0, OVERVIEW_ROWS).map((library) => {
			const figures = slice.libraries[library.index];
			return this.app.link({ library: library === chosen ? "" : library.key, function: "" },
				{ class: "rank", title: library.path, "aria-current": library === chosen && "true" },
				this.cells([swatch(library), library.recorder ? "soprof's own cost" : library.name], library.colour,
					basis, figures, showCount(figures.counted ? figures.calls : null)));
		});
		return card("Libraries", `by ${basis.phrase}${cut}`, el("div", { class: "ranks" }, rows));
	}

	functions() {
		const { slice, library } = this.app;
		const basis = slice.leadingBasisFor(library);
		const leading = this.app.leadingFunctions();
		const rows = (leading.length ? leading : this.app.listedFunctions()).slice(0, OVERVIEW_ROWS).map((fn) =>
			this.app.functionLink(fn, { class: "rank" }, this.cells([swatch(fn.library), functionName(fn)],
				fn.library.colour, basis, slice.functions[fn.index], showCalls(slice.callsOf(fn), fn.counted))));
		const order = basis.isCharged ? "CPU time, with their calls into the runtime" : basis.phrase;
		return card("Functions", `${library ? `of ${library.name}, ` : ""}by ${order}`,
			rows.length ? el("div", { class: "ranks" }, rows) : notice(this.app.whyNothingIsListed()));
	}

	// Lines are not kept by thread, time or library.
	pythonLines() {
		const { profile, slice, library } = this.app;
		const whole = slice.all.cpuSelf;
		const lines = slice.threads || slice.range || library ? [] : profile.functions
			.flatMap((fn) => (fn.lines.length && this.app.shows(fn) ? fn.lines : []))
			.filter(({ line, charged }) => line && charged).sort((a, b) => b.charged - a.charged);
		const rows = lines.slice(0, OVERVIEW_LINES).map(({ fn, line, charged }) =>
			this.app.functionLink(fn, { class: "rank", title: `${fn.file}:${line}` },
				el("span", { class: "text symbol" }, shortPlace({ file: fn.file, line }).trim(),
					el("span", { class: "faint" }, ` in ${fn.shortName}`)),
				meter(charged / whole, fn.library.colour),
				el("strong", { class: "number" }, showShare(charged, whole)),
				el("span", { class: "number" }, showDuration(charged))));
		return rows.length > 0 && card("Python lines", "by CPU time, with the libraries that they called",
			el("div", { class: "ranks python-lines" }, rows));
	}

	// Only those that took a good part of the time, or in which a process died.
	waits() {
		const { slice } = this.app;
		const notable = rankedWaits(this.app).filter((row) =>
			!row.idle && (row.atLeast || row.perThread >= slice.elapsed * NOTABLE_WAIT_SHARE));
		const rows = notable.slice(0, OVERVIEW_WAITS).map((row) => this.app.link(waitChanges(row), { class: "rank" },
			el("span", { class: "text" }, swatch(row.fn.library), functionName(row.fn),
				row.call && !row.call.nameless && el("span", { class: "faint symbol" }, ` in ${row.call.shortName}`)),
			meter(row.perThread / slice.elapsed, "var(--blocked)"),
			el("strong", { class: "number" }, showBlocked(row)),
			el("span", {}, row.kind),
			el("span", { class: "number faint" }, [
				row.count !== null && `${row.estimated ? "~" : ""}${showAmount(row.count, "wait")}`,
				row.open && `${showCount(row.open)} not ended`].filter(Boolean).join(", "))));
		return rows.length > 0 &&
			card("Waits", "where threads were blocked for long", el("div", { class: "ranks" }, rows));
	}
}
