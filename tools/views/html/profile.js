// Turns the rows that data.c wrote into objects that refer to each other.
/* global Contexts, giveKeys, setTimeUnits */
/* exported readProfile, readTime */

const LIBRARY_COLOURS = 8;

function readTime(value) {
	if (value === null) {
		return null;
	}
	return Array.isArray(value) ? { ns: value[0], error: value[1], estimated: true, bound: Boolean(value[2]) }
		: { ns: value, error: 0, estimated: false, bound: false };
}

function readFunction(row, index, libraries) {
	const [library, address, shortName, name, listed, active, counted, reason, calls, cpuSelf, cpuTotal, wallSelf,
		wallTotal, median = null, p99 = null, longest = null] = row;
	return {
		index, library: libraries[library], address, shortName, name: name || shortName, listed, active, counted,
		reason, nameless: shortName.startsWith(`${libraries[library].name}+0x`), callers: [], callees: [],
		whole: { ran: Boolean(active), calls, cpuSelf, cpuTotal, wallSelf: readTime(wallSelf),
			wallTotal: readTime(wallTotal), median, p99, longest },
	};
}

function readArc([caller, callee, tail, calls, cpu, wall], index, functions) {
	const arc = { index, caller: functions[caller], callee: functions[callee], tail: Boolean(tail),
		whole: { seen: true, calls, cpu, wall: readTime(wall) } };
	arc.caller.callees.push(arc);
	arc.callee.callers.push(arc);
	return arc;
}

// The heaviest libraries get a colour each, which stays the same in every view. The runtime is grey.
function colourLibraries(libraries, functions) {
	const weights = libraries.map(() => 0);
	for (const { library, whole } of functions) {
		weights[library.index] += whole.cpuSelf + whole.cpuTotal / 100 + (whole.wallSelf?.ns ?? 0) / 1e3 +
			whole.calls / 1e3;
	}
	const ranked = libraries.filter((library) => !library.runtime)
		.sort((a, b) => b.selected - a.selected || weights[b.index] - weights[a.index]);
	for (const library of libraries) {
		library.colourName = "--series-runtime";
	}
	ranked.forEach((library, rank) => {
		library.colourName = rank < LIBRARY_COLOURS ? `--series-${rank + 1}` : "--series-other";
	});
	for (const library of libraries) {
		library.colour = `var(${library.colourName})`;
	}
}

function readProfile(data) {
	const libraries = data.libraries.map(([name, path, selected, runtime], index) =>
		({ index, name, path, selected, runtime }));
	const functions = data.functions.map((row, index) => readFunction(row, index, libraries));
	const arcs = data.arcs.map((row, index) => readArc(row, index, functions));
	const processes = data.processes.map(([pid, rank, command, host, ending], index) =>
		({ index, pid, rank, command, host, ending, threads: [] }));
	const threads = data.threads.map(([process, tid, count, name, start, end, cpu, calls], index) =>
		({ index, process: processes[process], tid, count, name, start, end, cpu, calls }));
	const contexts = new Contexts(data.contexts, { threads, functions, arcs });
	const timelines = data.timelines.map(([thread, library, ...buckets]) =>
		({ thread: threads[thread], library: libraries[library], buckets }));
	for (const thread of threads) {
		thread.process.threads.push(thread);
	}
	giveKeys(libraries, ({ name }) => name);
	giveKeys(threads, ({ tid }) => `tid-${tid}`);
	colourLibraries(libraries, functions);
	setTimeUnits(data.timeUnits);
	return { ...data, libraries, functions, arcs, processes, threads, contexts, timelines, sampled: data.period > 0 };
}
