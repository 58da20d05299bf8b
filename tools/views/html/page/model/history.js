// When things happened. An event is a stretch of one thread's time with one stack: CPU time, or part of a wait.
// A range is { since, until }, in nanoseconds from the run's start.
/* exported Events, longer, readRange, rangeChanges, roundStep */

// The smallest of 1, 2, 5, 10, 20 and so on that is at least LEAST.
function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
	return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

// The state has seconds, as --since and --until do. Returns null for the whole of SPAN, and for none of it.
function readRange(state, span) {
	const read = (text, otherwise) => (text && Number.isFinite(Number(text)) ? Math.round(text * 1e9) : otherwise);
	const since = Math.max(span.since, read(state.since, span.since));
	const until = Math.min(span.until, read(state.until, span.until));
	return since < until && until - since < span.until - span.since ? { since, until } : null;
}

function rangeChanges(range) {
	const seconds = (ns) => (range ? (ns / 1e9).toFixed(9).replace(/\.?0+$/, "") : "");
	return { since: seconds(range?.since), until: seconds(range?.until) };
}

// The part of EVENT that lies between SINCE and UNTIL. Its time is taken as spread evenly, as soprof-report takes it.
function shareOf({ start, end }, since, until) {
	if (start === end) {
		return Number(since <= start && start < until);
	}
	return Math.max(0, Math.min(end, until) - Math.max(start, since)) / (end - start);
}

// Of two waits, either of which may be missing. An event that stands for others is no single wait.
function longer(wait, other) {
	return other && !other.estimated && other.ns > (wait?.ns ?? 0) ? other : wait ?? null;
}

class Events {
	constructor({ events, missing, resolution }, nodes, waits) {
		this.missing = missing;
		this.resolution = resolution;
		this.events = events.map(([context, start, length, ns, wait = -1, estimated, open]) =>
			({ context, thread: nodes[context].thread, wait: waits[wait], start, end: start + length, ns, estimated,
				open }));
		for (const event of this.events.filter(({ wait }) => wait)) {
			event.wait.longest = longer(event.wait.longest, event);
		}
	}

	// Calls VISIT(event, ns) with each event's time within RANGE.
	visit({ since, until }, visit) {
		for (const event of this.events) {
			const share = shareOf(event, since, until);
			if (share) {
				visit(event, event.ns * share);
			}
		}
	}

	// Adds EVENT's time to BUCKETS, which lie along AXIS: { start, step, count }.
	static spread(event, { start, step, count }, buckets) {
		const last = Math.min(count - 1, Math.floor((event.end - start) / step));
		for (let i = Math.max(0, Math.floor((event.start - start) / step)); i <= last; i++) {
			buckets[i] += event.ns * shareOf(event, start + i * step, start + (i + 1) * step);
		}
	}
}
