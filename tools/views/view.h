/* tools/views/view.h: the formats of soprof-report. A new one is one file and one row in
 * tools/report/formats.c. */
#ifndef TOOLS_VIEWS_VIEW_H
#define TOOLS_VIEWS_VIEW_H

#include <stdio.h>

#include "libprof/model/model.h"
#include "libprof/query/diff.h"
#include "libprof/query/selection.h"
#include "libprof/util/error.h"

struct options;

/* What a view is to show. */
struct report {
	const struct profile *profile;     /* with --diff, the new one */
	const struct selection *selection; /* the functions asked for, in order */
	const struct diff *diff;           /* NULL without --diff */
	const char *library;               /* the LIBRARY operand, or NULL */
	const char *output_path;           /* NULL for standard output */
	int descriptor;                /* where the output ends up, for asking whether that is a terminal */
	const struct options *options; /* the whole command line */
};

enum view_flag {
	VIEW_WANTS_SPLIT = 1 << 0,   /* the profile is loaded with figures by thread */
	VIEW_WANTS_LINES = 1 << 1,   /* and with source lines */
	VIEW_NEEDS_LIBRARY = 1 << 2, /* it is wrong usage to name none */
	VIEW_NEEDS_FILE = 1 << 3,    /* it is wrong usage to leave out -o */
	VIEW_BINARY = 1 << 4,        /* never written to a terminal */
	VIEW_SHOWS_DIFF = 1 << 5,    /* without this, --diff is wrong usage */
	VIEW_SHOWS_CAVEATS = 1 << 6, /* without this, warnings and why a profile is empty go to stderr */
	VIEW_WANTS_HISTORY = 1 << 7, /* the profile is loaded with its events and long calls */
	VIEW_FOLDS_PYTHON = 1 << 8,  /* and without the interpreter's frames, unless they are asked for */
};

struct view {
	const char *name;
	const char *suffix; /* of a file's name that asks for this format without --format, or NULL */
	const char *help;
	unsigned flags; /* enum view_flag */
	/* Need not check writes to OUT, which has no descriptor and cannot seek: the caller does, and keeps
	 * the file only if this returns true. The profile may be empty. A second file is made by output.h. */
	bool (*write)(const struct report *report, FILE *out, struct prof_error *err);
};

#endif
