#include "tools/print/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "libprof/util/numbers.h"

struct figure show_text(const char *format, ...)
{
	struct figure figure;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(figure.text, sizeof figure.text, format, arguments);
	va_end(arguments);
	return figure;
}

const struct time_unit time_units[] = {
	{ "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "min", 60e9 }, { "h", 3600e9 }, { 0 },
};

struct figure show_duration(uint64_t ns)
{
	if (ns < 1000)
		return show_text("%" PRIu64 "%s", ns, ns ? "ns" : "");

	const struct time_unit *unit = time_units;
	while (unit[1].name && (double)ns / unit->ns >= 999.5)
		unit++;
	double value = (double)ns / unit->ns;
	return show_text("%.*f%s", (value < 9.995) + (value < 99.95), value, unit->name);
}

struct figure show_seconds(uint64_t ns)
{
	return show_text("%.3f", (double)ns / NS_PER_SECOND);
}

struct figure show_size(uint64_t bytes)
{
	static const char prefixes[] = "KMGTPE";
	const char *prefix = prefixes;
	double value = (double)bytes / 1024;

	if (bytes < 1024)
		return show_amount(bytes, "byte");
	for (; value >= 1023.5; prefix++)
		value /= 1024;
	return show_text("%.*f %ciB", value < 9.95, value, *prefix);
}

struct figure show_count(uint64_t count)
{
	struct figure digits = show_text("%" PRIu64, count);
	struct figure grouped = { 0 };
	size_t length = strlen(digits.text);
	char *end = grouped.text;

	for (size_t i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits.text[i];
	}
	return grouped;
}

struct figure show_share(uint64_t part, uint64_t whole)
{
	double percent = percent_of(part, whole);

	if (whole == 0)
		return show_text("-");
	if (part > 0 && percent < 0.05)
		return show_text("<0.1%%");
	/* "100%" is a claim that nothing is left out. */
	if (part < whole && percent > 99.9)
		percent = 99.9;
	return show_text("%.*f%%", part > 0 && part < whole, percent);
}

struct figure show_amount(uint64_t count, const char *noun)
{
	int stem = (int)strlen(noun);
	const char *ending = "s";

	if (count == 1)
		return show_text("1 %s", noun);
	if (noun[stem - 1] == 's')
		ending = "es";
	if (noun[stem - 1] == 'y') {
		stem--;
		ending = "ies";
	}
	return show_text("%s %.*s%s", show_count(count).text, stem, noun, ending);
}

struct figure show_date(uint64_t unix_ns)
{
	time_t seconds = unix_ns / 1000000000;
	struct figure figure = { "" };
	struct tm date;

	if (unix_ns && localtime_r(&seconds, &date))
		strftime(figure.text, sizeof figure.text, "%F %T", &date);
	return figure;
}
