// CPU use over time: by library, and a lane for each thread.
/* global card, el, svg, notice, onKeys, swatch, showAmount, showCount, showDuration */
/* exported TimelineView, threadName, processName */

const CHART_HEIGHT = 100;
const MOST_LANES = 200;
const TIME_LABELS = 4;

function threadName({ name, tid, count }) {
	return `${name || "thread"} ${count > 1 ? `(${showAmount(count, "thread")})` : tid}`;
}

function processName({ pid, rank, command }) {
	return `${rank >= 0 ? `rank ${rank}, ` : ""}pid ${pid}: ${command.slice(0, 60)}`;
}

// Sums timelines into one series for each colour, the heaviest first.
function seriesOf(profile, timelines) {
	const series = new Map();
	for (const [, index, ...buckets] of timelines) {
		const library = profile.libraries[index];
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
	return [...series.values()].sort((a, b) => b.total - a.total).map(({ libraries: [first, second], buckets }) => {
		const group = first.runtime ? "runtime" : "other libraries";
		return { colour: first.colour, name: second ? group : first.name, buckets };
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

class TimelineView {
	constructor(app) {
		this.app = app;
		this.node = el("div", { class: "stack" });
	}

	render() {
		const { profile, slice } = this.app;
		this.series = seriesOf(profile, profile.timelines.filter(([thread]) => slice.includes(thread)));
		const why = profile.hasStacks ? this.app.whyNoSamples() : "This kind of file does not say when time was spent.";
		this.node.replaceChildren(
			card("CPU over time", `in steps of ${showDuration(profile.bucket)}`,
				this.series.length ? this.chart() : notice(why)),
			...(profile.threads.length ? [this.lanes()] : []));
	}

	chart() {
		const { bucket, bucketCount } = this.app.profile;
		// Samples land in whole periods, so a busy core can seem a little more than one.
		const peak = tallest(this.series, bucketCount) / bucket;
		const cores = Math.max(1, Math.round(peak));
		const full = Math.max(peak, cores);
		this.status = el("p", { class: "status", role: "status" }, "Point at the chart, or use the arrow keys.");
		this.cursor = el("div", { class: "chart-cursor", hidden: "", style: { width: `${100 / bucketCount}%` } });
		this.step = -1;
		this.focusTarget = el("div", { class: "chart", tabindex: 0, role: "application", "aria-label": "CPU over time",
			onmousemove: (event) => {
				const box = this.focusTarget.getBoundingClientRect();
				this.moveTo(Math.floor((event.clientX - box.left) / box.width * bucketCount));
			} },
		stackedBars(this.series, bucketCount, full * bucket), this.cursor,
		el("div", { class: "chart-level", style: { bottom: `${100 * cores / full}%` } },
			el("span", {}, showAmount(cores, "core"))));
		onKeys(this.focusTarget, {
			ArrowLeft: () => this.moveTo(this.step - 1),
			ArrowRight: () => this.moveTo(this.step + 1),
		});
		const times = Array.from({ length: TIME_LABELS + 1 }, (_, i) => {
			const part = i / TIME_LABELS;
			return el("span", { style: { left: `${100 * part}%`, translate: `${-100 * part}%` } },
				showDuration(bucket * bucketCount * part));
		});
		return [
			el("div", { class: "legend" }, this.series.map((each) =>
				el("span", {}, swatch(each), each.name))),
			this.focusTarget,
			el("div", { class: "chart-times faint" }, times),
			this.status,
		];
	}

	moveTo(step) {
		const { bucket, bucketCount } = this.app.profile;
		this.step = Math.max(0, Math.min(bucketCount - 1, step));
		this.cursor.hidden = false;
		this.cursor.style.left = `${100 * this.step / bucketCount}%`;
		const parts = this.series.filter(({ buckets }) => buckets[this.step]).map((each) =>
			el("span", {}, swatch(each), `${each.name} ${showDuration(each.buckets[this.step])}`));
		this.status.replaceChildren(
			el("strong", {}, `${showDuration(this.step * bucket)} to ${showDuration((this.step + 1) * bucket)}`),
			...(parts.length ? parts : ["no samples"]));
	}

	lane(thread, timelines) {
		const { profile, slice } = this.app;
		const series = seriesOf(profile, timelines);
		const alone = slice.threads?.size === 1 && slice.includes(thread.index);
		return el("button", { type: "button", class: slice.includes(thread.index) ? "lane" : "lane left-out",
			"aria-pressed": String(alone), onclick: () => this.app.chooseThread(alone ? null : thread) },
		el("span", {}, threadName(thread)),
		stackedBars(series, Math.max(1, profile.bucketCount),
			Math.max(profile.bucket, tallest(series, profile.bucketCount))),
		el("span", { class: "number" }, showDuration(profile.sampled ? thread.cpu : null)),
		el("span", { class: "number" }, showAmount(thread.calls, "call")));
	}

	lanes() {
		const { threads, processes, timelines } = this.app.profile;
		const busiest = [...threads].sort((a, b) => b.cpu - a.cpu || b.calls - a.calls).slice(0, MOST_LANES);
		const shown = new Map(busiest.map((thread) => [thread.index, []]));
		for (const timeline of timelines) {
			shown.get(timeline[0])?.push(timeline);
		}
		const groups = processes.map((process) => [process, process.threads.filter(({ index }) => shown.has(index))])
			.filter(([, own]) => own.length);
		const cut = threads.length > MOST_LANES ? `the busiest ${MOST_LANES} of ${showCount(threads.length)}; ` : "";
		const remark = threads.length > 1 ? `${cut}choose one to filter every view` : "";
		return card("Threads", remark, groups.map(([process, own]) => [
			el("h3", { class: "lane-process", title: process.command }, processName(process),
				el("span", { class: "faint" }, ` on ${process.host}, ${process.ending}`)),
			...own.map((thread) => this.lane(thread, shown.get(thread.index))),
		]));
	}
}
