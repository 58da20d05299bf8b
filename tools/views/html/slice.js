// The figures of all threads, which are soprof-report's own, or of some. Every view reads its numbers from a slice.
/* global readTime */
/* exported Slice */

// What shares can be shares of, for a function or library (self), a function (total) and an arc.
const BASES = {
	"cpu-self": { name: "cpu", phrase: "CPU self time", self: (f) => f.cpuSelf, total: (f) => f.cpuTotal,
		arc: (a) => a.cpu },
	"wall-self": { name: "wall", phrase: "wall self time", self: (f) => f.wallSelf?.ns ?? 0,
		total: (f) => f.wallTotal?.ns ?? 0, arc: (a) => a.wall?.ns ?? 0 },
	"calls": { name: "calls", phrase: "calls", self: (f) => f.calls, total: (f) => f.calls, arc: (a) => a.calls },
};

function addTimes(sum, part) {
	if (!sum || !part) {
		return sum ?? part;
	}
	const [ns, error, estimated] = [sum.ns + part.ns, sum.error + part.error, sum.estimated || part.estimated];
	return { ns, error, estimated, bound: estimated && error > ns };
}

class Slice {
	// THREADS is a Set, or null for all.
	constructor(profile, threads) {
		this.profile = profile;
		this.threads = threads;
		this.basis = BASES[profile.basis];
		// By context.
		this.cpu = Float64Array.from(profile.contexts.nodes, ({ thread, cpu }) => (this.includes(thread) ? cpu : 0));
		if (threads) {
			this.sumShares();
			this.sumStacks();
		} else {
			this.functions = profile.functions.map((fn) => fn.whole);
			this.arcs = profile.arcs.map((arc) => arc.whole);
		}
		this.sumLibraries();
	}

	includes(thread) {
		return !this.threads || this.threads.has(thread);
	}

	// Percentiles are not kept by thread.
	sumShares() {
		const { functions, arcs, threads, functionShares, arcShares } = this.profile;
		this.functions = functions.map(() => ({ ran: false, calls: 0, cpuSelf: 0, cpuTotal: 0, wallSelf: null,
			wallTotal: null, median: null, p99: null, longest: null }));
		this.arcs = arcs.map(() => ({ seen: false, calls: 0, cpu: 0, wall: null }));
		for (const [thread, fn, calls, wallSelf, wallTotal] of functionShares) {
			if (this.includes(threads[thread])) {
				const sum = this.functions[fn];
				sum.ran ||= calls > 0;
				sum.calls += calls;
				sum.wallSelf = addTimes(sum.wallSelf, readTime(wallSelf));
				sum.wallTotal = addTimes(sum.wallTotal, readTime(wallTotal));
			}
		}
		for (const [thread, arc, calls, wall] of arcShares) {
			if (this.includes(threads[thread]) && calls) {
				const sum = this.arcs[arc];
				sum.seen = this.functions[arcs[arc].caller.index].ran = true;
				sum.calls += calls;
				sum.wall = addTimes(sum.wall, readTime(wall));
			}
		}
	}

	sumStacks() {
		const { contexts } = this.profile;
		const { outermostOfFunction, arcsInto } = contexts;
		const cpu = contexts.totals(this.cpu);
		for (const { index, fn } of contexts.nodes.filter((node) => cpu[node.index])) {
			const sum = this.functions[fn.index];
			const arc = this.arcs[arcsInto[index]?.index] ?? { cpu: 0 };
			sum.ran = arc.seen = true;
			sum.cpuSelf += this.cpu[index];
			if (outermostOfFunction[index]) {
				sum.cpuTotal += cpu[index];
				arc.cpu += cpu[index];
			}
		}
	}

	sumLibraries() {
		const empty = () => ({ calls: 0, counted: false, cpuSelf: 0, wallSelf: null });
		this.libraries = this.profile.libraries.map(empty);
		this.all = empty();
		for (const fn of this.profile.functions) {
			const figures = this.functions[fn.index];
			for (const sum of [this.libraries[fn.library.index], this.all]) {
				sum.calls += figures.calls;
				sum.counted ||= fn.counted !== "none";
				sum.cpuSelf += figures.cpuSelf;
				sum.wallSelf = addTimes(sum.wallSelf, figures.wallSelf);
			}
		}
	}

	ran(fn) {
		return this.functions[fn.index].ran;
	}

	// From the first start of a chosen thread to the last sign of life.
	get elapsed() {
		if (!this.threads) {
			return this.profile.elapsed;
		}
		const threads = [...this.threads];
		return threads.reduce((last, { end }) => Math.max(last, end), 0) -
			threads.reduce((first, { start }) => Math.min(first, start), Infinity);
	}

	// All functions, the heaviest first.
	ranked() {
		const of = (fn) => this.functions[fn.index];
		return this.ranking ??= [...this.profile.functions].sort((a, b) =>
			this.basis.self(of(b)) - this.basis.self(of(a)) || this.basis.total(of(b)) - this.basis.total(of(a)) ||
			of(b).calls - of(a).calls);
	}
}
