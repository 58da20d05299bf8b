// Holds what the user has chosen, and shows one view of it. The address's fragment names the view, so the
// browser's Back button works.
/* global DiffView, FlameView, FunctionsView, GraphView, OverviewView, Slice, TimelineView, byId, el, fillSelect,
	onKeys, parseSearch, readProfile, threadChoices */

const VIEWS = [
	{ id: "overview", title: "Overview", View: OverviewView },
	{ id: "functions", title: "Functions", View: FunctionsView },
	{ id: "flame", title: "Flame graph", View: FlameView },
	{ id: "graph", title: "Call graph", View: GraphView },
	{ id: "timeline", title: "Timeline", View: TimelineView },
	{ id: "diff", title: "Diff", View: DiffView },
];
const THEME_KEY = "soprof-theme";

// Storage may be forbidden to a page that was opened from a file.
function withStorage(action) {
	try {
		return action(localStorage);
	} catch {
		return null;
	}
}

class App {
	constructor(profile) {
		this.profile = profile;
		this.slice = new Slice(profile, null);
		this.library = null;
		this.matches = null;
		this.centre = null;
		this.pages = VIEWS.filter(({ id }) => id !== "diff" || profile.diff).map((row) => this.addPage(row));
		document.title = `${profile.title} – soprof`;
		Object.assign(byId("title"), { textContent: profile.title, title: profile.title });
		this.setUpTheme();
		this.setUpFilters();
		this.setUpKeys();
		window.addEventListener("popstate", () => this.follow());
		this.follow();
	}

	addPage({ id, title, View }) {
		const view = new View(this);
		const tab = el("button", { type: "button", role: "tab", id: `tab-${id}`, "aria-controls": `view-${id}`,
			onclick: () => this.go(id) }, title);
		const panel = el("div", { role: "tabpanel", id: `view-${id}`, "aria-labelledby": tab.id }, view.node);
		byId("tabs").append(tab);
		byId("views").append(panel);
		return { id, view, tab, panel, stale: true };
	}

	setUpTheme() {
		const root = document.documentElement;
		const dark = matchMedia("(prefers-color-scheme: dark)");
		const apply = (theme) => {
			root.dataset.theme = theme ?? (dark.matches ? "dark" : "light");
			this.refresh();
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
		const { profile, slice } = this;
		const seen = new Set(profile.functions.map(({ library }) => library));
		const weight = (library) => slice.basis.self(slice.libraries[library.index]);
		const libraries = [...seen].sort((a, b) => weight(b) - weight(a));
		this.pickLibrary = fillSelect(byId("library"),
			[{ label: "All libraries", value: null }, ...libraries.map((value) => ({ label: value.name, value }))],
			(library) => this.change({ library }));
		this.pickThreads = fillSelect(byId("threads"), threadChoices(profile), (threads) =>
			this.change({ slice: threads ? new Slice(profile, new Set(threads.map(({ index }) => index))) : slice }));
		byId("threads").hidden = profile.threads.length < 2;
		byId("search").addEventListener("input", () => this.search(byId("search").value));
		const named = libraries.filter(({ selected }) => selected);
		this.chooseLibrary(named.length === 1 ? named[0] : null);
	}

	setUpKeys() {
		const unlessTyping = (action) => (event) => !event.target.matches("input, select, dialog *") && action();
		const stepTab = (step) => {
			this.go(this.pages[(this.pages.indexOf(this.page) + step + this.pages.length) % this.pages.length].id);
			this.page.tab.focus();
		};
		byId("show-help").addEventListener("click", () => byId("help").showModal());
		onKeys(byId("tabs"), { ArrowLeft: () => stepTab(-1), ArrowRight: () => stepTab(1) });
		onKeys(byId("search"), { Enter: () => this.focusView(), ArrowDown: () => this.focusView() });
		onKeys(document, {
			...Object.fromEntries(this.pages.map(({ id }, i) => [i + 1, unlessTyping(() => {
				this.go(id);
				this.focusView();
			})])),
			"/": unlessTyping(() => byId("search").select()),
			"?": unlessTyping(() => byId("help").showModal()),
			"t": unlessTyping(() => byId("theme").click()),
			"Escape": () => !byId("help").open && this.matches !== null && this.search(""),
		});
	}

	search(text) {
		byId("search").value = text;
		// The call graph then centres on the heaviest match.
		this.change({ matches: parseSearch(text), centre: text ? null : this.centre });
	}

	chooseLibrary(library) {
		this.pickLibrary((value) => value === library);
	}

	chooseThread(thread) {
		if (this.profile.threads.length > 1) {
			this.pickThreads((threads) => threads?.length === 1 && threads[0] === thread);
		}
	}

	openFunction(fn) {
		this.go(`graph/${fn.index}`);
		this.focusView();
	}

	focusView() {
		(this.page.view.focusTarget ?? this.page.panel.querySelector("button"))?.focus();
	}

	go(fragment) {
		if (location.hash !== `#${fragment}`) {
			history.pushState(null, "", `#${fragment}`);
		}
		this.follow();
	}

	follow() {
		const [id, index] = location.hash.slice(1).split("/");
		const find = (wanted) => this.pages.find((page) => page.id === wanted);
		this.page = find(id) ?? find("diff") ?? this.pages[0];
		if (id === "graph") {
			this.centre = this.profile.functions[Number(index)] ?? this.centre;
			this.page.stale = true;
		}
		for (const page of this.pages) {
			page.panel.hidden = page !== this.page;
			page.tab.setAttribute("aria-selected", page === this.page);
			page.tab.tabIndex = page === this.page ? 0 : -1;
		}
		// The diff compares whole runs.
		byId("threads").disabled = this.page.id === "diff";
		this.renderIfStale();
	}

	change(choices) {
		Object.assign(this, choices);
		this.refresh();
	}

	refresh() {
		for (const page of this.pages) {
			page.stale = true;
		}
		this.renderIfStale();
	}

	// A view may replace its buttons, so the focus goes to the one in the same place.
	renderIfStale() {
		if (!this.page?.stale) {
			return;
		}
		const buttons = () => [...this.page.panel.querySelectorAll("button")];
		const place = buttons().indexOf(document.activeElement);
		this.page.stale = false;
		this.page.view.render();
		buttons()[place]?.focus();
	}

	// The functions that pass all filters, the heaviest first.
	listedFunctions() {
		const { slice, library, matches } = this;
		const ran = ({ calls, cpuTotal }) => calls > 0 || cpuTotal > 0;
		return slice.ranked(this.profile.functions.filter((fn) => fn.listed && (!library || fn.library === library) &&
			(!slice.threads || ran(slice.functions[fn.index])) && (!matches || matches(fn))));
	}

	// The libraries for which WEIGH(figures) is not 0, the heaviest first.
	librariesBy(weigh) {
		const weight = (library) => weigh(this.slice.libraries[library.index]);
		return this.profile.libraries.filter(weight).sort((a, b) => weight(b) - weight(a));
	}

	whyNothingIsListed() {
		const filters = [this.matches && "the search", this.library && "the chosen library",
			this.slice.threads && "the chosen threads"].filter(Boolean);
		return filters.length ? `No function matches ${filters.join(" and ")}.`
			: this.profile.empty || "The options of soprof-report left no function.";
	}

	whyNoSamples() {
		return this.profile.sampled ? "No sample was taken: there was too little CPU time for one."
			: "The run was not sampled. Record it with SOPROF_SAMPLE unset for this picture.";
	}
}

new App(readProfile(JSON.parse(byId("data").textContent)));
