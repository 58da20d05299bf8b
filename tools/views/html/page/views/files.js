// The system calls that read and wrote each file, pipe and socket; and for one of them, the functions that made those.
/* global Grid, TIME_DIGITS, el, functionColumn, libraryColumn, longest, wholeName, showAmount, showCount,
	showDuration */
/* exported FilesView */

const FILE_FIGURES = ["reads", "writes", "bytesRead", "bytesWritten", "wall"];

// The time at a pipe or a socket is mostly spent waiting for the other end, so they come after the files.
function sumByFile(parts) {
	const rows = new Map();
	for (const part of parts) {
		const row = rows.get(part.path);
		if (row) {
			row.functions++;
			FILE_FIGURES.forEach((name) => { row[name] += part[name]; });
		} else {
			rows.set(part.path, { ...part, functions: 1 });
		}
	}
	return [...rows.values()].sort((a, b) => b.isPath - a.isPath || b.wall - a.wall);
}

function fileColumns(rows, ofOneFile) {
	const count = (title, name) => ({ title, least: longest(rows, (row) => row[name], showCount),
		value: (row) => row[name], cell: (row) => el("span", { class: !row[name] && "faint" }, showCount(row[name])) });
	const file = { title: "File", text: true, wide: 5, vital: true, value: (row) => row.path,
		cell: ({ path }) => el("span", { class: "symbol path", title: path }, el("bdi", {}, path)) };
	const users = { title: "By", hint: "The function that spent the most time at it", text: true, wide: 3,
		value: (row) => row.fn.shortName.toLowerCase(), cell: ({ fn, functions }) =>
			[functions > 1 && el("span", { class: "faint" }, `${showCount(functions)} functions: `), wholeName(fn)] };
	return [
		{ title: "Time", hint: "Wall time in the system calls", vital: true, least: TIME_DIGITS,
			value: (row) => row.wall, cell: (row) => showDuration(row.wall) },
		ofOneFile ? functionColumn("Function", (row) => row.fn) : file,
		count("Reads", "reads"),
		count("Bytes read", "bytesRead"),
		count("Writes", "writes"),
		count("Bytes written", "bytesWritten"),
		ofOneFile ? libraryColumn((row) => row.fn) : users,
	];
}

class FilesView {
	constructor(app) {
		this.app = app;
		this.grid = new Grid(app, "files", "Files", (row) =>
			(row.functions ? app.change({ file: row.path }) : app.openFunction(row.fn)));
		this.node = this.grid.node;
		this.focusTarget = this.grid.table;
		this.parts = [...app.profile.files].sort((a, b) => b.wall - a.wall);
	}

	whyNone() {
		const { profile, slice } = this.app;
		if (!profile.hasWaits) {
			return `Files are not known: ${profile.noWaitsReason}.`;
		}
		const part = !slice.hasCounts ? "for a range of time" : slice.threads && "by thread";
		return part ? `Reads and writes are not known ${part}. The view of waits has those that blocked.` : null;
	}

	render() {
		const { library, search, state } = this.app;
		const unknown = this.whyNone();
		const parts = this.parts.filter(({ path, fn }) => !unknown && (!library || fn.library === library) &&
			(!search || search.matches(fn) || search.matches({ name: path })));
		const ofFile = parts.filter(({ path }) => path === state.file);
		const rows = ofFile.length ? ofFile : sumByFile(parts);
		const what = ofFile.length ? `${showAmount(rows.length, "function")} used ${state.file}.`
			: `${showAmount(rows.length, "file, pipe or socket", "files, pipes and sockets")}. ` +
				"Open a row for its functions.";
		this.grid.show(fileColumns(rows, ofFile.length > 0), rows, unknown ?? [
			rows.length ? what : this.app.blameFilters("file") ?? "Nothing was read or written.",
			"Mapped files and io_uring are not watched.",
		].join(" "), ofFile.length ? this.app.link({ file: "" }, { class: "plain" }, "All files") : "");
	}
}
