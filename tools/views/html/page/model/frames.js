// The frames of a flame graph: the threads' stacks, merged and laid out.
/* exported Frames */

function newFrame(node, parent) {
	return { node, fn: node?.fn ?? null, parent, depth: parent ? parent.depth + 1 : 0, children: [], self: 0, total: 0,
		start: 0 };
}

class Frames {
	// WEIGHTS has each context's own weight.
	constructor(contexts, weights) {
		const frames = [newFrame(null, null)];
		const known = new Map();
		const placeOfNode = new Int32Array(contexts.nodes.length);
		for (const node of contexts.nodes) {
			const parent = node.parent ? placeOfNode[node.parent.index] : 0;
			const key = parent * contexts.functions.length + node.fn.index;
			if (!known.has(key)) {
				known.set(key, frames.length);
				frames.push(newFrame(node, frames[parent]));
			}
			placeOfNode[node.index] = known.get(key);
			frames[placeOfNode[node.index]].self += weights[node.index];
		}
		Object.assign(this, { frames, placeOfNode, root: frames[0] });
		this.arrange();
	}

	// Sums the totals and lays each frame's children side by side, the heaviest first.
	arrange() {
		for (let i = this.frames.length - 1; i >= 0; i--) {
			const frame = this.frames[i];
			frame.total += frame.self;
			if (frame.total && frame.parent) {
				frame.parent.total += frame.total;
				frame.parent.children.push(frame);
			}
		}
		for (const frame of this.frames) {
			let start = frame.start;
			frame.children.sort((a, b) => b.total - a.total || a.fn.index - b.fn.index);
			for (const child of frame.children) {
				child.start = start;
				start += child.total;
			}
		}
	}

	// An address names a frame by one of its contexts, which stay the same under every filter.
	static keyOf(frame) {
		return String(frame.node?.index ?? "");
	}

	// The frame that KEY names, or the root if the filters have left nothing of it.
	find(key) {
		const frame = this.frames[this.placeOfNode[key]];
		return frame?.total ? frame : this.root;
	}
}
