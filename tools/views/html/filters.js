// The search box and the two lists that narrow every view.
/* global el, processName, threadName, showAmount, showDuration */
/* exported parseSearch, threadChoices, fillSelect */

const MOST_THREAD_CHOICES = 1000;

// Returns a test for anything that has a name, or null if the text asks for nothing.
function parseSearch(text) {
	const expression = /^\/(.+)\/$/.exec(text.trim());
	if (expression) {
		try {
			const pattern = new RegExp(expression[1]);
			return ({ name, shortName }) => pattern.test(shortName) || pattern.test(name);
		} catch {
			// A broken expression is searched for as it stands.
		}
	}
	const words = text.toLowerCase().split(/\s+/).filter(Boolean);
	return words.length ? ({ name }) => words.every((word) => name.toLowerCase().includes(word)) : null;
}

// Each choice is { group, label, value }, and its value a list of threads.
function threadChoices(profile) {
	const cpuOf = (threads) => threads.reduce((sum, { cpu }) => sum + cpu, 0);
	const section = (group, entries) => entries.sort(([, a], [, b]) => cpuOf(b) - cpuOf(a))
		.slice(0, MOST_THREAD_CHOICES).map(([label, value]) =>
			({ group, label: profile.sampled ? `${label} (${showDuration(cpuOf(value))})` : label, value }));
	const byName = new Map(profile.threads.map(({ name }) => [name, []]));
	for (const thread of profile.threads) {
		byName.get(thread.name).push(thread);
	}
	const namesakes = [...byName].filter(([, { length }]) => length > 1 && length < profile.threads.length);
	const processes = profile.processes.length > 1 ? profile.processes : [];
	return [
		{ label: "All processes and threads", value: null },
		...section("Processes", processes.map((process) => [processName(process), process.threads])),
		...section("Threads by name", namesakes.map(([name, threads]) =>
			[`${name}: ${showAmount(threads.length, "thread")}`, threads])),
		...section("Threads", profile.threads.map((thread) => [threadName(thread), [thread]])),
	];
}

// Returns a function that makes the last choice whose value passes a test, as if the user had.
function fillSelect(select, choices, choose) {
	let parent = select;
	for (const { group, label } of choices) {
		if (group && parent.label !== group) {
			parent = select.appendChild(el("optgroup", { label: group }));
		}
		parent.append(el("option", {}, label));
	}
	const apply = () => {
		select.classList.toggle("active", select.selectedIndex > 0);
		choose(choices[select.selectedIndex].value);
	};
	select.addEventListener("change", apply);
	return (test) => {
		select.selectedIndex = Math.max(0, choices.map(({ value }) => test(value)).lastIndexOf(true));
		apply();
	};
}
