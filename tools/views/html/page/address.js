// All that the user has chosen is a flat object of strings, the state, and the address's fragment holds it:
// "#graph?function=12&library=libz.so.1". So Back works, and a link shows its reader the same screen.
/* exported readAddress, writeAddress, giveKeys */

// What the fragment leaves out is as in DEFAULTS.
function readAddress(fragment, defaults) {
	const [, view, query] = /^#?([^?]*)\??(.*)$/.exec(fragment);
	return { ...defaults, ...Object.fromEntries(new URLSearchParams(query)), view: view || defaults.view };
}

function writeAddress({ view, ...choices }, defaults) {
	const query = new URLSearchParams(Object.entries(choices)
		.filter(([name, value]) => value !== (defaults[name] ?? "")).sort()).toString();
	return `#${view}${query && "?"}${query}`;
}

// Gives each of ITEMS the `key` by which an address names it: NAME_OF(item), numbered if that is taken.
function giveKeys(items, nameOf) {
	const uses = new Map();
	for (const item of items) {
		const name = nameOf(item);
		uses.set(name, (uses.get(name) ?? 0) + 1);
		item.key = uses.get(name) > 1 ? `${name}~${uses.get(name)}` : name;
	}
	return items;
}
