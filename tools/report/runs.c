/* The actions on whole runs: --list, --pack and --collect. */
#include "tools/report/actions.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libprof/read/pack.h"
#include "libprof/read/runs.h"
#include "libprof/util/memory.h"
#include "tools/print/progress.h"
#include "tools/print/units.h"
#include "tools/views/json/json.h"

/* A run's path is there to be copied, so it is never cut: each run takes two lines. */
static void show_run(struct page *page, const struct prof_run *run, bool newest)
{
	AUTO_FREE char *ranks =
	        run->ranks ? prof_format(" of %s", show_amount(run->ranks, "rank").text) : NULL;

	page_gap(page);
	page_paragraph(page, STYLE_BOLD, "", "%s%s", run->path, newest ? " (newest)" : "");
	if (*run->command)
		page_line(page, STYLE_PLAIN, "  %s", run->command);
	page_paragraph(page, STYLE_FAINT, "  ", "%s, %s elapsed, %s CPU, %s%s, %s, %s",
	               show_date(run->start_unix_ns).text, show_duration(run->elapsed_ns).text,
	               show_duration(run->cpu_ns).text, show_amount(run->processes, "process").text,
	               ranks ? ranks : "", show_size(run->bytes).text,
	               run->running ? "still running" : run->ending);
}

static void json_run(struct json *json, const struct prof_run *run)
{
	json_begin_object(json, NULL);
	json_string(json, "path", run->path);
	json_string(json, "command", run->command);
	json_string(json, "ending", run->ending);
	json_uint(json, "start_unix_ns", run->start_unix_ns);
	json_uint(json, "elapsed_ns", run->elapsed_ns);
	json_uint(json, "cpu_ns", run->cpu_ns);
	json_uint(json, "bytes", run->bytes);
	json_uint(json, "processes", run->processes);
	json_uint(json, "running", run->running);
	json_uint(json, "ranks", run->ranks);
	json_end_object(json);
}

static void write_runs(const struct options *options, const struct prof_runs *lists, size_t count,
                       struct output *output)
{
	struct page page =
	        page_open(output_stream(output), output_descriptor(output), options->width, options->colour);
	struct json json = { .out = output_stream(output) };
	bool as_json = options->view != views;

	if (as_json) {
		json_begin_object(&json, NULL);
		json_uint(&json, "schema", JSON_SCHEMA);
		json_begin_array(&json, "runs");
	}
	FOR_EACH (const struct prof_runs, runs, lists, count) {
		size_t top = options->rules.top;

		for (size_t i = top && top < runs->count ? runs->count - top : 0; i < runs->count; i++) {
			if (as_json)
				json_run(&json, &runs->at[i]);
			else
				show_run(&page, &runs->at[i], runs->count > 1 && i == runs->count - 1);
		}
	}
	if (as_json) {
		json_end_array(&json);
		json_end_object(&json);
	}
}

enum status run_list(const struct options *options, struct output *output, struct prof_error *err)
{
	struct prof_strings folders = profiles_or_default(options);
	AUTO_FREE struct prof_runs *lists = prof_alloc(folders.count, sizeof *lists);
	size_t listed = 0;

	while (listed < folders.count && prof_list_runs(folders.at[listed], &lists[listed], err))
		listed++;
	if (listed == folders.count)
		write_runs(options, lists, listed, output);
	for (size_t i = 0; i < listed; i++)
		prof_runs_free(&lists[i]);
	return listed == folders.count ? STATUS_OK : STATUS_NO_REPORT;
}

enum status run_collect(const struct options *options, struct output *output, struct prof_error *err)
{
	struct page page =
	        page_open(output_stream(output), output_descriptor(output), options->width, options->colour);
	struct prof_strings folders = profiles_or_default(options);

	for (size_t i = 0; i < folders.count; i++) {
		struct prof_collected result;

		if (!prof_collect(folders.at[i], &result, err))
			return STATUS_NO_REPORT;
		page_paragraph(&page, STYLE_PLAIN, "", "%s: collected %s from this machine.", folders.at[i],
		               show_amount(result.copied, "file").text);
		if (result.running)
			page_paragraph(&page, STYLE_PLAIN, "", "Left %s alone, still running.",
			               show_amount(result.running, "process").text);
	}
	return STATUS_OK;
}

/* The run's own name, in the current folder. */
static char *pack_name(const char *profile, struct prof_error *err)
{
	AUTO_FREE char *run = prof_resolve_run(profile, err);
	AUTO_FREE char *absolute = run ? realpath(run, NULL) : NULL;

	if (!run)
		return NULL;
	const char *name = basename(absolute ? absolute : run);
	const char *suffix = strstr(name, SP_SUFFIX);
	return prof_format("%.*s%s", (int)(suffix ? (size_t)(suffix - name) : strlen(name)), name,
	                   PROF_PACK_SUFFIX);
}

static bool pack_into(const char *path, const struct options *options, struct prof_error *err)
{
	struct output *output = output_open(path, err);
	struct progress progress = progress_begin();
	struct prof_options load = options->load;

	if (!output)
		return false;
	load.progress = progress_show;
	load.progress_context = &progress;
	bool packed = isatty(output_descriptor(output))
	                      ? prof_fail(err, NULL, "a pack is not for a terminal; add -o FILE")
	              : options->window_seconds > 0
	                      ? pack_window(options, load, output_stream(output), err)
	                      : prof_pack(options->profiles, &load, output_stream(output), err);
	progress_end(&progress);
	if (!packed) {
		output_discard(output);
		return false;
	}
	return output_finish(output, err);
}

enum status run_pack(const struct options *options, struct prof_error *err)
{
	const char *given = options->output_path;

	if (given && strcmp(given, "-") == 0)
		return pack_into(NULL, options, err) ? STATUS_OK : STATUS_NO_REPORT;

	AUTO_FREE char *path =
	        given ? prof_format("%s", given) : pack_name(profiles_or_default(options).at[0], err);
	if (!path || !pack_into(path, options, err))
		return STATUS_NO_REPORT;
	complain("wrote %s; it shows command lines, paths, host names and symbols%s", path,
	         options->window_seconds > 0 || options->ranges->set ? ", also from outside the chosen time"
	                                                             : "");
	return STATUS_OK;
}
