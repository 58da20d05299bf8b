/* tools/print/progress.h: one line on stderr that says what long work is doing. It appears only on a
 * terminal, and only once the work has taken long enough to be noticed. */
#ifndef TOOLS_PRINT_PROGRESS_H
#define TOOLS_PRINT_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

struct progress {
	bool enabled, visible;
	double next_update;
};

/* On a clock that never goes back. */
double seconds_now(void);

struct progress progress_begin(void);

/* CONTEXT is a struct progress. TOTAL may be 0. */
void progress_show(void *context, const char *step, size_t done, size_t total);

/* Erases the line. */
void progress_end(struct progress *progress);

#endif
