// CPU use over time: by library, and a lane for each thread. The chart, its axis and the lanes share one column.
/* global card, el, svg, notice, onKeys, processName, swatch, threadName, showAmount, showCount, showDuration */
/* exported TimelineView */

const CHART_HEIGHT = 100;
const MOST_LANES = 200;
const MOST_TICKS = 5;

// Sums timelines into one series for each colour, the heaviest first.
function seriesOf(timelines) {
	const series = new Map();
	for (const { library, buckets } of timelines) {
		if (!series.has(library.colour)) {
			series.set(library.colour, { libraries: new Set(), total: 0, buckets: buckets.map(() => 0) });
		}
		const sum = series.get(library.colour);
		sum.libraries.add(library);
		buckets.forEach((ns, i) => {
			sum.buckets[i] += ns;
			sum.total += ns;
		});
	}
	return [...series.values()].sort((a, b) => b.total - a.total).map(({ libraries: [first, second], ...sums }) => {
		const group = first.runtime ? "runtime" : "other libraries";
		return { colour: first.colour, name: second ? group : first.name, ...sums };
	});
}

// Stacked bars, one unit wide for each bucket. FULL is the time at the top.
function stackedBars(series, count, full) {
	const tops = new Array(count).fill(CHART_HEIGHT);
	return svg("svg", { viewBox: `0 0 ${count} ${CHART_HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
		series.map(({ colour, buckets }) => svg("path", { style: { fill: colour }, d: buckets.map((ns, i) => {
			const height = CHART_HEIGHT * ns / full;
			tops[i] -= height;
			return ns ? `M${i},${tops[i]}h1v${height}h-1z` : "";
		}).join("") })));
}

function tallest(series, count) {
	return Math.max(0, ...Array.from({ length: count }, (_, i) =>
		series.reduce((sum, { buckets }) => sum + buckets[i], 0)));
}

// Round times from START to END, less one whose label would reach past the end.
function ticksBetween(start, end) {
	const power = 10 ** Math.floor(Math.log10((end - start) / MOST_TICKS));
	const step = power * [1, 2, 5, 10].find((factor) => power * factor * MOST_TICKS >= end - start);
	const ticks = [];
	for (let time = Math.ceil(start / step) * step; time < end - (end - start) / 12; time += step) {
		ticks.push(time);
	}
	return ticks;
}

class TimelineView {
	constructor(app) {
		this.app = app;
		this.node = el("div", { class: "stack" });
	}

	render() {
		const { profile, slice, library } = this.app;
		const timelines = profile.timelines.filter((each) => !library || each.library === library);
		this.axis = { start: 0, step: profile.bucket || profile.elapsed, count: profile.bucketCount || 1 };
		this.series = seriesOf(timelines.filter(({ thread }) => slice.includes(thread)));
		this.focusTarget = null;
		const why = profile.hasStacks ? this.app.whyNoSamples() : "This kind of file does not say when time was spent.";
		const title = library ? `CPU time in the code of ${library.name}` : "CPU over time";
		this.status = el("p", { class: "status one-line", role: "status" },
			this.series.length > 0 && "Point at the chart, or use the arrow keys.");
		this.node.replaceChildren(card(title, profile.bucket ? `in steps of ${showDuration(profile.bucket)}` : "",
			this.series.length ? el("div", { class: "legend" }, this.series.map((each) =>
				el("span", {}, swatch(each), each.name))) : notice(why),
			this.status,
			el("div", { class: "tracks" }, this.series.length > 0 && this.chart(),
				this.axis.step > 0 && [this.ticks(), ...this.lanes(timelines)])));
	}

	// How far along the axis TIME is, for a style.
	place(time) {
		const { start, step, count } = this.axis;
		return `${100 * Math.max(0, Math.min(1, (time - start) / (step * count)))}%`;
	}

	chart() {
		const { step, count } = this.axis;
		// Samples land in whole periods, so a busy core can seem a little more than one.
		const peak = tallest(this.series, count) / step;
		const cores = Math.max(1, Math.round(peak));
		const full = Math.max(peak, cores);
		const level = { bottom: `${100 * cores / full}%` };
		this.cursor = el("div", { class: "chart-cursor", hidden: "", style: { width: `${100 / count}%` } });
		this.step = -1;
		this.focusTarget = el("div", { class: "plot chart", tabindex: 0, role: "application",
			"aria-label": "CPU over time", onmousemove: (event) => {
				const box = this.focusTarget.getBoundingClientRect();
				this.moveTo(Math.floor((event.clientX - box.left) / box.width * count));
			} },
		stackedBars(this.series, count, full * step), this.cursor, el("div", { class: "chart-level", style: level }));
		onKeys(this.focusTarget, {
			ArrowLeft: () => this.moveTo(this.step - 1),
			ArrowRight: () => this.moveTo(this.step + 1),
		});
		return el("div", { class: "track chart-track" },
			el("div", { class: "chart-scale faint" }, el("span", { style: level }, showAmount(cores, "core"))),
			this.focusTarget);
	}

	ticks() {
		const { start, step, count } = this.axis;
		return el("div", { class: "track faint" },
			el("div", { class: "plot axis" }, ticksBetween(start, start + step * count).map((time) =>
				el("span", { style: { left: this.place(time) } }, showDuration(time)))),
			el("span", { class: "number" }, "CPU"), el("span", { class: "number" }, "Calls"));
	}

	moveTo(wanted) {
		const { start, step, count } = this.axis;
		this.step = Math.max(0, Math.min(count - 1, wanted));
		const time = start + this.step * step;
		this.cursor.hidden = false;
		this.cursor.style.left = this.place(time);
		const parts = this.series.filter(({ buckets }) => buckets[this.step]).map((each) =>
			el("span", { class: "text" }, swatch(each), `${showDuration(each.buckets[this.step])} ${each.name}`));
		this.status.replaceChildren(el("strong", {}, `${showDuration(time)} to ${showDuration(time + step)}`),
			...(parts.length ? parts : ["no samples"]));
	}

	// By thread: the counted calls of the chosen library, or of all.
	callsOfThreads() {
		const { profile: { threads, functions, functionShares }, library, whole } = this.app;
		if (!library || threads.length === 1) {
			return threads.map(({ calls }) => (library ? whole.libraries[library.index].calls : calls));
		}
		const sums = threads.map(() => 0);
		for (const [thread, fn, calls] of functionShares) {
			sums[thread] += functions[fn].library === library ? calls : 0;
		}
		return sums;
	}

	lane(thread, timelines, calls) {
		const { profile, slice, library, state, whole } = this.app;
		const { step, count } = this.axis;
		const series = seriesOf(timelines);
		const alone = state.threads === thread.key;
		const life = { left: this.place(thread.start), right: `calc(100% - ${this.place(thread.end)})` };
		const cpu = library ? series.reduce((sum, { total }) => sum + total, 0) : thread.cpu;
		return el("div", { class: slice.includes(thread) ? "track lane" : "track lane left-out" },
			this.app.link({ threads: alone || profile.threads.length === 1 ? "" : thread.key },
				{ class: "text", title: threadName(thread), "aria-current": alone && "true" }, threadName(thread)),
			el("div", { class: "plot" }, el("div", { class: "life", style: life }),
				stackedBars(series, count, Math.max(step, tallest(series, count)))),
			el("span", { class: "number" }, showDuration(profile.sampled ? cpu : null)),
			el("span", { class: "number" },
				showCount(!library || whole.libraries[library.index].counted ? calls : null)));
	}

	lanes(timelines) {
		const { threads, processes } = this.app.profile;
		const chosen = (thread) => Number(this.app.slice.includes(thread));
		const busiest = [...threads].sort((a, b) => chosen(b) - chosen(a) || b.cpu - a.cpu || b.calls - a.calls);
		const shown = new Map(busiest.slice(0, MOST_LANES).map((thread) => [thread, []]));
		for (const timeline of timelines) {
			shown.get(timeline.thread)?.push(timeline);
		}
		const calls = this.callsOfThreads();
		const groups = processes.map((process) => [process, process.threads.filter((thread) => shown.has(thread))])
			.filter(([, own]) => own.length);
		return [
			...groups.flatMap(([process, own]) => [
				el("h3", { class: "lane-process", title: process.command },
					el("span", { class: "text" }, processName(process)),
					el("span", { class: "faint text" }, `on ${process.host}, ${process.ending}`)),
				...own.map((thread) => this.lane(thread, shown.get(thread), calls[thread.index])),
			]),
			threads.length > MOST_LANES && el("p", { class: "lane-process faint" },
				`These are the busiest ${MOST_LANES} of ${showCount(threads.length)} threads.`),
		];
	}
}
