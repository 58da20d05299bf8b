/* tools/report/options.h: the command line of soprof-report. */
#ifndef TOOLS_REPORT_OPTIONS_H
#define TOOLS_REPORT_OPTIONS_H

#include "libprof/read/load.h"
#include "tools/report/formats.h"
#include "tools/views/request.h"

enum status {
	STATUS_OK,
	STATUS_NO_REPORT,
	STATUS_USAGE,
	STATUS_SLOWER, /* --fail-above */
};

/* Fills OPTIONS, which borrows from ARGV. Anything but STATUS_OK comes with ERR. */
enum status options_parse(struct options *options, int argc, char **argv, struct prof_error *err);
void options_free(struct options *options);

#endif
