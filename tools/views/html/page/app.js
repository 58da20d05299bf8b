// Shows one view of the state, and turns what the user does into a new state.
/* global DiffView, FilesView, FlameView, FunctionsView, GraphView, OverviewView, SlowestView, TimelineView, WaitsView,
	Chooser, Slice, byId, el, onKeys, libraryChoices, parseSearch, rangeChanges, readAddress, readProfile, readRange,
	showAmount, showRange, threadChoices, writeAddress */

const VIEWS = [
	{ id: "overview", title: "Overview", View: OverviewView },
	{ id: "functions", title: "Functions", View: FunctionsView },
	{ id: "flame", title: "Flame graph", View: FlameView },
	{ id: "graph", title: "Call graph", View: GraphView },
	{ id: "timeline", title: "Timeline", View: TimelineView },
	{ id: "waits", title: "Waits", View: WaitsView },
	{ id: "files", title: "Files", View: FilesView },
	{ id: "slowest", title: "Slowest calls", View: SlowestView },
	{ id: "diff", title: "Diff", View: DiffView, needs: (profile) => profile.diff },
];
const THEME_KEY = "soprof-theme";
const FOCUSABLE = "a[href], button, input, [tabindex]";

// Storage may be forbidden to a page that was opened from a file.
function withStorage(action) {
	try {
		return action(localStorage);
	} catch {
		return null;
	}
}

function centringOn(fn) {
	return { view: "graph", function: String(fn.index), callers: "", callees: "" };
}

class App {
	constructor(profile) {
		const named = profile.libraries.filter(({ selected }) => selected);
		this.profile = profile;
		this.defaults = { view: profile.diff ? "diff" : "overview", library: named.length === 1 ? named[0].key : "",
			measure: profile.measure };
		this.whole = new Slice(profile);
		this.slice = this.whole;
		// By address: which element of the view had the focus when the user left.
		this.focusPlaces = new Map();
		this.pages = VIEWS.filter(({ needs }) => !needs || needs(profile)).map((row) => this.addPage(row));
		document.title = `${profile.title} – soprof`;
		Object.assign(byId("title"), { textContent: profile.title, title: profile.title });
		this.setUpTheme();
		this.setUpFilters();
		this.setUpKeys();
		window.addEventListener("popstate", () => this.returnTo(location.hash));
		this.show(readAddress(location.hash, this.defaults));
	}

	addPage({ id, title, View }) {
		const view = new View(this);
		const tab = el("button", { type: "button", role: "tab", id: `tab-${id}`, "aria-controls": `view-${id}`,
			onclick: () => this.change({ view: id }) }, title);
		const panel = el("div", { role: "tabpanel", id: `view-${id}`, "aria-labelledby": tab.id }, view.node);
		byId("tabs").append(tab);
		byId("views").append(panel);
		return { id, view, tab, panel };
	}

	setUpTheme() {
		const root = document.documentElement;
		const dark = matchMedia("(prefers-color-scheme: dark)");
		const apply = (theme) => {
			root.dataset.theme = theme ?? (dark.matches ? "dark" : "light");
			this.page?.view.render();
		};
		const applySaved = () => apply(withStorage((storage) => storage.getItem(THEME_KEY)));
		dark.addEventListener("change", applySaved);
		byId("theme").addEventListener("click", () => {
			apply(root.dataset.theme === "dark" ? "light" : "dark");
			withStorage((storage) => storage.setItem(THEME_KEY, root.dataset.theme));
		});
		applySaved();
	}

	setUpFilters() {
		this.libraryChooser = new Chooser(byId("library"), libraryChoices(this.whole),
			(library) => this.change({ library, function: "" }));
		this.threadChooser = new Chooser(byId("threads"), threadChoices(this.profile),
			(threads) => this.change({ threads }));
		byId("threads").hidden = this.profile.threads.length < 2;
		byId("range").addEventListener("click", () => this.go(rangeChanges(null)));
		byId("search").addEventListener("input", () => this.searchFor(byId("search").value));
	}

	setUpKeys() {
		const unlessTyping = (action) => (event) =>
			!event.target.matches("input[type=search], select, dialog *") && action();
		const stepTab = (step) => {
			this.change({ view: this.pages.at((this.pages.indexOf(this.page) + step) % this.pages.length).id });
			this.page.tab.focus();
		};
		byId("show-help").addEventListener("click", () => byId("help").showModal());
		onKeys(byId("tabs"), { ArrowLeft: () => stepTab(-1), ArrowRight: () => stepTab(1) });
		onKeys(byId("search"), { Enter: () => this.focusView(), ArrowDown: () => this.focusView() });
		onKeys(document, {
			...Object.fromEntries(this.pages.map(({ id }, i) => [i + 1, unlessTyping(() => this.go({ view: id }))])),
			"/": unlessTyping(() => byId("search").select()),
			"?": unlessTyping(() => byId("help").showModal()),
			"t": unlessTyping(() => byId("theme").click()),
			"Escape": () => !byId("help").open && Boolean(this.state.search) && this.searchFor(""),
		});
	}

	// The call graph then centres on the heaviest match. One step back undoes a whole search, not a letter.
	searchFor(search) {
		this.change({ search, function: search ? "" : this.state.function ?? "" },
			{ replace: Boolean(search && this.state.search) });
	}

	// For CHANGES after which the focus belongs in the view.
	go(changes) {
		this.change(changes);
		this.focusView();
	}

	openFunction(fn) {
		this.go(centringOn(fn));
	}

	// An element that makes CHANGES when it is clicked, and can be opened in a new tab.
	link(changes, attributes, ...children) {
		const follow = (event) => {
			if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
				event.preventDefault();
				this[changes.view ? "go" : "change"](changes);
			}
		};
		return el("a", { href: this.addressWith(changes), onclick: follow, ...attributes }, ...children);
	}

	functionLink(fn, attributes, ...children) {
		return this.link(centringOn(fn), attributes, ...children);
	}

	addressWith(changes) {
		return writeAddress({ ...this.state, ...changes }, this.defaults);
	}

	// CHANGES are members of the state; "" stands for no choice.
	change(changes, { replace = false } = {}) {
		const address = this.addressWith(changes);
		if (address !== this.addressWith({})) {
			const place = this.noteFocus();
			history[replace ? "replaceState" : "pushState"](null, "", address);
			this.show(readAddress(address, this.defaults));
			// A view may replace its elements, so the focus goes to the one in the same place.
			if (!changes.view) {
				this.elementAt(place)?.focus({ preventScroll: true });
			}
		}
	}

	returnTo(address) {
		const wasInView = this.noteFocus() !== -1;
		this.show(readAddress(address, this.defaults));
		const former = this.elementAt(this.focusPlaces.get(this.addressWith({})));
		if (former) {
			former.focus();
		} else if (wasInView) {
			this.focusView();
		}
	}

	focusables() {
		return [...this.page.panel.querySelectorAll(FOCUSABLE)];
	}

	// A place is "main" for the view's chart, table or centre, else an index into focusables().
	elementAt(place) {
		return place === "main" ? this.page.view.focusTarget : this.focusables()[place];
	}

	noteFocus() {
		const place = document.activeElement === this.page.view.focusTarget ? "main"
			: this.focusables().indexOf(document.activeElement);
		this.focusPlaces.set(this.addressWith({}), place);
		return place;
	}

	focusView() {
		(this.page.view.focusTarget ?? this.focusables()[0])?.focus();
	}

	// An address may have been edited, or be another report's: what it names and is not here counts as no choice.
	show(state) {
		const find = (wanted) => this.pages.find(({ id }) => id === wanted);
		this.state = state;
		this.page = find(state.view) ?? find(this.defaults.view);
		this.library = this.libraryChooser.show(state.library);
		this.search = parseSearch(state.search ?? "");
		if (byId("search").value !== (state.search ?? "")) {
			byId("search").value = state.search ?? "";
		}
		this.narrow(state);
		for (const page of this.pages) {
			page.panel.hidden = page !== this.page;
			page.tab.setAttribute("aria-selected", page === this.page);
			page.tab.tabIndex = page === this.page ? 0 : -1;
		}
		this.page.view.render();
	}

	narrow(state) {
		const { profile } = this;
		const threads = this.threadChooser.show(state.threads);
		const range = profile.history.events.length ? readRange(state, profile.span) : null;
		const { slice } = this;
		if (threads !== slice.threads || range?.since !== slice.range?.since || range?.until !== slice.range?.until) {
			this.slice = new Slice(profile, { threads, range });
		}
		this.basis = this.slice.basisFor(this.library);
		Object.assign(byId("range"), { hidden: !range, textContent: range ? `${showRange(range)} ✕` : "" });
		// The diff compares whole runs.
		byId("threads").disabled = byId("range").disabled = this.page.id === "diff";
	}

	// Whether FN passes the chosen library and the search.
	admits(fn) {
		return (!this.library || fn.library === this.library) && (!this.search || this.search.matches(fn));
	}

	// Whether a table may have a row for it.
	shows(fn) {
		return fn.listed && !fn.folded && this.admits(fn);
	}

	// The functions that ran and pass all filters, the heaviest first.
	listedFunctions() {
		return this.slice.ranked(this.basis).filter((fn) => this.slice.ran(fn) && this.shows(fn));
	}

	// Those of them that someone can act on, in the order of the text's first screen.
	leadingFunctions() {
		const { slice, library } = this;
		const basis = slice.leadingBasisFor(library);
		return slice.ranked(basis).filter((fn) => this.shows(fn) && (library || !fn.library.recorder) &&
			(basis.self(slice.functions[fn.index]) || slice.functions[fn.index].calls));
	}

	// Those that pass the filters, but are in the profile only to say why they are not counted.
	unusedFunctions() {
		return this.profile.functions.filter((fn) => !fn.active && this.shows(fn));
	}

	// WHAT is a noun, such as "function". Returns null if no filter is set.
	blameFilters(what) {
		const filters = [this.search && "the search", this.library && "the chosen library",
			this.slice.threads && "the chosen threads", this.slice.range && "the chosen range"].filter(Boolean);
		return filters.length ? `No ${what} matches ${filters.join(" and ")}. ${this.search?.hint ?? ""}`.trim() : null;
	}

	whyNothingIsListed() {
		const unused = this.unusedFunctions().length;
		if (unused && this.search) {
			return `The search matches only ${showAmount(unused, "function")} that never ran.`;
		}
		const why = this.blameFilters("function") ??
			(this.profile.empty || "The options of soprof-report left no function.");
		return this.profile.interpreterFolded
			? `${why} The interpreter's own are folded away: soprof-report --interpreter-frames shows them.` : why;
	}

	whyNoSamples() {
		if (!this.profile.sampled) {
			return "The run was not sampled. Record it with SOPROF_SAMPLE unset for this picture.";
		}
		const where = [this.library && "library", this.slice.threads && "threads", this.slice.range && "range"]
			.filter(Boolean).join(" and ");
		return `No sample was taken${where && ` in the chosen ${where}`}: there was too little CPU time for one.`;
	}
}

new App(readProfile(JSON.parse(byId("data").textContent)));
