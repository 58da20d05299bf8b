#include "tools/report/formats.h"

#include "tools/views/export/export.h"
#include "tools/views/html/html.h"
#include "tools/views/json/json.h"
#include "tools/views/text/text.h"

const struct view views[] = {
	{ "text", ".txt", "tables for people (the default)",
	  VIEW_SHOWS_DIFF | VIEW_SHOWS_CAVEATS | VIEW_FOLDS_PYTHON, write_text },
	{ "json", ".json", "every figure, for scripts", VIEW_SHOWS_DIFF | VIEW_SHOWS_CAVEATS, write_json },
	{ "html", ".html", "one page to explore in a browser, offline",
	  VIEW_WANTS_SPLIT | VIEW_WANTS_HISTORY | VIEW_SHOWS_DIFF | VIEW_FOLDS_PYTHON, write_html },
	{ "csv", ".csv", "a row for each function, for spreadsheets", 0, write_csv },
	{ "gmon", ".gmon", "one library for gprof, with a .syms file",
	  VIEW_NEEDS_LIBRARY | VIEW_NEEDS_FILE | VIEW_BINARY, write_gmon },
	{ "callgrind", ".callgrind", "for KCachegrind and callgrind_annotate", VIEW_WANTS_LINES,
	  write_callgrind },
	{ "pprof", ".pb.gz", "for pprof", VIEW_BINARY, write_pprof },
	{ "folded", ".folded", "stacks for flamegraph.pl", 0, write_folded },
	{ "speedscope", ".speedscope.json", "for speedscope", 0, write_speedscope },
	{ "trace", ".trace.json", "stacks and waits over time, for Perfetto", VIEW_WANTS_HISTORY,
	  write_trace },
	{ "svg", ".svg", "a flame graph as a picture", 0, write_svg },
	{ "dot", ".dot", "the call graph for Graphviz", 0, write_dot },
	{ 0 },
};
