// The search box and the two lists that narrow every view.
/* global el, giveKeys, showAmount, showDuration */
/* exported Chooser, libraryChoices, parseSearch, processName, threadChoices, threadName */

const MOST_CHOICES_IN_GROUP = 1000;
const LONGEST_LABEL = 80;

function threadName({ name, tid, count }) {
	return `${name || "thread"} ${count > 1 ? `(${showAmount(count, "thread")})` : tid}`;
}

function processName({ pid, rank, title }) {
	return `${rank >= 0 ? `rank ${rank}, ` : ""}pid ${pid}: ${title}`;
}

// "a b|c" asks for a and b, or c. A bar with nothing on one side is part of a name, as in "operator||".
function matchWords(text) {
	const wordsOf = (part) => part.toLowerCase().split(/\s+/).filter(Boolean);
	const parts = text.split("|").map(wordsOf);
	const alternatives = parts.every(({ length }) => length) ? [wordsOf(text), ...parts] : [wordsOf(text)];
	return ({ name }) => {
		const lower = name.toLowerCase();
		return alternatives.some((words) => words.every((word) => lower.includes(word)));
	};
}

// Returns null if TEXT asks for nothing. Else `matches` tests anything that has a name, and `hint` is what to say if
// nothing passes.
function parseSearch(text) {
	const [, expression, flags] = /^\/(.+)\/(i?)$/.exec(text.trim()) ?? [];
	if (!expression) {
		const hint = /[\^$*+?[\\]|^\//.test(text)
			? "A regular expression goes between slashes, as in /^get.*Tile$/." : "";
		return text.trim() ? { matches: matchWords(text), hint } : null;
	}
	try {
		const pattern = new RegExp(expression, flags);
		return { matches: ({ name, shortName = name }) => pattern.test(shortName) || pattern.test(name), hint: "" };
	} catch {
		return { matches: matchWords(text), hint: "What is between the slashes is not a valid regular expression." };
	}
}

// A choice is { key, group, label, value }. The first of a list is no choice at all.
function libraryChoices(slice) {
	const used = new Set(slice.profile.functions.filter(({ active }) => active).map(({ library }) => library));
	const weight = (library) => slice.basisFor(null).self(slice.libraries[library.index]);
	const libraries = slice.profile.libraries.filter((library) => used.has(library) || library.selected)
		.sort((a, b) => weight(b) - weight(a));
	return [{ key: "", label: "All libraries", value: null },
		...libraries.map((value) => ({ key: value.key, label: value.name, value }))];
}

// Each value is a Set of threads.
function threadChoices(profile) {
	const section = (group, entries) => entries.map(([key, label, threads]) => {
		const cpu = threads.reduce((sum, thread) => sum + thread.cpu, 0);
		return { key, group, cpu, label: profile.sampled ? `${label} (${showDuration(cpu)})` : label,
			value: new Set(threads) };
	}).sort((a, b) => b.cpu - a.cpu);
	const byName = new Map(profile.threads.map(({ name }) => [name, []]));
	for (const thread of profile.threads) {
		byName.get(thread.name).push(thread);
	}
	const namesakes = [...byName].filter(([, { length }]) => length > 1 && length < profile.threads.length);
	const processes = giveKeys(profile.processes.length > 1 ? profile.processes : [], ({ pid }) => `pid-${pid}`);
	return [
		{ key: "", label: "All threads", value: null },
		...section("Processes", processes.map((process) =>
			[process.key, processName(process).slice(0, LONGEST_LABEL), process.threads])),
		...section("Threads by name", namesakes.map(([name, threads]) =>
			[`name-${name}`, `${name}: ${showAmount(threads.length, "thread")}`, threads])),
		...section("Threads", profile.threads.map((thread) => [thread.key, threadName(thread), [thread]])),
	];
}

class Chooser {
	// Calls CHOOSE(key) when the user picks from SELECT.
	constructor(select, choices, choose) {
		this.select = select;
		this.choices = new Map(choices.map((choice) => [choice.key, choice]));
		let parent = select;
		for (const { key, group, label } of choices) {
			if (group && parent.label !== group) {
				parent = select.appendChild(el("optgroup", { label: group }));
			}
			if (parent.childElementCount < MOST_CHOICES_IN_GROUP) {
				parent.append(el("option", { value: key }, label));
			}
		}
		select.addEventListener("change", () => choose(select.value));
	}

	// Shows the choice that has KEY, and returns its value.
	show(key) {
		const choice = this.choices.get(key) ?? this.choices.get("");
		this.select.value = choice.key;
		if (this.select.selectedIndex < 0) {
			this.select.append(el("option", { value: choice.key, selected: "" }, choice.label));
		}
		this.select.classList.toggle("active", choice.value !== null);
		return choice.value;
	}
}
