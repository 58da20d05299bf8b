// The call graph around one function: callers to its left, callees to its right. A click recentres it.
/* global el, svg, functionName, meter, notice, onKeys, swatch, wholeName, showAmount, showCalls, showCount,
	showDuration, showShare, showWall, showWallWithError */
/* exported GraphView */

const NEIGHBOURS_AT_FIRST = 8;
const MORE_NEIGHBOURS = 100;
const WIDEST_EDGE = 14;
const PATH_STEPS = 8;
const LINES_SHOWN = 8;

function whereIs({ language, file, line, library, address }) {
	if (file) {
		return `${file}:${line}`;
	}
	return language === "native" && address ? `${library.name} at ${address}` : library.name;
}

function isRecursive({ caller, callee }) {
	return caller === callee;
}

class GraphView {
	constructor(app) {
		this.app = app;
		this.node = el("section", { class: "card fill graph" });
		this.edges = [];
		onKeys(this.node, {
			ArrowLeft: () => this.moveFocus(-1, 0),
			ArrowRight: () => this.moveFocus(1, 0),
			ArrowUp: () => this.moveFocus(0, -1),
			ArrowDown: () => this.moveFocus(0, 1),
		});
		new ResizeObserver(() => this.drawEdges()).observe(this.node);
	}

	// With no choice, the heaviest function of the program's own.
	chooseCentre() {
		const chosen = this.app.profile.functions[Number.parseInt(this.app.state.function, 10)];
		const listed = chosen ? [chosen] : [...this.app.leadingFunctions(), ...this.app.listedFunctions()];
		return listed.find(({ library }) => !library.runtime) ?? listed[0];
	}

	render() {
		const centre = this.chooseCentre();
		this.centre = centre;
		this.focusTarget = null;
		this.edges = [];
		this.columns = [];
		if (!centre) {
			this.node.replaceChildren(notice(this.app.whyNothingIsListed()));
			return;
		}
		this.focusTarget = this.centreCard(centre);
		this.columns = [this.side("caller"), el("div", { class: "graph-centre" }, this.focusTarget),
			this.side("callee")];
		this.drawing = svg("svg", { "aria-hidden": "true" });
		this.node.replaceChildren(this.path(centre),
			el("div", { class: "graph-scroller" }, el("div", { class: "graph-columns" }, this.drawing, this.columns)));
		this.drawEdges();
	}

	// The centre's arcs whose other END is "caller" or "callee": its calls of itself, then the heaviest.
	arcsOf(fn, end) {
		const { slice: { arcs }, basis } = this.app;
		const of = (arc) => arcs[arc.index];
		return fn[`${end}s`].filter((arc) => of(arc).seen && !arc[end].folded)
			.sort((a, b) => isRecursive(b) - isRecursive(a) || basis.arc(of(b)) - basis.arc(of(a)) ||
				of(b).blocked - of(a).blocked || of(b).calls - of(a).calls);
	}

	// The chain of heaviest callers.
	path(centre) {
		const chain = [centre];
		let arc;
		while ((arc = this.arcsOf(chain[0], "caller").find(({ caller }) => !chain.includes(caller))) &&
			chain.length < PATH_STEPS) {
			chain.unshift(arc.caller);
		}
		return el("nav", { class: "graph-path", "aria-label": "Heaviest callers" },
			el("span", { class: "faint" }, arc ? "Heaviest callers: …" : "Heaviest callers:"),
			chain.map((fn) => this.app.functionLink(fn, { "aria-current": fn === centre && "true" },
				swatch(fn.library), functionName(fn))));
	}

	centreCard(fn) {
		const { slice, profile } = this.app;
		const f = slice.functions[fn.index];
		const cpu = (ns) => profile.sampled && `${showDuration(ns)} (${showShare(ns, slice.all.cpuSelf)})`;
		const ownCalls = fn.callers.filter(({ caller }) => caller === fn)
			.reduce((sum, { index }) => sum + slice.arcs[index].calls, 0);
		const facts = [
			["CPU self", cpu(f.cpuSelf)],
			["CPU charged", f.cpuCharged > f.cpuSelf && cpu(f.cpuCharged)],
			["CPU total", cpu(f.cpuTotal)],
			["Blocked self", f.blockedTotal > 0 && showDuration(f.blockedSelf)],
			["Blocked total", f.blockedTotal > 0 && showDuration(f.blockedTotal)],
			["Calls", slice.hasCounts ? showCalls(f.calls, fn.counted) : "not known for a range"],
			["Calls of itself", ownCalls > 0 && showCalls(ownCalls, fn.counted)],
			["Wall self", f.wallSelf && showWallWithError(f.wallSelf)],
			["Wall total", f.wallTotal && showWallWithError(f.wallTotal)],
			["Median call", f.median !== null && showDuration(f.median)],
			["99th percentile", f.p99 !== null && showDuration(f.p99)],
			["Longest call", f.longest !== null && showDuration(f.longest)],
		].filter(([, value]) => value);
		return el("article", { class: "graph-node", tabindex: 0, style: { borderTopColor: fn.library.colour } },
			el("h2", { class: "symbol" }, fn.shortName),
			el("p", { class: "faint", title: fn.library.path }, whereIs(fn)),
			fn.name !== fn.shortName && el("p", { class: "symbol signature" }, fn.name),
			el("dl", {}, facts.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)])),
			this.pythonLines(fn),
			fn.nameless && el("p", { class: "faint" }, "It has no symbol. To name it, install the library's debug " +
				"symbols or give soprof-report --debug-dir."),
			slice.hasCounts && Boolean(fn.reason) &&
				el("p", { class: "faint" },
					`Calls are not ${fn.counted === "none" ? "" : "all "}counted: ${fn.reason}.`),
			!profile.hasStacks && el("p", { class: "faint" }, "Totals and arc times are shared out by call count."));
	}

	// With all that each called. They are not kept by thread or time.
	pythonLines({ lines }) {
		const { threads, range } = this.app.slice;
		const heaviest = lines.filter(({ line }) => line).sort((a, b) => b.cpu + b.blocked - a.cpu - a.blocked)
			.slice(0, LINES_SHOWN);
		return heaviest.length > 0 && [
			el("h3", { class: "faint" }, threads || range ? "Lines, over the whole run and all threads" : "Lines"),
			el("dl", { class: "lines" }, heaviest.map(({ line, cpu, blocked }) => [el("dt", {}, `line ${line}`),
				el("dd", {}, [cpu && `CPU ${showDuration(cpu)}`, blocked && `blocked ${showDuration(blocked)}`]
					.filter(Boolean).join(", "))])),
		];
	}

	neighbour(arc, end) {
		const { slice, basis } = this.app;
		const figures = slice.arcs[arc.index];
		const fn = arc[end];
		const share = basis.arc(figures) / basis.total(slice.functions[this.centre.index]) || 0;
		const facts = [
			isRecursive(arc) && "itself",
			figures.cpu > 0 && `CPU ${showDuration(figures.cpu)}`,
			figures.blocked > 0 && `blocked ${showDuration(figures.blocked)}`,
			figures.wall && !isRecursive(arc) && `wall ${showWall(figures.wall)}`,
			figures.calls ? showAmount(figures.calls, "call") : slice.hasCounts && "calls not counted",
			arc.tail && "by a tail call",
		].filter(Boolean);
		const node = this.app.functionLink(fn, { class: "graph-node", title: `${fn.name}\n${fn.library.name}`,
			style: { borderLeftColor: fn.library.colour } },
		el("span", { class: "text" }, wholeName(fn)),
		el("span", { class: "faint facts" }, facts.map((fact) => el("span", {}, fact))),
		meter(share, fn.library.colour));
		this.edges.push({ node, end, share: Math.min(1, share), colour: fn.library.colour,
			counted: figures.calls > 0 });
		return node;
	}

	side(end) {
		const arcs = this.arcsOf(this.centre, end);
		const limit = Math.max(NEIGHBOURS_AT_FIRST, Number(this.app.state[`${end}s`]) || 0);
		const folded = this.centre[`${end}s`].filter((arc) => arc[end].folded &&
			this.app.slice.arcs[arc.index].calls).length;
		return el("div", { class: `graph-side ${end}s` },
			el("h3", {}, arcs.length ? showAmount(arcs.length, end) : `No ${end} was seen`),
			arcs.slice(0, limit).map((arc) => this.neighbour(arc, end)),
			arcs.length > limit && this.app.link({ [`${end}s`]: String(limit + MORE_NEIGHBOURS) }, { class: "plain" },
				`${showCount(arcs.length - limit)} more`),
			folded > 0 && el("p", { class: "faint" }, `Folded away: ${showCount(folded)} in the interpreter.`));
	}

	// Each edge gets a band of the centre's side, as wide as its share.
	drawEdges() {
		if (!this.columns?.length || !this.node.clientWidth) {
			return;
		}
		const origin = this.drawing.getBoundingClientRect();
		const centre = this.focusTarget.getBoundingClientRect();
		const used = { caller: 0, callee: 0 };
		this.drawing.replaceChildren(...this.edges.map(({ node, end, share, colour, counted }) => {
			const box = node.getBoundingClientRect();
			const width = 1.5 + share * WIDEST_EDGE;
			const [x1, x2] = (end === "caller" ? [box.right, centre.left] : [box.left, centre.right])
				.map((x) => x - origin.left);
			const y1 = box.top + box.height / 2 - origin.top;
			const y2 = Math.min(centre.top + 24 + used[end] + width / 2, centre.bottom - 12) - origin.top;
			const middle = (x1 + x2) / 2;
			used[end] += width + 4;
			return svg("path", { d: `M${x1},${y1} C${middle},${y1} ${middle},${y2} ${x2},${y2}`,
				class: counted ? "counted" : "sampled", style: { stroke: colour, strokeWidth: width } });
		}));
	}

	moveFocus(across, down) {
		const stops = this.columns.map((column) => [...column.querySelectorAll("a, article")]);
		const column = stops.findIndex((each) => each.includes(document.activeElement));
		if (column >= 0) {
			const row = across ? 0 : stops[column].indexOf(document.activeElement) + down;
			stops[column + across]?.[row]?.focus();
		}
	}
}
