// The calling-context tree: a node for each stack of each thread, and for each start of one. Parents come first.
// A node is { index, thread, parent, fn, charged }, the last being the node to which its own time is charged.
/* exported Contexts */

class Contexts {
	// ARC_BETWEEN(caller, callee) finds or makes an arc.
	constructor(nodes, functions, arcBetween) {
		Object.assign(this, { nodes, functions });
		this.arcsInto = nodes.map(({ parent, fn }) => parent && arcBetween(parent.fn, fn));
	}

	// From each node's own weight, that with its descendants'.
	totals(weights) {
		const totals = Float64Array.from(weights);
		for (let i = totals.length - 1; i >= 0; i--) {
			const { parent } = this.nodes[i];
			if (parent) {
				totals[parent.index] += totals[i];
			}
		}
		return totals;
	}

	// By node: whether its stack holds a function that passes TEST.
	holding(test) {
		const passes = this.functions.map(test);
		const holds = new Uint8Array(this.nodes.length);
		for (const { index, parent, fn } of this.nodes) {
			holds[index] = passes[fn.index] || (parent !== null && holds[parent.index]);
		}
		return holds;
	}

	// By node: whether no ancestor has the same KEY_OF(function). Totals are sums over these, so that recursion
	// counts once.
	outermost(keyOf) {
		const children = this.nodes.map(() => []);
		const pending = [];
		for (const node of this.nodes) {
			(node.parent ? children[node.parent.index] : pending).push(node);
		}
		const outermost = new Uint8Array(this.nodes.length);
		const active = new Set();
		while (pending.length) {
			const node = pending.pop();
			const key = keyOf(node.fn);
			// An outermost node is met a second time, after its descendants.
			if (outermost[node.index]) {
				active.delete(key);
				continue;
			}
			if (!active.has(key)) {
				active.add(key);
				outermost[node.index] = 1;
				pending.push(node);
			}
			children[node.index].forEach((child) => pending.push(child));
		}
		return outermost;
	}

	get outermostOfFunction() {
		return this.firstOfFunction ??= this.outermost((fn) => fn);
	}

	get outermostOfLibrary() {
		return this.firstOfLibrary ??= this.outermost((fn) => fn.library);
	}
}
