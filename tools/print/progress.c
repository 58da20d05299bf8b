#include "tools/print/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"
#include "tools/print/page.h"
#include "tools/print/units.h"

static const double QUIET_SECONDS = 0.5, UPDATE_SECONDS = 0.1;

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct progress progress_begin(void)
{
	return (struct progress){
		.enabled = terminal_is_ours(STDERR_FILENO),
		.next_update = seconds_now() + QUIET_SECONDS,
	};
}

void progress_show(void *context, const char *step, size_t done, size_t total)
{
	struct progress *progress = context;

	if (!progress->enabled || seconds_now() < progress->next_update)
		return;

	AUTO_FREE char *safe_step = printable(step);
	AUTO_FREE char *line = total ? prof_format("%s: %.0f%%", safe_step, percent_of(done, total))
	                             : prof_format("%s...", safe_step);
	AUTO_FREE char *fitted =
	        text_elided(line, page_open(stderr, STDERR_FILENO, 0, COLOUR_NEVER).width - 1);
	fprintf(stderr, "\r%s\033[K", fitted);
	progress->visible = true;
	progress->next_update = seconds_now() + UPDATE_SECONDS;
}

void progress_end(struct progress *progress)
{
	if (progress->visible)
		fputs("\r\033[K", stderr);
	progress->visible = false;
}
