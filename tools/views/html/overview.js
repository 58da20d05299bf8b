// The first screen: which libraries and functions take the time.
/* global FlameView, card, el, functionName, meter, notice, swatch, tiles, warningList, UNKNOWN, showAmount, showCalls,
	showCount, showDuration, showShare, showWall */
/* exported OverviewView */

const OVERVIEW_ROWS = 7;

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
			warningList(profile.warnings),
			tiles(this.facts()),
			this.libraries(),
			this.functions(),
		].filter(Boolean));
		this.flame.render();
	}

	facts() {
		const { profile, slice } = this.app;
		const threads = profile.threads.filter((thread) => slice.includes(thread));
		const processes = new Set(threads.map(({ process }) => process));
		const called = slice.functions.filter(({ calls }) => calls).length;
		const started = new Date(profile.start / 1e6).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
		return [
			profile.elapsed && ["Elapsed", showDuration(slice.elapsed),
				slice.threads ? `of the run's ${showDuration(profile.elapsed)}` : started],
			["CPU time", showDuration(profile.sampled ? slice.all.cpuSelf : null),
				profile.sampled ? `sampled every ${showDuration(profile.period)}` : "not sampled"],
			["Counted calls", showCount(slice.all.calls), `of ${showAmount(called, "function")}`],
			threads.length && ["Threads", showCount(threads.reduce((sum, { count }) => sum + count, 0)),
				`in ${showAmount(processes.size, "process", "processes")}`],
		];
	}

	// FIGURES are a library's or a function's.
	cells(name, colour, figures, calls) {
		const { basis, all } = this.app.slice;
		const time = basis.name === "cpu" ? showDuration(figures.cpuSelf) : showWall(figures.wallSelf);
		return [
			el("span", { class: "text" }, name),
			meter(basis.self(figures) / basis.self(all), colour),
			el("strong", { class: "number" }, showShare(basis.self(figures), basis.self(all))),
			el("span", { class: "number" }, time),
			el("span", { class: "number faint" },
				calls === UNKNOWN ? "not counted" : `${calls} ${calls === "1" ? "call" : "calls"}`),
		];
	}

	libraries() {
		const { profile, slice, library: chosen } = this.app;
		const weight = ({ index }) => slice.basis.self(slice.libraries[index]) + slice.libraries[index].calls / 1e12;
		const libraries = profile.libraries.filter(weight).sort((a, b) => weight(b) - weight(a));
		const cut = libraries.length > OVERVIEW_ROWS ? `, the top ${OVERVIEW_ROWS} of ${libraries.length}` : "";
		const rows = libraries.slice(0, OVERVIEW_ROWS).map((library) => {
			const figures = slice.libraries[library.index];
			return this.app.link({ library: library === chosen ? "" : library.key, function: "" },
				{ class: "rank", title: library.path, "aria-current": library === chosen && "true" },
				this.cells([swatch(library), library.name], library.colour, figures,
					figures.counted ? showCount(figures.calls) : UNKNOWN));
		});
		return card("Libraries", `by ${slice.basis.phrase}${cut}`, el("div", { class: "ranks" }, rows));
	}

	functions() {
		const { slice, library } = this.app;
		const rows = this.app.listedFunctions().slice(0, OVERVIEW_ROWS).map((fn) => {
			const figures = slice.functions[fn.index];
			return this.app.functionLink(fn, { class: "rank" }, this.cells([swatch(fn.library), functionName(fn)],
				fn.library.colour, figures, showCalls(figures.calls, fn.counted)));
		});
		return card("Functions", `${library ? `of ${library.name}, ` : ""}by ${slice.basis.phrase}`,
			rows.length ? el("div", { class: "ranks" }, rows) : notice(this.app.whyNothingIsListed()));
	}
}
