// The calling-context tree: a node for each stack of each thread, and for each start of one. Parents come first.
/* exported Contexts */

class Contexts {
	constructor(rows, { threads, functions, arcs }) {
		this.functions = functions;
		this.arcs = arcs;
		this.nodes = [];
		for (const [thread, parent, fn, cpu] of rows) {
			this.nodes.push({ index: this.nodes.length, thread: threads[thread], parent: this.nodes[parent] ?? null,
				fn: functions[fn], cpu });
		}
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

	// By node: the arc that leads to it. A stack does not show a tail call, so it joins the plain arc if there is one.
	get arcsInto() {
		if (!this.arcOfNode) {
			const pair = (caller, callee) => caller.index * this.functions.length + callee.index;
			const arcs = new Map([...this.arcs.filter(({ tail }) => tail), ...this.arcs.filter(({ tail }) => !tail)]
				.map((arc) => [pair(arc.caller, arc.callee), arc]));
			this.arcOfNode = this.nodes.map(({ parent, fn }) => parent && arcs.get(pair(parent.fn, fn)));
		}
		return this.arcOfNode;
	}
}
