// What the timeline draws: for each thread, times along an axis { start, step, count }, one series for each colour.
/* global Events, roundStep */
/* exported axisFor, seriesOfThreads, sumSeries */

const MOST_STEPS = 300;
const WAIT_SERIES = {
	lock: { colour: "var(--blocked)", name: "waits for a lock", order: 1 },
	other: { colour: "var(--blocked-otherwise)", name: "other waits", order: 2 },
	idle: { colour: "var(--idle)", name: "idle", order: 3 },
};

// Steps are round, so that a drag gives a round range. Older profiles have only their own fixed steps.
function axisFor(profile, range) {
	const { since, until } = range ?? profile.span;
	if (!profile.history.events.length) {
		return { start: since, step: profile.bucket || until - since, count: profile.bucketCount || 1 };
	}
	const step = roundStep(Math.max((until - since) / MOST_STEPS, profile.history.resolution, profile.period));
	const count = Math.max(1, Math.ceil((until - since) / step));
	// A range that is no whole number of steps, such as one call's, is divided evenly.
	return { start: since, step: range ? (until - since) / count : step, count };
}

// Each library has a series, but those that share a colour have one together.
function seriesIn(all, { colour, name, runtime, order = 0 }, count) {
	if (!all.has(colour)) {
		all.set(colour, { colour, name, runtime, order, buckets: new Float64Array(count) });
	}
	const series = all.get(colour);
	if (series.name !== name) {
		series.name = runtime ? "runtime" : "other libraries";
	}
	return series;
}

// A sample stands for CPU time that came before it. What one thread cannot have had in a step goes to the step before.
function levelOut(lane, { step, count }) {
	const cpu = [...lane.values()].filter(({ order }) => order === 0).map(({ buckets }) => buckets);
	for (let i = count - 1; i >= 0; i--) {
		const excess = 1 - step / cpu.reduce((sum, buckets) => sum + buckets[i], 0);
		for (const buckets of excess > 0 ? cpu : []) {
			if (i) {
				buckets[i - 1] += buckets[i] * excess;
			}
			buckets[i] *= 1 - excess;
		}
	}
}

// By thread, a Map of series. With a history, they hold the stacks that have a function which passes the filters;
// without one, the chosen library's own code.
function seriesOfThreads(app, axis) {
	const { profile: { threads, history, timelines }, slice: { contexts }, library } = app;
	const lanes = threads.map(() => new Map());
	const bucketsOf = (thread, kind) => seriesIn(lanes[thread.index], kind, axis.count).buckets;
	const kept = contexts.holding((fn) => app.admits(fn));
	history.visit({ since: axis.start, until: axis.start + axis.step * axis.count }, (event) => {
		if (!kept[event.context]) {
			return;
		}
		const { wait, thread, context } = event;
		const waitSeries = wait &&
			(WAIT_SERIES[wait.idle > wait.blocked / 2 ? "idle" : wait.kind] ?? WAIT_SERIES.other);
		const { fn } = contexts.nodes[context];
		Events.spread(event, axis, bucketsOf(thread, waitSeries ?? fn.library));
	});
	threads.filter(({ count }) => count <= 1).forEach(({ index }) => levelOut(lanes[index], axis));
	for (const timeline of timelines.filter((each) => each.thread && (!library || each.library === library))) {
		const buckets = bucketsOf(timeline.thread, timeline.library);
		timeline.buckets.forEach((ns, i) => { buckets[i] += ns; });
	}
	return lanes;
}

// The series of LANES together: CPU time with the heaviest first and the runtime last, then the waits.
function sumSeries(lanes) {
	const sums = new Map();
	for (const series of lanes.flatMap((lane) => [...lane.values()])) {
		const { buckets } = seriesIn(sums, series, series.buckets.length);
		series.buckets.forEach((ns, i) => { buckets[i] += ns; });
	}
	return [...sums.values()].map((series) => ({ ...series, total: series.buckets.reduce((sum, ns) => sum + ns, 0) }))
		.sort((a, b) => a.order - b.order || Boolean(a.runtime) - Boolean(b.runtime) || b.total - a.total);
}
