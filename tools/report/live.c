/* Reports on a program that is still running: --window and --watch. Both subtract a snapshot of its files
 * from a later state of them, so the program is never disturbed. */
#include "tools/report/actions.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "libprof/read/pack.h"
#include "libprof/read/runs.h"
#include "libprof/util/memory.h"
#include "tools/print/escape.h"
#include "tools/print/progress.h"
#include "tools/report/option-table.h"
#include "tools/views/text/text.h"

static const double CHECK_SECONDS = 0.25; /* between looks at whether the program has ended */

static void free_paths(struct prof_strings paths)
{
	for (size_t i = 0; i < paths.count; i++)
		free((void *)paths.at[i]);
	free((void *)paths.at);
}

/* Stays with the runs that are the newest now, whatever starts later. Returns no path on failure. */
static struct prof_strings pin_runs(const struct options *options, struct prof_error *err)
{
	struct prof_strings operands = profiles_or_default(options), paths = { 0 };

	for (size_t i = 0; i < operands.count; i++) {
		char *run = prof_resolve_run(operands.at[i], err);

		if (!run) {
			free_paths(paths);
			return (struct prof_strings){ 0 };
		}
		strings_append(&paths, run);
	}
	return paths;
}

/* Returns the first snapshot, or fails if nothing is running. */
static struct prof_snapshot *begin(struct prof_strings paths, const char *option, struct prof_error *err)
{
	struct prof_snapshot *snapshot = NULL;
	struct prof_options load = { .profile_only = true, .snapshot = &snapshot };
	struct profile *profile = paths.count ? load_profile(paths, load, err) : NULL;

	if (!profile)
		return NULL;
	if (!profile->running) {
		prof_fail(err, profile->path, "the program has ended; leave out %s to see its whole run",
		          option);
		prof_snapshot_free(snapshot);
		snapshot = NULL;
	}
	prof_free(profile);
	return snapshot;
}

static bool may_be_running(struct prof_strings paths)
{
	bool running = false;

	for (size_t i = 0; i < paths.count && !running; i++) {
		struct prof_error unused;
		struct prof_runs runs;

		if (!prof_list_runs(paths.at[i], &runs, &unused))
			return true;
		for (size_t j = 0; j < runs.count; j++)
			running |= runs.at[j].running > 0;
		prof_runs_free(&runs);
	}
	return running;
}

static int milliseconds(double seconds)
{
	return (int)(MAX(seconds, 0) * 1000) + 1;
}

static void wait_out_window(struct prof_strings paths, double seconds)
{
	struct progress progress = progress_begin();
	double start = seconds_now();

	for (double gone = 0; gone < seconds && may_be_running(paths); gone = seconds_now() - start) {
		progress_show(&progress, "Watching the program", (size_t)(100 * gone / seconds), 100);
		poll(NULL, 0, milliseconds(MIN(CHECK_SECONDS, start + seconds - seconds_now())));
	}
	progress_end(&progress);
}

bool pack_window(const struct options *options, struct prof_options load, FILE *out, struct prof_error *err)
{
	struct prof_strings paths = pin_runs(options, err);
	struct prof_snapshot *snapshot = begin(paths, "--window", err);

	if (snapshot)
		wait_out_window(paths, options->window_seconds);
	load.since = snapshot;

	bool packed = snapshot && prof_pack(paths, &load, out, err);

	prof_snapshot_free(snapshot);
	free_paths(paths);
	return packed;
}

enum status run_window(const struct options *options, struct output *output, struct prof_error *err)
{
	struct prof_strings paths = pin_runs(options, err);
	struct prof_snapshot *snapshot = begin(paths, "--window", err);
	struct prof_options load = options->load;
	struct profile *profile = NULL;

	if (snapshot) {
		wait_out_window(paths, options->window_seconds);
		load.since = snapshot;
		profile = load_for_view(options, paths, load, err);
		prof_snapshot_free(snapshot);
	}
	free_paths(paths);
	if (!profile)
		return STATUS_NO_REPORT;
	bool written = present(options, profile, NULL, output, err);
	prof_free(profile);
	return written ? STATUS_OK : STATUS_NO_REPORT;
}

struct watch {
	const struct options *options;
	struct output *output;
	struct prof_strings paths;
	struct prof_snapshot *snapshot;
	bool in_place; /* frames replace each other; in a pipe they follow each other */
	bool reads_keys;
	struct termios keyboard; /* as it was */
	bool running;
};

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
	(void)number;
	interrupted = true;
}

static void take_keyboard(struct watch *watch)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		signal(signals[i], note_interruption);
	watch->reads_keys = watch->in_place && terminal_is_ours(STDIN_FILENO) &&
	                    tcgetattr(STDIN_FILENO, &watch->keyboard) == 0;
	if (!watch->reads_keys)
		return;

	struct termios single_keys = watch->keyboard;
	single_keys.c_lflag &= ~(ICANON | ECHO);
	single_keys.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &single_keys);
}

/* Returns false if the user has had enough. */
static bool wait_for_frame(const struct watch *watch)
{
	struct pollfd keys = { .fd = watch->reads_keys ? STDIN_FILENO : -1, .events = POLLIN };
	double due = seconds_now() + watch->options->watch_seconds;

	while (!interrupted && seconds_now() < due) {
		char key;

		if (poll(&keys, 1, milliseconds(MIN(CHECK_SECONDS, due - seconds_now()))) > 0 &&
		    (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
			return false;
	}
	return !interrupted;
}

/* Draws over the last frame line by line, which does not flicker, and never scrolls. */
static void draw_in_place(const char *frame, struct page *page, const char *footer)
{
	fputs("\033[H", page->out);
	for (size_t line = 2; *frame && line < page->height; line++) {
		size_t length = strcspn(frame, "\n");

		fprintf(page->out, "\033[K%.*s\n", (int)length, frame);
		frame += length + (frame[length] != '\0');
	}
	fputs("\033[J", page->out);
	page_line(page, STYLE_FAINT, "%s", footer);
}

static void draw(const struct watch *watch, const char *frame)
{
	const struct options *options = watch->options;
	struct page page = page_open(output_stream(watch->output), output_descriptor(watch->output),
	                             options->width, options->colour);
	const char *footer =
	        watch->reads_keys ? "Press q to stop watching." : "Press Ctrl-C to stop watching.";

	if (!watch->running)
		footer = "The program has ended. Leave out --watch to see its whole run.";
	if (watch->in_place)
		draw_in_place(frame, &page, footer);
	else
		fprintf(page.out, "%s\n%s%s", frame, watch->running ? "" : footer,
		        watch->running ? "" : "\n");
}

/* Returns false if nobody reads the frames any more. */
static bool show_frame(struct watch *watch, const struct profile *profile, struct prof_error *err)
{
	const struct options *options = watch->options;
	AUTO_FREE char *frame = NULL;
	size_t size;
	FILE *stream = open_memstream(&frame, &size);

	if (!stream)
		prof_out_of_memory();

	struct selection *selection = selection_new(profile, &options->rules);
	struct report report = {
		.profile = profile,
		.selection = selection,
		.library = options->load.library,
		.descriptor = output_descriptor(watch->output),
		.options = options,
	};
	bool written = write_text(&report, stream, err);
	selection_free(selection);
	if (fclose(stream) != 0)
		prof_out_of_memory();
	/* A function that was asked for may be idle in one frame and busy in the next. */
	if (!written) {
		AUTO_FREE char *message = printable(err->message);
		free(frame);
		frame = prof_format("%s\n", message);
	}
	draw(watch, frame);
	return output_flush(watch->output);
}

static bool keep_watching(struct watch *watch, struct prof_error *err)
{
	for (bool wanted = true; wanted && watch->running && wait_for_frame(watch);) {
		struct prof_snapshot *next = NULL;
		struct prof_options load = watch->options->load;

		load.since = watch->snapshot;
		load.snapshot = &next;
		struct profile *profile = prof_load(watch->paths, &load, err);

		if (profile && asks_for_interpreter(watch->options, profile)) {
			prof_free(profile);
			prof_snapshot_free(next);
			load.fold_interpreter = false;
			profile = prof_load(watch->paths, &load, err);
		}
		if (!profile)
			return false;
		prof_snapshot_free(watch->snapshot);
		watch->snapshot = next;
		watch->running = profile->running > 0;
		wanted = show_frame(watch, profile, err);
		prof_free(profile);
	}
	return true;
}

enum status run_watch(const struct options *options, struct output *output, struct prof_error *err)
{
	struct watch watch = {
		.options = options,
		.output = output,
		.paths = pin_runs(options, err),
		.in_place = terminal_is_ours(output_descriptor(output)),
		.running = true,
	};
	bool ok = false;

	watch.snapshot = begin(watch.paths, "--watch", err);
	if (watch.snapshot) {
		take_keyboard(&watch);
		if (watch.in_place) {
			fputs("\033[H\033[2J", output_stream(output));
			draw(&watch, "Taking the first measurement...\n");
			output_flush(output);
		}
		ok = keep_watching(&watch, err);
		if (watch.reads_keys)
			tcsetattr(STDIN_FILENO, TCSANOW, &watch.keyboard);
		prof_snapshot_free(watch.snapshot);
	}
	free_paths(watch.paths);
	return ok ? STATUS_OK : STATUS_NO_REPORT;
}
