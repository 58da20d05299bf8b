// Numbers as people read them. A wall time is null if it was not measured, else { ns, error, estimated }.
/* exported UNKNOWN, showDuration, showCount, showAmount, showShare, showWall, showWallWithError, showCalls */

const UNKNOWN = "–";
const TIME_UNITS = [["h", 3600e9, 36000e9], ["min", 60e9, 999.5e9], ["s", 1e9, 999.5e6], ["ms", 1e6, 999.5e3],
	["µs", 1e3, 999.5]];
const COUNT_FORMAT = new Intl.NumberFormat("en-US");

function showDuration(ns) {
	if (ns === null) {
		return UNKNOWN;
	}
	const unit = TIME_UNITS.find(([, , from]) => ns >= from);
	if (!unit) {
		return ns ? `${Math.round(ns)} ns` : "0";
	}
	const value = ns / unit[1];
	return `${value < 999.5 ? value.toPrecision(3) : Math.round(value)} ${unit[0]}`;
}

function showCount(count) {
	return COUNT_FORMAT.format(count);
}

function showAmount(count, noun, plural = `${noun}s`) {
	return `${showCount(count)} ${count === 1 ? noun : plural}`;
}

function showShare(part, whole) {
	if (!whole || part === null) {
		return UNKNOWN;
	}
	const percent = 100 * part / whole;
	return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(percent >= 99.95 || !percent ? 0 : 1)}%`;
}

function showWall(time) {
	return time ? (time.estimated ? "~" : "") + showDuration(time.ns) : UNKNOWN;
}

function showWallWithError(time) {
	return showWall(time) + (time?.estimated ? ` ± ${showDuration(time.error)}` : "");
}

// COUNTED is "exact", "partial" or "none".
function showCalls(calls, counted) {
	return counted === "none" ? UNKNOWN : (counted === "partial" ? "≥ " : "") + showCount(calls);
}
