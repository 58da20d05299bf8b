/* tools/report/option-table.h: every option, as a row that both the parser and --help read. */
#ifndef TOOLS_REPORT_OPTION_TABLE_H
#define TOOLS_REPORT_OPTION_TABLE_H

#include "tools/report/options.h"

struct option_row {
	const char *name; /* NULL in a row that is only a heading */
	char letter;
	const char *argument; /* its name in --help, in brackets if it is optional; or NULL */
	const char *help;     /* NULL for another spelling, which --help leaves out */
	unsigned section;     /* that it asks for */
	enum action action;   /* that it asks for */
	/* Stores VALUE, which is NULL if none was given, or fails with what was expected. May be NULL. */
	bool (*take)(struct options *options, const char *value, struct prof_error *err);
	bool narrows; /* it chooses the data or finds its names, so a suggested command repeats it */
	size_t flag;  /* the offset in struct options of a bool that it sets, or 0 */
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

void strings_append(struct prof_strings *strings, const char *text);

void write_help(FILE *out);

#endif
