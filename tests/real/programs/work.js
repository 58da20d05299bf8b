// Time in compiled JavaScript, regular expressions, the collector and zlib.
const zlib = require("zlib");

function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function sortRecords(count) {
	const records = Array.from({ length: count }, (_, i) => ({ key: (i * 7919) % 10007, text: `item ${i}` }));
	return JSON.stringify(records.sort((a, b) => a.key - b.key));
}

let total = 0;
for (let round = 0; round < 12; round++) {
	const text = sortRecords(40000);
	total += fibonacci(32) + zlib.deflateSync(text).length + text.match(/item \d*7"/g).length;
}
console.log(total);
