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
		const threads = profile.threads.filter(({ index }) => slice.includes(index));
		const processes = new Set(threads.map(({ process }) => process));
		const called = slice.functions.filter(({ calls }) => calls).length;
		const started = new Date(profile.start / 1e6).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
		return [
			profile.elapsed && ["Elapsed", showDuration(profile.elapsed), started],
			["CPU time", showDuration(profile.sampled ? slice.all.cpuSelf : null),
				profile.sampled ? `sampled every ${showDuration(profile.period)}` : "not sampled"],
			["Counted calls", showCount(slice.all.calls), `of ${showAmount(called, "function")}`],
			threads.length && ["Threads", showCount(threads.reduce((sum, { count }) => sum + count, 0)),
				`in ${showAmount(processes.size, "process", "processes")}`],
		];
	}

	// FIGURES are a library's or a function's.
	row(name, colour, figures, calls, attributes) {
		const { basis, all } = this.app.slice;
		const time = basis.name === "cpu" ? showDuration(figures.cpuSelf) : showWall(figures.wallSelf);
		return el("button", { type: "button", class: "rank", ...attributes },
			el("span", { class: "text" }, name),
			meter(basis.self(figures) / basis.self(all), colour),
			el("strong", { class: "number" }, showShare(basis.self(figures), basis.self(all))),
			el("span", { class: "number" }, time),
			el("span", { class: "number faint" },
				calls === UNKNOWN ? "not counted" : `${calls} ${calls === "1" ? "call" : "calls"}`));
	}

	libraries() {
		const { slice, library: chosen } = this.app;
		const libraries = this.app.librariesBy((figures) => slice.basis.self(figures) + figures.calls / 1e12);
		const cut = libraries.length > OVERVIEW_ROWS ? `, the top ${OVERVIEW_ROWS} of ${libraries.length}` : "";
		return card("Libraries", `by ${slice.basis.phrase}${cut}`, libraries.slice(0, OVERVIEW_ROWS).map((library) => {
			const figures = slice.libraries[library.index];
			return this.row([swatch(library), library.name], library.colour, figures,
				figures.counted ? showCount(figures.calls) : UNKNOWN,
				{ title: library.path, "aria-pressed": String(library === chosen),
					onclick: () => this.app.chooseLibrary(library === chosen ? null : library) });
		}));
	}

	functions() {
		const { slice, library } = this.app;
		const rows = this.app.listedFunctions().slice(0, OVERVIEW_ROWS).map((fn) => {
			const figures = slice.functions[fn.index];
			return this.row([swatch(fn.library), functionName(fn)], fn.library.colour, figures,
				showCalls(figures.calls, fn.counted), { onclick: () => this.app.openFunction(fn) });
		});
		return card("Functions", `${library ? `of ${library.name}, ` : ""}by ${slice.basis.phrase}`,
			rows.length ? rows : notice(this.app.whyNothingIsListed()));
	}
}
