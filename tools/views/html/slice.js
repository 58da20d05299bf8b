// The figures of all threads, or of some. Every view reads its numbers from a slice.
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

function newFrame(fn, parent) {
	return { fn, parent, depth: parent ? parent.depth + 1 : 0, children: [], self: 0, total: 0, start: 0 };
}

// Merges the threads' stacks. Returns the frames, the root first and each parent before its children.
function mergeContexts(profile, includes) {
	const frames = [newFrame(null, null)];
	const frameOfContext = new Int32Array(profile.contexts.length);
	const known = new Map();
	profile.contexts.forEach(([thread, parentContext, fn, self], index) => {
		if (!includes(thread)) {
			return;
		}
		const parent = parentContext < 0 ? 0 : frameOfContext[parentContext];
		const key = parent * profile.functions.length + fn;
		if (!known.has(key)) {
			known.set(key, frames.length);
			frames.push(newFrame(profile.functions[fn], frames[parent]));
		}
		frameOfContext[index] = known.get(key);
		frames[frameOfContext[index]].self += self;
	});
	return frames;
}

// Sums the totals and lays each frame's children side by side, the heaviest first.
function arrangeFrames(frames) {
	for (let i = frames.length - 1; i > 0; i--) {
		const frame = frames[i];
		frame.total += frame.self;
		frame.parent.total += frame.total;
		if (frame.total) {
			frame.parent.children.push(frame);
		}
	}
	for (const frame of frames) {
		let start = frame.start;
		frame.children.sort((a, b) => b.total - a.total || a.fn.index - b.fn.index);
		for (const child of frame.children) {
			child.start = start;
			start += child.total;
		}
	}
	return frames[0];
}

class Slice {
	// THREADS is a Set of indexes, or null for all.
	constructor(profile, threads) {
		this.profile = profile;
		this.threads = threads;
		this.root = arrangeFrames(mergeContexts(profile, (thread) => this.includes(thread)));
		this.functions = profile.functions.map((fn) => fn.whole);
		this.arcs = profile.arcs.map((arc) => arc.whole);
		if (threads) {
			this.sumShares();
			this.sumSamples();
		}
		this.sumLibraries();
		this.basis = BASES[profile.basis];
	}

	includes(thread) {
		return !this.threads || this.threads.has(thread);
	}

	// Percentiles are not kept by thread.
	sumShares() {
		this.functions = this.functions.map(() => ({ calls: 0, cpuSelf: 0, cpuTotal: 0, wallSelf: null,
			wallTotal: null, median: null, p99: null, longest: null }));
		this.arcs = this.arcs.map(() => ({ calls: 0, cpu: 0, wall: null }));
		for (const [thread, fn, calls, wallSelf, wallTotal] of this.profile.functionShares) {
			if (this.includes(thread)) {
				const sum = this.functions[fn];
				sum.calls += calls;
				sum.wallSelf = addTimes(sum.wallSelf, readTime(wallSelf));
				sum.wallTotal = addTimes(sum.wallTotal, readTime(wallTotal));
			}
		}
		for (const [thread, arc, calls, wall] of this.profile.arcShares) {
			if (this.includes(thread)) {
				this.arcs[arc].calls += calls;
				this.arcs[arc].wall = addTimes(this.arcs[arc].wall, readTime(wall));
			}
		}
	}

	// Calls VISIT(frame, key) for each frame that has no ancestor with the same KEY_OF(frame), so that recursion
	// counts once. Frames come in order of their start, so an earlier one is an ancestor if it has not ended.
	visitOutermost(keyOf, visit) {
		const ends = new Map();
		const pending = [...this.root.children].reverse();
		while (pending.length) {
			const frame = pending.pop();
			const key = keyOf(frame);
			if (frame.start >= (ends.get(key) ?? 0)) {
				ends.set(key, frame.start + frame.total);
				visit(frame, key);
			}
			for (let i = frame.children.length - 1; i >= 0; i--) {
				pending.push(frame.children[i]);
			}
		}
	}

	sumSamples() {
		const pair = (caller, callee) => caller.index * this.functions.length + callee.index;
		const arcOfPair = new Map();
		for (const arc of this.profile.arcs) {
			if (arc.whole.cpu) {
				arcOfPair.set(pair(arc.caller, arc.callee), this.arcs[arc.index]);
			}
		}
		for (const [thread, , fn, self] of this.profile.contexts) {
			this.functions[fn].cpuSelf += this.includes(thread) ? self : 0;
		}
		this.visitOutermost((frame) => frame.fn, (frame, fn) => {
			const arc = frame.parent.fn && arcOfPair.get(pair(frame.parent.fn, fn));
			this.functions[fn.index].cpuTotal += frame.total;
			if (arc) {
				arc.cpu += frame.total;
			}
		});
	}

	sumLibraries() {
		const empty = () => ({ calls: 0, counted: false, cpuSelf: 0, cpuTotal: 0, wallSelf: null });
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
		this.visitOutermost((frame) => frame.fn.library, (frame, library) => {
			this.libraries[library.index].cpuTotal += frame.total;
		});
	}

	// FUNCTIONS, the heaviest first.
	ranked(functions) {
		const of = (fn) => this.functions[fn.index];
		return [...functions].sort((a, b) => this.basis.self(of(b)) - this.basis.self(of(a)) ||
			this.basis.total(of(b)) - this.basis.total(of(a)) || of(b).calls - of(a).calls);
	}
}
