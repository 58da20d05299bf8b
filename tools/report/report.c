/* Loads one profile, or two to compare, and hands them to a view. */
#include "tools/report/actions.h"

#include <string.h>

#include "libprof/query/pattern.h"
#include "libprof/query/python.h"
#include "libprof/read/runs.h"
#include "libprof/util/memory.h"
#include "tools/print/progress.h"

struct prof_strings profiles_or_default(const struct options *options)
{
	static const char *folder;

	folder = prof_default_folder();
	return options->profiles.count ? options->profiles : (struct prof_strings){ &folder, 1 };
}

struct profile *load_profile(struct prof_strings paths, struct prof_options load, struct prof_error *err)
{
	struct progress progress = progress_begin();

	load.progress = progress_show;
	load.progress_context = &progress;
	struct profile *profile = prof_load(paths, &load, err);
	progress_end(&progress);
	return profile;
}

bool asks_for_interpreter(const struct options *options, const struct profile *profile)
{
	return profile->interpreter_folded && ((options->load.library && interpreter_is_selected(profile)) ||
	                                       interpreter_is_named(profile, options->rules.focus) ||
	                                       interpreter_is_named(profile, options->callers_of) ||
	                                       interpreter_is_named(profile, options->callees_of) ||
	                                       interpreter_is_named(profile, options->annotated));
}

struct profile *load_for_view(const struct options *options, struct prof_strings paths,
                              struct prof_options load, struct prof_error *err)
{
	struct profile *profile = load_profile(paths, load, err);

	if (!profile || !asks_for_interpreter(options, profile))
		return profile;
	prof_free(profile);
	load.fold_interpreter = false;
	return load_profile(paths, load, err);
}

/* A run that was cut short, or is not over, may just not have come to the library yet. */
static bool names_wrong_library(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->process_count; i++) {
		if (profile->processes[i].end == SP_END_UNKNOWN || profile->processes[i].end == SP_END_SIGNAL)
			return false;
	}
	return profile->empty == PROF_EMPTY_NOT_LOADED;
}

static bool refuse_library(const struct options *options, const struct profile *profile,
                           struct prof_error *err)
{
	const char *name = options->load.library;

	for (uint32_t i = 0; name && i < profile->function_count; i++)
		if (strcmp(profile->functions[i].short_name, name) == 0)
			return prof_fail(
			        err, NULL,
			        "%s is a function, and no such library was loaded; did you mean --focus=%s?",
			        name, name);
	return prof_fail(err, NULL, "%s%s", profile->empty_message,
	                 options->library_is_folder ? ". The folder of that name holds no profile" : "");
}

static void tell_caveats(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->warning_count; i++)
		complain("warning: %s", profile->warnings[i]);
	if (profile->empty)
		complain("%s", profile->empty_message);
}

static void tell_of_idle_patterns(const struct profile *profile, const char *option,
                                  struct prof_strings patterns)
{
	AUTO_FREE bool *matches = prof_alloc(profile->function_count, sizeof *matches);

	for (size_t i = 0; i < patterns.count; i++) {
		if (pattern_mark(profile, patterns.at[i], matches))
			continue;

		AUTO_FREE char *question = pattern_suggest(profile, patterns.at[i]);

		complain("warning: no function matches --%s='%s'%s", option, patterns.at[i], question);
	}
}

bool present(const struct options *options, const struct profile *profile, const struct diff *diff,
             struct output *output, struct prof_error *err)
{
	if (names_wrong_library(profile))
		return refuse_library(options, profile, err);
	if (!profile->empty && !measure_check(profile, options->rules.measure, err))
		return false;
	if (!(options->view->flags & VIEW_SHOWS_CAVEATS))
		tell_caveats(profile);
	if (options->action == ACTION_REPORT && !profile->empty) {
		tell_of_idle_patterns(profile, "focus", options->rules.focus);
		tell_of_idle_patterns(profile, "ignore", options->rules.ignore);
	}

	struct selection *selection = selection_new(profile, &options->rules);
	struct report report = {
		.profile = profile,
		.selection = selection,
		.diff = diff,
		.library = options->load.library,
		.output_path = options->output_path,
		.descriptor = output_descriptor(output),
		.options = options,
	};
	bool written = options->view->write(&report, output_stream(output), err);
	selection_free(selection);
	return written;
}

enum status run_report(const struct options *options, struct output *output, struct prof_error *err)
{
	struct profile *profile = load_for_view(options, options->profiles, options->load, err);

	if (!profile)
		return STATUS_NO_REPORT;
	bool written = present(options, profile, NULL, output, err);
	prof_free(profile);
	return written ? STATUS_OK : STATUS_NO_REPORT;
}

/* A gate that passed because there was nothing to compare would be worse than none. */
static struct profile *load_to_compare(const char *path, const struct options *options, bool is_new,
                                       struct prof_error *err)
{
	struct prof_options load = options->load;

	if (is_new && options->ranges[1].set)
		load.range = options->ranges[1];

	struct profile *profile = load_for_view(options, (struct prof_strings){ &path, 1 }, load, err);

	if (profile && profile->empty) {
		prof_fail(err, path, "nothing to compare: %s", profile->empty_message);
		prof_free(profile);
		return NULL;
	}
	return profile;
}

static enum status gate_status(const struct diff *diff, struct prof_error *err)
{
	const struct diff_row *worst = diff_worst(diff);

	if (!diff->failed)
		return STATUS_OK;
	prof_fail(err, NULL, "%s is %.1f%% slower, and --fail-above allows %g%%", worst->short_name,
	          worst->change_percent, diff->fail_above);
	return STATUS_SLOWER;
}

static enum status compare(const struct options *options, const char *const paths[2], struct output *output,
                           struct prof_error *err)
{
	struct profile *before = load_to_compare(paths[0], options, false, err);
	struct profile *after = before ? load_to_compare(paths[1], options, true, err) : NULL;
	enum status status = STATUS_NO_REPORT;

	if (after) {
		struct diff *diff = diff_new(before, after, &options->rules, options->fail_above);

		if (options->fail_above >= 0 && !diff->has_time)
			prof_fail(err, NULL,
			          "--fail-above has no time to compare; record both runs with the same "
			          "settings, and check --focus and --ignore");
		else if (present(options, after, diff, output, err))
			status = gate_status(diff, err);
		diff_free(diff);
		prof_free(after);
	}
	if (before)
		prof_free(before);
	return status;
}

enum status run_diff(const struct options *options, struct output *output, struct prof_error *err)
{
	enum status status = STATUS_NO_REPORT;
	struct prof_runs runs;

	if (options->profiles.count == 2)
		return compare(options, options->profiles.at, output, err);
	if (options->ranges[1].set) {
		AUTO_FREE char *run = prof_resolve_run(profiles_or_default(options).at[0], err);

		return run ? compare(options, (const char *[]){ run, run }, output, err) : status;
	}
	if (!prof_list_runs(prof_default_folder(), &runs, err))
		return status;

	if (runs.count < 2) {
		prof_fail(err, prof_default_folder(),
		          "holds only one run; record another, or name OLD and NEW");
	} else {
		const char *last_two[] = { runs.at[runs.count - 2].path, runs.at[runs.count - 1].path };
		status = compare(options, last_two, output, err);
	}
	prof_runs_free(&runs);
	return status;
}
