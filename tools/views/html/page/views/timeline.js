// CPU use over time by library, and a lane for each thread with its waits. The chart, its axis and the lanes share one
// column. Dragging across any of them chooses a range.
/* global axisFor, card, el, svg, notice, onKeys, processName, rangeChanges, roundStep, seriesOfThreads, sumSeries,
	swatch, threadName, showAmount, showCount, showDuration, showMoment, showRange */
/* exported TimelineView */

const CHART_HEIGHT = 100;
const MOST_LANES = 200;
const MOST_TICKS = 6;
const SHORTEST_DRAG = 4;

function isCpu({ order }) {
	return order === 0;
}

function totalOf(series) {
	return series.reduce((sum, { total }) => sum + total, 0);
}

// Stacked bars, one unit wide for each step. FULL is the time at the top.
function stackedBars(series, count, full) {
	const tops = new Array(count).fill(CHART_HEIGHT);
	return svg("svg", { viewBox: `0 0 ${count} ${CHART_HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
		series.map(({ colour, buckets }) => svg("path", { style: { fill: colour }, d: tops.map((_, i) => {
			const height = Math.round(10 * CHART_HEIGHT * buckets[i] / full) / 10;
			tops[i] -= height;
			return height ? `M${i},${tops[i].toFixed(1)}h1v${height}h-1z` : "";
		}).join("") })));
}

function tallest(series, count) {
	return Math.max(0, ...Array.from({ length: count }, (_, i) =>
		series.reduce((sum, { buckets }) => sum + buckets[i], 0)));
}

// How far along AXIS a TIME is, for a style.
function placeOn({ start, step, count }, time) {
	return `${100 * Math.max(0, Math.min(1, (time - start) / (step * count)))}%`;
}

function stretch(axis, since, until) {
	return { left: placeOn(axis, since), right: `calc(100% - ${placeOn(axis, until)})` };
}

// The range from step FIRST to step LAST of AXIS, in either order.
function rangeOfSteps({ start, step }, first, last) {
	return { since: Math.round(start + Math.min(first, last) * step),
		until: Math.round(start + (Math.max(first, last) + 1) * step) };
}

// GROUPS are [process, its threads]. Neighbours that have one thread and differ only in their pid share a heading.
function joinAlike(groups) {
	const likeness = ({ threads, title, rank, host, ending }) =>
		threads.length === 1 && JSON.stringify([title, rank, host, ending]);
	const joined = [];
	for (const [process, threads] of groups) {
		const last = joined.at(-1);
		if (last && likeness(process) && likeness(process) === likeness(last.process)) {
			last.threads.push(...threads);
			last.others++;
		} else {
			joined.push({ process, threads, others: 0 });
		}
	}
	return joined;
}

class TimelineView {
	constructor(app) {
		this.app = app;
		this.node = el("div", { class: "stack" });
	}

	render() {
		const { profile, slice } = this.app;
		const chosen = (lanes) => sumSeries(lanes.filter((_, i) => slice.includes(profile.threads[i])));
		this.axis = axisFor(profile, slice.range);
		this.canNarrow = profile.history.events.length > 0;
		this.cursors = [];
		this.step = this.anchor = -1;
		this.status = el("p", { class: "status one-line", role: "status" },
			el("span", { class: "text" }, this.advice()));
		const lanes = seriesOfThreads(this.app, this.axis);
		this.series = chosen(lanes);
		const tracks = profile.threads.length > 0 && this.axis.step > 0 && el("div", { class: "tracks" },
			slice.range && this.wholeRun(chosen), this.chart(), this.ticks(), this.lanes(lanes));
		const why = profile.hasStacks ? this.app.whyNoSamples() : "This kind of file does not say when time was spent.";
		this.node.replaceChildren(card(this.title(), tracks ? `in steps of ${showDuration(this.axis.step)}` : "",
			!this.series.some(isCpu) && notice(why),
			el("div", { class: "legend" }, this.series.map((each) => el("span", {}, swatch(each), each.name)),
				tracks && el("span", {}, swatch({ colour: "var(--raised)" }), this.gapMeaning())),
			tracks && this.status, tracks));
	}

	title() {
		const { library, search, profile } = this.app;
		if (!this.canNarrow) {
			return library ? `CPU time in the code of ${library.name}` : "CPU over time";
		}
		const what = [search && "the matches", library?.name].filter(Boolean).join(" in ");
		return what ? `Stacks through ${what}` : `CPU ${profile.hasWaits ? "and waits " : ""}over time`;
	}

	// Of the part of a lane that nothing covers.
	gapMeaning() {
		const { library, search, profile } = this.app;
		if (library || search) {
			return "all else";
		}
		return this.canNarrow && profile.hasWaits && profile.sampled ? "no core, or not seen" : "not seen";
	}

	advice() {
		const { missing } = this.app.profile.history;
		if (this.canNarrow) {
			return "Drag to narrow every view to a range. With keys: Shift and the arrows, then Enter.";
		}
		return `No range can be chosen: ${missing || "the run has no sample and no wait"}.`;
	}

	// One row's part of the shared column, along AXIS.
	plot(axis, attributes, ...children) {
		const cursor = el("div", { class: "chart-cursor", hidden: "" });
		const node = el("div", { ...attributes, class: `plot ${attributes.class ?? ""}` }, ...children, cursor);
		const stepAt = ({ clientX }) => {
			const { left, width } = node.getBoundingClientRect();
			return Math.max(0, Math.min(axis.count - 1, Math.floor((clientX - left) / width * axis.count)));
		};
		let press = null;
		this.cursors.push({ axis, cursor });
		node.addEventListener("pointerdown", (event) => {
			if (this.canNarrow && event.button === 0) {
				press = { x: event.clientX, step: stepAt(event) };
				node.setPointerCapture(event.pointerId);
			}
		});
		node.addEventListener("pointermove", (event) => this.mark(axis, press?.step ?? stepAt(event), stepAt(event)));
		node.addEventListener("pointerup", (event) => {
			if (press && Math.abs(event.clientX - press.x) >= SHORTEST_DRAG) {
				this.app.change(rangeChanges(rangeOfSteps(axis, press.step, stepAt(event))));
			}
		});
		node.addEventListener("lostpointercapture", () => { press = null; });
		node.addEventListener("pointerleave", () => press || this.unmark());
		return node;
	}

	// Shades the steps from FIRST to LAST of AXIS in every row, and gives their figures.
	mark(axis, first, last) {
		const range = rangeOfSteps(axis, first, last);
		for (const { axis: own, cursor } of this.cursors) {
			cursor.hidden = false;
			Object.assign(cursor.style, stretch(own, range.since, range.until));
		}
		const within = ({ buckets }) =>
			buckets.slice(Math.min(first, last), Math.max(first, last) + 1).reduce((sum, ns) => sum + ns, 0);
		const parts = (axis === this.axis ? this.series : []).filter(within).map((each) =>
			el("span", {}, swatch(each), `${showDuration(within(each))} ${each.name}`));
		this.status.replaceChildren(el("strong", {}, showRange(range)), ...parts);
	}

	unmark() {
		this.cursors.forEach(({ cursor }) => { cursor.hidden = true; });
		this.status.replaceChildren(el("span", { class: "text" }, this.advice()));
	}

	moveBy(steps, { shiftKey }) {
		const extend = shiftKey && this.canNarrow && this.step >= 0;
		this.step = Math.max(0, Math.min(this.axis.count - 1, this.step + steps));
		this.anchor = extend ? this.anchor : this.step;
		this.mark(this.axis, this.anchor, this.step);
	}

	wholeRun(chosen) {
		const { since, until } = this.app.slice.range;
		const axis = axisFor(this.app.profile, null);
		const series = chosen(seriesOfThreads(this.app, axis)).filter(isCpu);
		return el("div", { class: "track" },
			this.app.link(rangeChanges(null), { class: "plain track-name" }, "Whole run"),
			this.plot(axis, { class: "whole-run" }, stackedBars(series, axis.count, tallest(series, axis.count) || 1),
				el("div", { class: "chosen-range", style: stretch(axis, since, until) })));
	}

	chart() {
		const { step, count } = this.axis;
		const series = this.series.filter(isCpu);
		// Samples land in whole periods, so a busy core can seem a little more than one.
		const peak = tallest(series, count) / step;
		const cores = Math.max(1, Math.round(peak));
		const full = Math.max(peak, cores);
		const level = { bottom: `${100 * cores / full}%` };
		const narrow = (range) => this.app.change(rangeChanges(range));
		this.focusTarget = this.plot(this.axis,
			{ class: "chart", tabindex: 0, role: "application", "aria-label": "CPU over time" },
			stackedBars(series, count, full * step), el("div", { class: "chart-level", style: level }));
		onKeys(this.focusTarget, {
			ArrowLeft: (event) => this.moveBy(-1, event),
			ArrowRight: (event) => this.moveBy(1, event),
			PageUp: (event) => this.moveBy(-Math.ceil(count / 10), event),
			PageDown: (event) => this.moveBy(Math.ceil(count / 10), event),
			Enter: () => this.canNarrow && this.step >= 0 && narrow(rangeOfSteps(this.axis, this.anchor, this.step)),
			Escape: () => this.app.slice.range !== null && narrow(null),
		});
		return el("div", { class: "track chart-track" },
			el("div", { class: "chart-scale faint" }, el("span", { style: level }, showAmount(cores, "core"))),
			this.focusTarget);
	}

	// At round times, less one whose label would reach past the end.
	ticks() {
		const { start, step, count } = this.axis;
		const gap = roundStep(step * count / MOST_TICKS);
		const labels = [];
		for (let time = Math.ceil(start / gap) * gap; time < start + step * count * 0.9; time += gap) {
			labels.push(el("span", { style: { left: placeOn(this.axis, time) } }, showMoment(time, gap)));
		}
		return el("div", { class: "track faint" }, this.plot(this.axis, { class: "axis" }, labels),
			this.figures().map(([title]) => el("span", { class: "number" }, title)));
	}

	// The columns beside the lanes: [title, text(thread, series)].
	figures() {
		const { profile, slice, library, search } = this.app;
		const narrowed = library || (search && this.canNarrow);
		const state = (name) => ({ index }) => {
			const ns = slice.threadStates[index]?.[name] ?? null;
			return (slice.range && ns ? "~" : "") + showDuration(ns);
		};
		const cpu = (thread, series) => (narrowed || slice.range ? totalOf(series.filter(isCpu)) : thread.cpu);
		const waited = (_, series) => showDuration(totalOf(series.filter((each) => !isCpu(each))));
		const hasStates = profile.threads.some(({ states }) => states);
		return [
			["CPU", (thread, series) => showDuration(profile.sampled ? cpu(thread, series) : null)],
			narrowed ? profile.hasWaits && ["Blocked", waited] : hasStates && ["Blocked", state("blocked")],
			hasStates && !narrowed && ["No core", state("noCore")],
			!narrowed && slice.hasCounts && ["Calls", ({ calls }) => showCount(calls)],
		].filter(Boolean);
	}

	lane(thread, series, figures) {
		const { profile, slice, state } = this.app;
		const { step, count } = this.axis;
		const alone = state.threads === thread.key;
		return el("div", { class: slice.includes(thread) ? "track lane" : "track lane left-out" },
			this.app.link({ threads: alone || profile.threads.length === 1 ? "" : thread.key },
				{ class: "text track-name", title: threadName(thread), "aria-current": alone && "true" },
				threadName(thread)),
			this.plot(this.axis, {}, el("div", { class: "life", style: stretch(this.axis, thread.start, thread.end) }),
				stackedBars(series, count, thread.count > 1 ? Math.max(step, tallest(series, count)) : step)),
			figures.map(([, text]) => el("span", { class: "number" }, text(thread, series))));
	}

	lanes(lanes) {
		const { profile: { threads: all, processes }, slice } = this.app;
		const { since, until } = slice.range ?? { since: -Infinity, until: Infinity };
		const threads = all.filter(({ start, end }) => start < until && end > since);
		const shown = new Set([...threads].sort((a, b) =>
			slice.includes(b) - slice.includes(a) || b.cpu - a.cpu || b.calls - a.calls).slice(0, MOST_LANES));
		const figures = this.figures();
		this.node.style.setProperty("--figures", figures.length);
		const groups = processes.map((process) => [process, process.threads.filter((thread) => shown.has(thread))])
			.filter(([, own]) => own.length);
		return [
			...joinAlike(groups).flatMap(({ process, threads: own, others }) => [
				el("h3", { class: "lane-process", title: process.command },
					el("span", { class: "text" }, processName(process)),
					el("span", { class: "faint text" }, `on ${process.host}, ${process.ending}`,
						others > 0 && `; and ${showCount(others)} like it`)),
				...own.map((thread) => this.lane(thread, sumSeries([lanes[thread.index]]), figures)),
			]),
			threads.length > MOST_LANES && el("p", { class: "lane-process faint" },
				`These are the busiest ${MOST_LANES} of ${showCount(threads.length)} threads.`),
		];
	}
}
