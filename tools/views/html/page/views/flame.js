// The flame graph, outermost frames at the top. It paints only the frames in sight that are wide enough to see.
/* global Frames, el, notice, onKeys, shortPlace, swatch, showDuration, showShare */
/* exported FlameView */

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.5;
const FRAME_PADDING = 4;
const ROWS_BELOW_HOTTEST = 3;
const READABLE_SHARE = 0.1;
const LEGEND_LIBRARIES = 4;
const MEASURES = {
	cpu: { title: "CPU", phrase: "CPU time", hint: "Time on a CPU, from samples", isKnown: () => true },
	blocked: { title: "Blocked", phrase: "blocked time", hint: "Time asleep in system calls, summed over threads",
		isKnown: ({ hasWaits }) => hasWaits },
	wall: { title: "Wall", phrase: "wall time", hint: "Both, and the time without a core",
		isKnown: ({ hasWaits, sampled }) => hasWaits && sampled },
};

// Shortens a name from the left, since a C++ name ends with what matters.
function fitName(name, room) {
	if (name.length <= room) {
		return name;
	}
	const last = name.slice(name.lastIndexOf("::") + 1).replace(/^:/, "");
	if (room < 3) {
		return "";
	}
	return last.length < room ? `…${name.slice(1 - room)}` : `${last.slice(0, room - 1)}…`;
}

// The frame above already says what a nameless function is under. A file and line are given if there is ROOM.
function frameName({ fn }, room) {
	if (!fn || fn.nameless) {
		return fitName(fn ? `${fn.library.name}+${fn.address}` : "all", room);
	}
	const placed = fn.shortName + shortPlace(fn);
	return placed.length <= room ? placed : fitName(fn.shortName, room);
}

// The frame that ends the chain of heaviest callees, or the last of them that is wide enough to read.
function hottestFrame(root) {
	let frame = root;
	while (frame.children[0]?.total > Math.max(frame.self, root.total * READABLE_SHARE)) {
		frame = frame.children[0];
	}
	return frame;
}

class FlameView {
	constructor(app) {
		this.app = app;
		this.canvas = el("canvas", {
			onmousemove: (event) => this.point(this.frameAt(event)),
			onmouseleave: () => this.point(null),
			onclick: (event) => event.detail < 2 && this.zoomTo(this.frameAt(event)),
			ondblclick: () => this.openCurrent(),
		});
		this.sheet = el("div", {}, this.canvas);
		this.focusTarget = el("div", { class: "flame", tabindex: 0, role: "application", "aria-label": "Flame graph",
			onscroll: () => this.paint(), onfocus: () => this.paint(), onblur: () => this.paint() }, this.sheet);
		this.measures = el("span", { class: "measures" });
		this.summary = el("span", { class: "faint" });
		this.legend = el("span", { class: "legend" });
		this.reset = el("button", { type: "button", onclick: () => this.zoomTo(this.root) }, "Zoom out");
		this.status = el("p", { class: "status one-line", role: "status" });
		this.excuse = notice("");
		this.node = el("section", { class: "card fill" },
			el("div", { class: "card-head" }, el("h2", {}, "Flame graph"), this.measures, this.summary, this.legend,
				this.reset),
			this.excuse, this.focusTarget, this.status);
		onKeys(this.focusTarget, {
			ArrowDown: () => this.moveTo(this.current.children[0]),
			ArrowUp: () => this.moveTo(this.current.parent),
			ArrowLeft: () => this.moveTo(this.sibling(-1)),
			ArrowRight: () => this.moveTo(this.sibling(1)),
			Enter: () => this.zoomTo(this.current),
			Escape: () => this.zoom !== this.root && this.zoomTo(this.root),
			g: () => this.openCurrent(),
		});
		new ResizeObserver(() => this.paint()).observe(this.focusTarget);
	}

	// With a library chosen, the whole stacks that pass through it, as in the exports.
	weigh() {
		const { slice: { contexts, weights }, library } = this.app;
		const all = weights[this.measure];
		const kept = library && contexts.holding((fn) => fn.library === library);
		this.whole = all.reduce((sum, ns) => sum + ns, 0);
		this.weights = kept ? all.map((ns, i) => ns * kept[i]) : all;
		this.frames = new Frames(contexts, this.weights);
		this.root = this.frames.root;
		this.legend.replaceChildren(...this.heaviestLibraries().map((each) =>
			el("span", {}, swatch(each), each.runtime ? "runtime" : each.name)));
	}

	heaviestLibraries() {
		const { contexts } = this.app.slice;
		const totals = contexts.totals(this.weights);
		const weights = new Map();
		for (const { index, fn: { library } } of contexts.nodes) {
			if (totals[index] && contexts.outermostOfLibrary[index]) {
				weights.set(library, (weights.get(library) ?? 0) + totals[index]);
			}
		}
		const libraries = [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a));
		return [...libraries.filter(({ runtime }) => !runtime).slice(0, LEGEND_LIBRARIES),
			...libraries.filter(({ runtime }) => runtime).slice(0, 1)];
	}

	summarise() {
		const { library, search, slice: { contexts } } = this.app;
		const { phrase } = MEASURES[this.measure];
		const share = (ns) => `${showShare(ns, this.whole)} of the ${phrase}`;
		if (search) {
			const matched = contexts.holding(search.matches);
			const sum = this.weights.reduce((total, ns, i) => total + ns * matched[i], 0);
			return sum ? `matches hold ${share(sum)}` : `no frame matches. ${search.hint}`;
		}
		return library ? `stacks through ${library.name}: ${share(this.root.total)}` : "click to zoom";
	}

	render() {
		const { slice, library, profile, state } = this.app;
		const known = Object.keys(MEASURES).filter((name) => MEASURES[name].isKnown(profile));
		this.measure = known.includes(state.measure) ? state.measure : this.app.defaults.measure;
		this.measures.replaceChildren(...known.map((name) => this.app.link({ measure: name, zoom: "", row: "" },
			{ title: MEASURES[name].hint, "aria-current": name === this.measure && "true" }, MEASURES[name].title)));
		const inputs = [slice, library, this.measure];
		if (inputs.some((input, i) => input !== this.inputs?.[i])) {
			this.inputs = inputs;
			this.weigh();
		}
		this.summary.textContent = this.summarise();
		this.status.hidden = !this.root.total;
		this.excuse.hidden = this.root.total > 0 && profile.hasStacks;
		this.excuse.textContent = this.root.total ? "This kind of file holds no stacks, so each is one frame deep."
			: this.whyEmpty();
		const zoom = this.frames.find(state.zoom);
		this.reset.disabled = zoom === this.root;
		if (zoom !== this.zoom) {
			this.zoom = this.current = zoom;
			this.pointed = null;
			this.describe(zoom);
			this.paint();
			this.focusTarget.scrollTop = this.firstRow() * FRAME_HEIGHT;
		}
		this.paint();
	}

	whyEmpty() {
		return this.measure === "blocked" ? this.app.blameFilters("wait") ?? "No system call blocked."
			: this.app.whyNoSamples();
	}

	// In a deep graph the first screen would hold nothing but the way to the work.
	firstRow() {
		const rows = Math.floor(this.focusTarget.clientHeight / FRAME_HEIGHT);
		if (this.zoom === this.root) {
			return hottestFrame(this.root).depth + ROWS_BELOW_HOTTEST - rows;
		}
		return Math.min(this.zoom.depth, Math.max(Number(this.app.state.row) || 0, this.zoom.depth + 1 - rows));
	}

	openCurrent() {
		if (this.current.fn) {
			this.app.openFunction(this.current.fn);
		}
	}

	sibling(step) {
		const siblings = this.current.parent?.children ?? [];
		return siblings[siblings.indexOf(this.current) + step];
	}

	// The frames stay where they are, so that a double click meets the same one twice.
	zoomTo(frame, options) {
		if (frame) {
			const row = frame === this.root ? "" : String(Math.round(this.focusTarget.scrollTop / FRAME_HEIGHT));
			this.app.change({ zoom: Frames.keyOf(frame), row }, options);
			this.current = frame;
			this.describe(frame);
		}
	}

	moveTo(frame) {
		if (!frame) {
			return;
		}
		const scroller = this.focusTarget;
		const top = frame.depth * FRAME_HEIGHT;
		// A frame that is off to the side or too thin to see is brought into sight.
		if (frame.depth <= this.zoom.depth) {
			this.zoomTo(frame, { replace: true });
		} else if (frame.total * scroller.clientWidth < 2 * this.zoom.total) {
			this.zoomTo(frame.parent);
		}
		this.current = frame;
		this.pointed = null;
		this.paint();
		scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + FRAME_HEIGHT - scroller.clientHeight));
		this.describe(frame);
	}

	point(frame) {
		if (frame !== this.pointed) {
			this.pointed = frame;
			this.describe(frame ?? this.current);
			this.paint();
		}
	}

	describe({ fn, total, self }) {
		this.status.replaceChildren(
			el("strong", {}, `${showDuration(total)} (${showShare(total, this.root.total)})`),
			el("span", {}, fn ? `self ${showDuration(self)}` : `all ${MEASURES[this.measure].phrase}`),
			el("span", { class: "text" }, fn ? [swatch(fn.library), fn.library.name] : ""),
			el("span", { class: "symbol text" }, fn ? fn.name + (fn.file ? ` ${fn.file}:${fn.line}` : "") : ""));
	}

	frameAt(event) {
		const depth = Math.floor((event.offsetY + this.focusTarget.scrollTop) / FRAME_HEIGHT);
		const time = this.zoom.start + event.offsetX / this.canvas.clientWidth * this.zoom.total;
		let frame = this.root;
		while (frame && frame.depth < depth) {
			frame = frame.children.find(({ start, total }) => time >= start && time < start + total);
		}
		return frame ?? null;
	}

	visibleFrames(scale) {
		const frames = [];
		for (let frame = this.zoom.parent; frame; frame = frame.parent) {
			frames.push(frame);
		}
		const pending = this.zoom.total ? [this.zoom] : [];
		while (pending.length) {
			const frame = pending.pop();
			frames.push(frame);
			for (const child of frame.children) {
				if (child.total * scale < NARROWEST_FRAME) {
					break;
				}
				pending.push(child);
			}
		}
		return frames;
	}

	paintFrame(frame, { pen, colour, scale, letter }) {
		const above = frame.depth < this.zoom.depth;
		const x = above ? 0 : (frame.start - this.zoom.start) * scale;
		const width = (above ? this.zoom : frame).total * scale;
		const y = frame.depth * FRAME_HEIGHT;
		const faded = above || (frame.fn && !this.app.admits(frame.fn));
		// Neighbours of one library differ a little, so that their edges show.
		pen.globalAlpha = faded ? 0.25 : 1 - (frame.fn?.index ?? 0) * 7 % 5 * 0.04;
		pen.fillStyle = colour(frame.fn?.library.colourName ?? "--series-runtime");
		pen.fillRect(x, y, width > 3 ? width - 1 : width, FRAME_HEIGHT - 1);
		pen.globalAlpha = faded ? 0.75 : 1;
		pen.fillStyle = colour(faded ? "--text" : "--on-series");
		const name = frameName(frame, Math.floor((width - 2 * FRAME_PADDING) / letter));
		pen.fillText(name, x + FRAME_PADDING, y + FRAME_HEIGHT / 2, width - FRAME_PADDING);
		if (frame === this.pointed || (frame === this.current && document.activeElement === this.focusTarget)) {
			pen.globalAlpha = 1;
			pen.strokeStyle = colour("--text");
			pen.strokeRect(x + 1, y + 1, Math.max(1, width - 3), FRAME_HEIGHT - 3);
		}
	}

	paint() {
		const { clientWidth: width, clientHeight: height } = this.focusTarget;
		if (!width || !this.zoom) {
			return;
		}
		const scale = width / this.zoom.total;
		const frames = this.visibleFrames(scale);
		const depth = frames.reduce((deepest, frame) => Math.max(deepest, frame.depth), this.current.depth);
		this.sheet.style.height = `${Math.max(height, (depth + 1) * FRAME_HEIGHT)}px`;
		const top = this.focusTarget.scrollTop;
		const ratio = window.devicePixelRatio;
		Object.assign(this.canvas, { width: width * ratio, height: height * ratio });
		Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });

		const style = getComputedStyle(this.canvas);
		const pen = this.canvas.getContext("2d");
		pen.setTransform(ratio, 0, 0, ratio, 0, -top * ratio);
		Object.assign(pen, { font: `${style.fontSize} ${style.fontFamily}`, textBaseline: "middle", lineWidth: 2 });
		const colour = (name) => style.getPropertyValue(name);
		const tools = { pen, scale, colour, letter: pen.measureText("m").width };
		for (const frame of frames) {
			if ((frame.depth + 1) * FRAME_HEIGHT > top && frame.depth * FRAME_HEIGHT < top + height) {
				this.paintFrame(frame, tools);
			}
		}
	}
}
