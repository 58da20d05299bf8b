/* src/setup/settings.h: the SOPROF_* variables, and the choices that they make. */
#ifndef SRC_SETUP_SETTINGS_H
#define SRC_SETUP_SETTINGS_H

#include "libprof/shared/format.h"

#include <stdbool.h>

struct settings {
	enum sp_scope scope;
	enum sp_timing timing;
	enum sp_callers callers;
	bool waits;
	bool python;                  /* and there are stacks to put its frames in */
	uint64_t sample_period_ns;    /* 0 for no sampling */
	const char *libs, *functions; /* lasting copies, or NULL */
};

extern struct settings settings;

/* A bad value gets one line on stderr, and its default. */
void settings_read(void);

/* How SOPROF_FUNCTIONS treats one of a function's names. The highest verdict among its names holds. A
 * function without a name is asked about as "". Quick: it runs for every symbol. */
enum verdict {
	VERDICT_UNMATCHED,
	VERDICT_CHOSEN,
	VERDICT_EXCLUDED,
};

enum verdict settings_judge_function(const char *symbol);

#endif
