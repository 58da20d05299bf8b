// Numbers as people read them. Filters make new sums in the browser, so it must round them itself: a test holds these
// functions to tools/print/units.c. A wall time is null if it was not measured, else { ns, error, estimated, bound }.
/* exported UNKNOWN, setTimeUnits, showDuration, showCount, showAmount, showShare, showWall, showWallWithError,
	showCalls, showMoment, showRange */

const UNKNOWN = "–";
let timeUnits = [];
const COUNT_FORMAT = new Intl.NumberFormat("en-US");

function setTimeUnits(units) {
	timeUnits = units.map(([name, ns]) => [name === "us" ? "µs" : name, ns]);
}

// As printf does it: an exact tie goes to the even digit.
function fixed(value, digits) {
	const isTie = value * 2 ** (digits + 1) % 2 === 1;
	return (isTie ? 2 * Math.round(value * 10 ** digits / 2) / 10 ** digits : value).toFixed(digits);
}

function showDuration(ns) {
	if (ns === null) {
		return UNKNOWN;
	}
	if (ns < 999.5) {
		return ns ? `${Math.round(ns)} ns` : "0";
	}
	const [name, size] = timeUnits.find(([, unit]) => ns / unit < 999.5) ?? timeUnits.at(-1);
	const value = ns / size;
	return `${fixed(value, (value < 9.995) + (value < 99.95))} ${name}`;
}

// A time since the run's start, in seconds as --since takes it, with enough digits to tell steps of STEP apart.
function showMoment(ns, step = 1e6) {
	return `${(ns / 1e9).toFixed(Math.max(0, Math.min(9, Math.ceil(9 - Math.log10(step) - 1e-9))))} s`;
}

function showRange({ since, until }) {
	const step = Math.min(1e6, (until - since) / 2);
	return `${showMoment(since, step)} to ${showMoment(until, step)}`;
}

function showCount(count) {
	return count === null ? UNKNOWN : COUNT_FORMAT.format(count);
}

function showAmount(count, noun, plural = `${noun}s`) {
	return `${showCount(count)} ${count === 1 ? noun : plural}`;
}

function showShare(part, whole) {
	if (!whole || part === null) {
		return UNKNOWN;
	}
	const percent = 100 * part / whole;
	if (part > 0 && percent < 0.05) {
		return "<0.1%";
	}
	return `${part > 0 && part < whole ? fixed(Math.min(percent, 99.9), 1) : fixed(percent, 0)}%`;
}

function showWall(time) {
	if (time?.bound) {
		return `<${showDuration(time.ns + time.error)}`;
	}
	return time ? (time.estimated ? "~" : "") + showDuration(time.ns) : UNKNOWN;
}

function showWallWithError(time) {
	return showWall(time) + (time?.estimated && !time.bound ? ` ± ${showDuration(time.error)}` : "");
}

// COUNTED is "exact", "partial" or "none".
function showCalls(calls, counted) {
	return counted === "none" || calls === null ? UNKNOWN : (counted === "partial" ? "≥ " : "") + showCount(calls);
}
