// The figures of a whole profile, which are soprof-report's own, or those of some threads or a range of time, which are
// summed here. Every view reads its numbers from a slice. A figure that is not known for the slice is null.
/* global longer, readTime */
/* exported Slice */

// What shares can be shares of, for a function or library (self), a function (total) and an arc.
const BASES = {
	"cpu-self": { phrase: "CPU self time", self: (f) => f.cpuSelf, total: (f) => f.cpuTotal, arc: (a) => a.cpu },
	"cpu-charged": { phrase: "charged CPU time", isCharged: true, self: (f) => f.cpuCharged, total: (f) => f.cpuTotal,
		arc: (a) => a.cpu },
	"blocked-self": { phrase: "blocked time", self: (f) => f.blockedSelf, total: (f) => f.blockedTotal,
		arc: (a) => a.blocked },
	"wall-self": { phrase: "wall self time", timed: true, self: (f) => f.wallSelf?.ns ?? 0,
		total: (f) => f.wallTotal?.ns ?? 0, arc: (a) => a.wall?.ns ?? 0 },
	"calls": { phrase: "calls", timed: true, self: (f) => f.calls, total: (f) => f.calls, arc: (a) => a.calls },
};
const STATES = ["life", "running", "blocked", "noCore", "unseen", "idle"];

function addTimes(sum, part) {
	if (!sum || !part) {
		return sum ?? part;
	}
	const [ns, error, estimated] = [sum.ns + part.ns, sum.error + part.error, sum.estimated || part.estimated];
	return { ns, error, estimated, bound: estimated && error > ns };
}

function lifeIn({ start, end }, { since, until }) {
	return Math.max(0, Math.min(end, until) - Math.max(start, since));
}

// The history has a thread's samples and waits. What they leave of its time in RANGE is divided as over its whole life.
function statesInRange(thread, range, { cpu, blocked, idle }, sampled) {
	const whole = thread.states;
	const span = lifeIn(thread, range);
	const parts = { running: sampled ? 0 : whole.running, unseen: whole.unseen, noCore: whole.noCore ?? 0 };
	const others = parts.running + parts.unseen + parts.noCore;
	// A record that stands for many threads has gaps between their lives.
	const life = thread.count > 1 ? Math.min(span, cpu + blocked + others * span / (thread.end - thread.start)) : span;
	const waited = Math.min(blocked, life);
	const rest = Math.max(0, life - waited - cpu);
	const [unseen, noCore] = [parts.unseen, parts.noCore].map((part) => rest * part / others || 0);
	return { life, running: life - waited - unseen - noCore, blocked: waited + unseen, unseen,
		idle: Math.min(idle, waited), noCore: whole.noCore === null ? null : noCore };
}

class Slice {
	// THREADS is a Set and RANGE a range, or null for all.
	constructor(profile, { threads = null, range = null } = {}) {
		Object.assign(this, { profile, threads, range, contexts: profile.contexts });
		// Counts and timed calls have no time of day.
		this.hasCounts = !range && !profile.ranged;
		this.weigh();
		if (threads || range) {
			this.sumCounts();
			this.sumStacks();
		} else {
			this.functions = profile.functions.map((fn) => fn.whole);
			this.arcs = profile.arcs.map((arc) => arc.whole);
		}
		this.sumLibraries();
		this.rankings = new Map();
	}

	includes(thread) {
		return !this.threads || this.threads.has(thread);
	}

	// Finds each context's own CPU, blocked and wall time, the waits, and each thread's states.
	weigh() {
		const { nodes } = this.contexts;
		const own = this.range ? this.timesInRange() : nodes;
		this.weights = Object.fromEntries(["cpu", "blocked", "wall"]
			.map((name) => [name, new Float64Array(own.length)]));
		for (const { index } of nodes.filter(({ thread }) => this.includes(thread))) {
			const { cpu, blocked, noCore } = own[index];
			this.weights.cpu[index] = cpu;
			this.weights.blocked[index] = blocked;
			this.weights.wall[index] = cpu + blocked + noCore;
		}
		this.threadStates ??= this.profile.threads.map(({ states }) => states);
		this.waits = (this.waits ?? this.profile.waits).filter(({ context }) => this.includes(nodes[context].thread));
	}

	timesInRange() {
		const { threads, history, sampled } = this.profile;
		const own = this.contexts.nodes.map(() => ({ cpu: 0, blocked: 0, noCore: 0 }));
		const sums = threads.map(() => ({ cpu: 0, blocked: 0, idle: 0 }));
		const waits = new Map();
		history.visit(this.range, (event, ns) => {
			const state = event.wait ? "blocked" : "cpu";
			own[event.context][state] += ns;
			sums[event.thread.index][state] += ns;
			if (event.wait) {
				sums[event.thread.index].idle += ns * event.wait.idle / event.wait.blocked || 0;
				waits.set(event.wait, this.addToWait(waits.get(event.wait), event, ns));
			}
		});
		this.waits = [...waits.values()];
		this.limitCpu(own, sums);
		this.threadStates = threads.map((thread) =>
			thread.states && statesInRange(thread, this.range, sums[thread.index], sampled));
		this.shareOutNoCore(own);
		return own;
	}

	// A sample stands for a whole period or more, which a short range may have no room for.
	limitCpu(own, sums) {
		const scales = this.profile.threads.map((thread) => {
			const sum = sums[thread.index];
			const room = Math.max(0, lifeIn(thread, this.range) - sum.blocked);
			const scale = thread.count <= 1 && sum.cpu > room ? room / sum.cpu : 1;
			sum.cpu *= scale;
			return scale;
		});
		for (const { index, thread } of this.contexts.nodes) {
			own[index].cpu *= scales[thread.index];
		}
	}

	// A thread's time without a core goes to the stacks that had some over the whole run, by their part in the range.
	shareOutNoCore(own) {
		const { nodes } = this.contexts;
		const sums = this.profile.threads.map(() => 0);
		const weights = nodes.map(({ index, thread, cpu, blocked, noCore }) => {
			const weight = noCore && noCore * (own[index].cpu + own[index].blocked) / (cpu + blocked || 1);
			sums[thread.index] += weight;
			return weight;
		});
		for (const { index, thread, noCore } of nodes.filter((node) => weights[node.index])) {
			const whole = this.threadStates[thread.index]?.noCore ?? 0;
			own[index].noCore = Math.min(noCore, whole * weights[index] / sums[thread.index]);
		}
	}

	// An event that stands for others does not say for how many.
	addToWait(sum, event, ns) {
		const { wait, estimated, open, start, end } = event;
		const part = { ...event, ns, start: Math.max(start, this.range.since) };
		const { count, blocked } = sum ?? { count: 0, blocked: 0 };
		const cutOff = open && end <= this.range.until;
		return { ...wait, blocked: blocked + ns, idle: (blocked + ns) * wait.idle / wait.blocked || 0,
			longest: longer(sum?.longest, part), count: estimated || count === null ? null : count + 1,
			open: (sum?.open ?? 0) + Number(cutOff), estimated: sum?.estimated || estimated,
			atLeast: sum?.atLeast || (cutOff && wait.atLeast) };
	}

	// Percentiles are not kept by thread.
	sumCounts() {
		const { functions, arcs, threads, functionShares, arcShares } = this.profile;
		const calls = this.hasCounts ? 0 : null;
		this.functions = functions.map(() => ({ ran: false, calls, cpuSelf: 0, cpuCharged: 0, cpuTotal: 0,
			blockedSelf: 0, blockedTotal: 0, wallSelf: null, wallTotal: null, median: null, p99: null,
			longest: null }));
		this.arcs = arcs.map(() => ({ seen: false, calls, cpu: 0, blocked: 0, wall: null }));
		const chosen = (shares) => shares.filter(([thread]) => this.hasCounts && this.threads?.has(threads[thread]));
		for (const [, fn, count, wallSelf, wallTotal] of chosen(functionShares)) {
			const sum = this.functions[fn];
			sum.calls += count;
			sum.wallSelf = addTimes(sum.wallSelf, readTime(wallSelf));
			sum.wallTotal = addTimes(sum.wallTotal, readTime(wallTotal));
		}
		for (const [, arc, count, wall] of chosen(arcShares)) {
			this.arcs[arc].calls += count;
			this.arcs[arc].wall = addTimes(this.arcs[arc].wall, readTime(wall));
		}
		for (const sum of this.functions) {
			sum.ran = sum.calls > 0;
		}
		for (const { index, caller } of arcs.filter((arc) => this.arcs[arc.index].calls)) {
			this.arcs[index].seen = this.functions[caller.index].ran = true;
		}
	}

	sumStacks() {
		const { nodes, outermostOfFunction, arcsInto } = this.contexts;
		const [cpu, blocked] = [this.weights.cpu, this.weights.blocked].map((own) => this.contexts.totals(own));
		for (const { index, fn, charged } of nodes.filter((node) => cpu[node.index] || blocked[node.index])) {
			const sum = this.functions[fn.index];
			const arc = this.arcs[arcsInto[index]?.index] ?? {};
			sum.ran = arc.seen = true;
			sum.cpuSelf += this.weights.cpu[index];
			this.functions[charged.fn.index].cpuCharged += this.weights.cpu[index];
			this.functions[charged.fn.index].blockedSelf += this.weights.blocked[index];
			if (outermostOfFunction[index]) {
				sum.cpuTotal += cpu[index];
				sum.blockedTotal += blocked[index];
				arc.cpu += cpu[index];
				arc.blocked += blocked[index];
			}
		}
	}

	sumLibraries() {
		const empty = () => ({ calls: 0, counted: false, cpuSelf: 0, cpuCharged: 0, blockedSelf: 0, wallSelf: null });
		this.libraries = this.profile.libraries.map(empty);
		this.all = empty();
		for (const fn of this.profile.functions) {
			const figures = this.functions[fn.index];
			for (const sum of [this.libraries[fn.library.index], this.all]) {
				sum.calls += figures.calls;
				sum.counted ||= this.hasCounts && fn.counted !== "none";
				sum.cpuSelf += figures.cpuSelf;
				sum.cpuCharged += figures.cpuCharged;
				sum.blockedSelf += figures.blockedSelf;
				sum.wallSelf = addTimes(sum.wallSelf, figures.wallSelf);
			}
		}
	}

	// As in the text report, the runtime's time counts as its callers' where it has no rows of its own.
	basisFor(library) {
		const { basis, sampled, hasStacks } = this.profile;
		if (basis !== "cpu-self" && this.hasCounts) {
			return BASES[basis];
		}
		if (!sampled) {
			return BASES["blocked-self"];
		}
		return BASES[library && !library.runtime && hasStacks ? "cpu-charged" : "cpu-self"];
	}

	// As on the text's first screen, where it counts so with no library chosen too.
	leadingBasisFor(library) {
		const basis = this.basisFor(library);
		return !library && basis === BASES["cpu-self"] && this.profile.answer.basis === "cpu-charged"
			? BASES["cpu-charged"] : basis;
	}

	ran(fn) {
		return this.functions[fn.index].ran;
	}

	// FN's calls, or null if they are not known.
	callsOf(fn) {
		return this.hasCounts && fn.counted !== "none" ? this.functions[fn.index].calls : null;
	}

	// The chosen threads that lived in the range.
	get livingThreads() {
		const { since, until } = this.range ?? { since: -Infinity, until: Infinity };
		return this.profile.threads.filter((thread) =>
			this.includes(thread) && thread.start < until && thread.end > since);
	}

	// From the first start of a chosen thread to the last sign of life, within the range.
	get elapsed() {
		const { since, until } = this.range ?? this.profile.span;
		const threads = this.threads ? [...this.threads] : [{ start: since, end: until }];
		return Math.max(0, Math.min(until, threads.reduce((last, { end }) => Math.max(last, end), 0)) -
			Math.max(since, threads.reduce((first, { start }) => Math.min(first, start), Infinity)));
	}

	// How the chosen threads' time divides, or null.
	get states() {
		const known = this.livingThreads.map(({ index }) => this.threadStates[index]).filter(Boolean);
		const sum = (name) => (known.some((states) => states[name] === null) ? null
			: known.reduce((total, states) => total + states[name], 0));
		return sum("life") ? Object.fromEntries(STATES.map((name) => [name, sum(name)])) : null;
	}

	// All functions, the heaviest by BASIS first.
	ranked(basis) {
		const of = (fn) => this.functions[fn.index];
		if (!this.rankings.has(basis)) {
			this.rankings.set(basis, [...this.profile.functions].sort((a, b) => basis.self(of(b)) - basis.self(of(a)) ||
				of(b).blockedSelf - of(a).blockedSelf || basis.total(of(b)) - basis.total(of(a)) ||
				of(b).calls - of(a).calls));
		}
		return this.rankings.get(basis);
	}
}
