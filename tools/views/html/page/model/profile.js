// Turns the rows that data.c wrote into objects that refer to each other.
/* global Contexts, Events, giveKeys, setTimeUnits */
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
	const [library, address, shortName, name, listed, folded, active, counted, reason, calls, cpuSelf, cpuCharged,
		cpuTotal, blockedSelf, blockedTotal, wallSelf, wallTotal, median = null, p99 = null, longest = null] = row;
	return {
		index, library: libraries[library], address, shortName, name: name || shortName, listed, folded, active,
		counted, reason, nameless: shortName.startsWith(`${libraries[library].name}+0x`), language: "native",
		lines: [], callers: [], callees: [],
		whole: { ran: Boolean(active), calls, cpuSelf, cpuCharged, cpuTotal, blockedSelf, blockedTotal,
			wallSelf: readTime(wallSelf), wallTotal: readTime(wallTotal), median, p99, longest },
	};
}

function readLanguages({ languages, pythonLines }, functions) {
	for (const [fn, language, file, line] of languages) {
		Object.assign(functions[fn], { language, file, line });
	}
	for (const [fn, line, cpu, blocked, charged] of pythonLines) {
		functions[fn].lines.push({ fn: functions[fn], line, cpu, blocked, charged });
	}
}

// Returns the arcs, and a function that gives the one that a stack shows, which it adds if need be.
function readArcs(rows, functions) {
	const arcs = [];
	const byEnds = new Map();
	const key = (caller, callee) => caller.index * functions.length + callee.index;
	const add = (caller, callee, tail, whole) => {
		const arc = { index: arcs.length, caller, callee, tail, whole };
		arcs.push(arc);
		caller.callees.push(arc);
		callee.callers.push(arc);
		// A stack does not show a tail call, so it joins the plain arc if there is one.
		if (!tail || !byEnds.has(key(caller, callee))) {
			byEnds.set(key(caller, callee), arc);
		}
		return arc;
	};
	for (const [caller, callee, tail, calls, cpu, blocked, wall] of rows) {
		add(functions[caller], functions[callee], tail, { seen: true, calls, cpu, blocked, wall: readTime(wall) });
	}
	return [arcs, (caller, callee) => byEnds.get(key(caller, callee)) ??
		add(caller, callee, false, { seen: false, calls: 0, cpu: 0, blocked: 0, wall: null })];
}

// Times count from the run's start, where ORIGIN is that of the profile.
function readThread([process, tid, count, name, start, end, cpu, calls, ...states], index, processes, origin) {
	const [life, running, blocked, noCore, unseen, idle] = states;
	const thread = { index, process: processes[process], tid, count, name, start: origin + start, end: origin + end,
		cpu, calls, states: states.length ? { life, running, blocked, noCore, unseen, idle } : null };
	thread.process.threads.push(thread);
	return thread;
}

function readNodes(rows, threads, functions) {
	const nodes = [];
	for (const [thread, parent, fn, charged, cpu = 0, blocked = 0, noCore = 0] of rows) {
		nodes.push({ index: nodes.length, thread: threads[thread], parent: nodes[parent] ?? null, fn: functions[fn],
			cpu, blocked, noCore });
		nodes.at(-1).charged = nodes[charged];
	}
	return nodes;
}

// The heaviest libraries get a colour each, which stays the same in every view. The runtime is grey.
function colourLibraries(libraries, functions) {
	const weights = libraries.map(() => 0);
	for (const { library, whole } of functions) {
		weights[library.index] += whole.cpuCharged + whole.cpuTotal / 100 +
			(whole.blockedSelf + (whole.wallSelf?.ns ?? 0) + whole.calls) / 1e3;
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
	const libraries = data.libraries.map(([name, path, selected, runtime, recorder], index) =>
		({ index, name, path, selected, runtime, recorder }));
	const functions = data.functions.map((row, index) => readFunction(row, index, libraries));
	const [arcs, arcBetween] = readArcs(data.arcs, functions);
	const processes = data.processes.map(([pid, rank, command, title, host, ending], index) =>
		({ index, pid, rank, command, title, host, ending, threads: [] }));
	const threads = data.threads.map((row, index) => readThread(row, index, processes, data.since));
	const nodes = readNodes(data.contexts, threads, functions);
	const contexts = new Contexts(nodes, functions, arcBetween);
	const waits = data.waits.map(([context, call, kind, threadCount, count, open, blocked, idle, estimated, atLeast]) =>
		({ context, call: functions[call], kind, threadCount, count, open, blocked, idle, estimated, atLeast }));
	const files = data.files.map(([path, isPath, fn, reads, writes, bytesRead, bytesWritten, wall]) =>
		({ path, isPath, fn: functions[fn], reads, writes, bytesRead, bytesWritten, wall }));
	const slowest = data.slowest.map(([fn, caller, thread, tid, start, wall, usual, blocked, open, since, until]) =>
		({ fn: functions[fn], caller: functions[caller] ?? null, thread: threads[thread], tid, start,
			wall: readTime(wall), usual: readTime(usual), blocked, open, range: { since, until } }));
	const timelines = data.timelines.map(([thread, library, ...buckets]) =>
		({ thread: threads[thread], library: libraries[library], buckets }));
	readLanguages(data, functions);
	giveKeys(libraries, ({ name }) => name);
	giveKeys(threads, ({ tid }) => `tid-${tid}`);
	colourLibraries(libraries, functions);
	setTimeUnits(data.timeUnits);
	return { ...data, libraries, functions, arcs, processes, threads, contexts, waits, files, slowest, timelines,
		history: new Events(data.history, nodes, waits), sampled: data.period > 0,
		span: { since: data.since, until: data.since + data.elapsed } };
}
