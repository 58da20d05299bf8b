// The sentences that the overview leads with. soprof-report chose the functions, as for its text, so they hold only
// while no filter differs from its command line.
/* global el, showAmount, showBlocked, showShare */
/* exported answerCard */

function symbolOf({ shortName }) {
	return el("span", { class: "symbol" }, shortName);
}

function topSentence(app) {
	const { slice, profile: { answer, functions } } = app;
	const [top, caller, branch] = answer.functions.map((index) => functions[index]);
	if (!top) {
		return [];
	}
	const link = (fn) => app.functionLink(fn, { class: "plain" }, symbolOf(fn));
	const basis = slice.leadingBasisFor(app.library);
	const share = showShare(basis.self(slice.functions[top.index]), basis.self(slice.all));
	if (answer.standsOut) {
		return ["Look at ", link(top), `: ${share} of the ${basis.timed ? basis.phrase : "CPU time"}`,
			...(caller ? [top.callers.length > 1 ? ", mainly called by " : ", called by ", link(caller)] : []), ". "];
	}
	return [`No function stands out: the largest has ${share}. `, ...(branch ? ["Look under ", link(branch),
		`, which has ${showShare(branch.whole.cpuTotal, slice.all.cpuSelf)} with all that it calls. `] : [])];
}

function waitSentence(app) {
	const { answer, functions, hasWaits } = app.profile;
	if (!answer.waiter) {
		return [];
	}
	const [index, call, threads, blocked, estimated, atLeast] = answer.waiter;
	const fn = functions[index];
	return [
		answer.mostlyWaits ? "The time goes to waiting: " : "The run also waits: ",
		hasWaits ? app.link({ view: "waits" }, { class: "plain" }, symbolOf(fn))
			: app.functionLink(fn, { class: "plain" }, symbolOf(fn)),
		` is ${hasWaits ? "blocked" : "off the CPU"} for ${showBlocked({ blocked, estimated, atLeast })}`,
		threads > 1 && ` over ${showAmount(threads, "thread")}`,
		functions[call]?.nameless === false && [" in ", symbolOf(functions[call])],
		answer.hung ? ", and still was when its process ended." : ".",
	];
}

function answerCard(app) {
	const { slice, search, defaults, profile: { answer } } = app;
	if (slice.threads || slice.range || search || (app.library?.key ?? "") !== defaults.library) {
		return false;
	}
	const words = [
		answer.mostlyIdle && "The program is mostly idle: its threads wait for work. ",
		...(answer.mostlyWaits ? [] : topSentence(app)),
		...waitSentence(app),
	].filter(Boolean);
	return words.length > 0 && el("p", { class: "card answer" }, words);
}
