// Builds elements. Strings only ever become text nodes, so names from a profile cannot become markup.
/* global showAmount */
/* exported el, svg, byId, onKeys, card, notice, tiles, warningList, meter, swatch */

// ATTRIBUTES may hold listeners ("onclick") and a "style" object. Null and false are left out, children too.
function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (name === "style") {
			Object.assign(node.style, value);
		} else if (name.startsWith("on")) {
			node.addEventListener(name.slice(2), value);
		} else if (value !== null && value !== false) {
			node.setAttribute(name, value);
		}
	}
	for (const child of children.flat(2)) {
		if (child !== null && child !== false) {
			node.append(child);
		}
	}
	return node;
}

function el(tag, attributes = {}, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function byId(id) {
	return document.getElementById(id);
}

// ACTIONS maps the name of a key to a function, which may return false to leave the key to others.
function onKeys(node, actions) {
	node.addEventListener("keydown", (event) => {
		const action = actions[event.key];
		if (action && !event.ctrlKey && !event.metaKey && !event.altKey && action(event) !== false) {
			event.preventDefault();
			event.stopPropagation();
		}
	});
}

function card(title, remark, ...children) {
	return el("section", { class: "card" },
		el("div", { class: "card-head" }, el("h2", {}, title), el("span", { class: "faint" }, remark)), ...children);
}

function notice(text) {
	return el("p", { class: "notice" }, text);
}

function meter(fraction, colour) {
	const width = `${100 * Math.min(1, fraction || 0)}%`;
	return el("span", { class: "meter" }, el("span", { style: { width, background: colour } }));
}

function swatch(library) {
	return el("span", { class: "swatch", style: { background: library.colour } });
}

// Each row is [name, value, remark], [name, an element], or false.
function tiles(rows) {
	return el("dl", { class: "tiles" }, rows.filter(Boolean).map(([name, value, remark]) => el("div", { class: "card" },
		el("dt", {}, name), el("dd", {}, remark === undefined ? value
			: [el("strong", {}, value), el("span", { class: "faint" }, remark)]))));
}

function warningList(warnings) {
	return warnings.length > 0 && el("details", { class: "notice", open: warnings.length <= 2 && "" },
		el("summary", {}, showAmount(warnings.length, "warning")),
		el("ul", {}, warnings.map((warning) => el("li", {}, warning))));
}
