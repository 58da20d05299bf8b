/* tools/print/units.h: numbers as people read them, the same in every locale. */
#ifndef TOOLS_PRINT_UNITS_H
#define TOOLS_PRINT_UNITS_H

#include <stdint.h>

/* Returned by value, so that show_count(n).text can be an argument. */
struct figure {
	char text[64];
};

struct figure show_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Above nanoseconds, the smallest first; one with no name ends them. */
extern const struct time_unit {
	const char *name;
	double ns;
} time_units[];

/* Three digits and a unit: "0", "37ns", "1.25us", "312ms", "41.0s", "25.0min", "3.50h". */
struct figure show_duration(uint64_t ns);

/* A moment of a run, as --since takes it: "40.125". */
struct figure show_seconds(uint64_t ns);

/* "512 bytes", "48 KiB", "3.2 MiB". */
struct figure show_size(uint64_t bytes);

/* "2025-03-09 14:05:31" in local time; "" for 0. */
struct figure show_date(uint64_t unix_ns);

/* Every digit: "1,234,567". */
struct figure show_count(uint64_t count);

/* "91.2%", "100%"; "<0.1%" for a share that would round to nothing, "-" if WHOLE is 0. */
struct figure show_share(uint64_t part, uint64_t whole);

/* "1 call", "1,200 calls". NOUN forms its plural with "s", or "es" after an s, or "ies" for a y. */
struct figure show_amount(uint64_t count, const char *noun);

#endif
