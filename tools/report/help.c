#include "tools/report/option-table.h"

#include <string.h>

#include "libprof/util/memory.h"

enum {
	HELP_COLUMN = 28,
	HELP_WIDTH = 80
};

static const char introduction[] =
        "Usage: soprof-report [OPTION...] [LIBRARY] [PROFILE...]\n"
        "       soprof-report --diff [LIBRARY] OLD NEW\n"
        "Shows where a program that ran under soprof spent its time.\n"
        "\n"
        "LIBRARY narrows the report: libossim.so.1, libossim.so, ossim or a path.\n"
        "PROFILE is an output folder, a run's folder, a process's file, a pack, a gmon\n"
        "file or an LD_PROFILE file; several are summed. The default is the newest run in\n"
        "$SOPROF_OUTPUT or ./soprof.out.\n"
        "FUNCTION is a name or a part of one, a glob, or a /regular expression/.\n";

static const char conclusion[] =
        "\n"
        "Examples:\n"
        "  soprof-report                        which part takes the time?\n"
        "  soprof-report libfoo.so              one library, with its call graph\n"
        "  soprof-report --callers malloc       who is behind a function's time?\n"
        "  soprof-report -o profile.html        the interactive report\n"
        "  soprof-report --diff old new --fail-above=20\n"
        "\n"
        "Exit status: 0 for a report, 1 if none can be made, 2 for wrong usage, 3 if\n"
        "--fail-above finds a slowdown. See also soprof-report(1) and soprof(1).\n";

static char *spelling(const struct option_row *row)
{
	if (!row->argument)
		return prof_format("--%s", row->name);
	if (row->argument[0] == '[')
		return prof_format("--%s[=%s", row->name, row->argument + 1);
	return prof_format("--%s=%s", row->name, row->argument);
}

static void write_row(FILE *out, const struct option_row *row)
{
	AUTO_FREE char *long_form = spelling(row);
	AUTO_FREE char *both = row->letter ? prof_format("  -%c, %s", row->letter, long_form)
	                                   : prof_format("      %s", long_form);

	if (strlen(both) > HELP_COLUMN)
		fprintf(out, "%s\n%*s %s\n", both, HELP_COLUMN, "", row->help);
	else
		fprintf(out, "%-*s %s\n", HELP_COLUMN, both, row->help);
}

static void write_sort_columns(FILE *out)
{
	size_t column = HELP_WIDTH;

	fputs("\nColumns for --sort:", out);
	for (size_t i = 0; i < SORT_KEYS; i++) {
		size_t width = strlen(" ") + strlen(sort_columns[i].name);

		if (column + width >= HELP_WIDTH) {
			fputs("\n ", out);
			column = 1;
		}
		fprintf(out, " %s", sort_columns[i].name);
		column += width;
	}
	fputc('\n', out);
}

void write_help(FILE *out)
{
	fputs(introduction, out);
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++) {
		if (!row->name)
			fprintf(out, "\n%s:\n", row->help);
		else if (row->help)
			write_row(out, row);
	}
	write_sort_columns(out);
	fputs("\nFormats:\n--format", out);
	for (const struct view *view = views; view->name; view++)
		fprintf(out, "%c%s", view == views ? '=' : '|', view->name);
	fputc('\n', out);
	for (const struct view *view = views; view->name; view++)
		fprintf(out, "  %-11s %s\n", view->name, view->help);
	fputs(conclusion, out);
}
