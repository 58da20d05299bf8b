#include "tools/report/options.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/read/runs.h"
#include "libprof/util/memory.h"
#include "libprof/util/spelling.h"
#include "tools/print/units.h"
#include "tools/report/option-table.h"

enum {
	OPERAND = 1,     /* what getopt returns for one */
	FIRST_ROW = 256, /* and for a long option, plus its row */
	WATCH_SECONDS = 2,
};

/* The two tables that getopt_long() wants. */
struct getopt_tables {
	struct option *names;
	char *letters;
};

static struct getopt_tables make_getopt_tables(void)
{
	struct getopt_tables tables = {
		.names = prof_alloc(option_row_count + 1, sizeof(struct option)),
		.letters = prof_alloc(option_row_count + 1, strlen("x::")),
	};
	struct option *name = tables.names;
	/* Operands come in order, even under POSIXLY_CORRECT, and the messages are ours. */
	char *letter = stpcpy(tables.letters, "-:");

	for (size_t i = 0; i < option_row_count; i++) {
		const struct option_row *row = &option_rows[i];
		int argument = !row->argument            ? no_argument
		               : row->argument[0] == '[' ? optional_argument
		                                         : required_argument;

		if (row->name)
			*name++ = (struct option){ row->name, argument, NULL, FIRST_ROW + i };
		if (row->letter) {
			*letter++ = row->letter;
			letter = stpcpy(letter, row->argument ? ":" : "");
		}
	}
	return tables;
}

static const struct option_row *row_for(int code)
{
	if (code >= FIRST_ROW)
		return &option_rows[code - FIRST_ROW];
	for (size_t i = 0; code && i < option_row_count; i++) {
		if (option_rows[i].letter == code)
			return &option_rows[i];
	}
	return NULL;
}

static bool only_informs(enum action action)
{
	return action == ACTION_HELP || action == ACTION_VERSION;
}

static bool take_option(struct options *options, const struct option_row *row, const char *value,
                        struct prof_error *err)
{
	struct prof_error expected;

	if (row->action && options->action && row->action != options->action && !only_informs(row->action))
		return prof_fail(err, NULL, "--%s and --%s cannot be combined", options->action_option,
		                 row->name);
	if (row->action) {
		options->action = row->action;
		options->action_option = row->name;
	}
	options->sections |= row->section;
	if (row->flag)
		*(bool *)((char *)options + row->flag) = true;
	if (row->take && !row->take(options, value, &expected))
		return prof_fail(err, NULL, "--%s=%s: %s", row->name, value, expected.message);
	return true;
}

/* WORD may have one dash too few, or be a format without its option. */
static char *suggest_option(const char *word)
{
	const char *start = word + strspn(word, "-");
	AUTO_FREE char *name = prof_format("%.*s", (int)strcspn(start, "="), start);
	struct guesses guesses = { .typed = name };

	for (const struct view *view = views; view->name; view++) {
		if (strcmp(name, view->name) == 0)
			return prof_format("; did you mean --format=%s?", name);
	}
	if (strncmp(name, "flame", strlen("flame")) == 0)
		return prof_format("; did you mean -o flame.svg?");
	for (size_t i = 0; i < option_row_count; i++) {
		if (option_rows[i].name && option_rows[i].help)
			guesses_offer(&guesses, option_rows[i].name, option_rows[i].name);
	}
	return guesses_question(&guesses, "--");
}

/* CODE is ':' or '?', and WORD the one that getopt was reading. */
static bool explain_refusal(int code, const char *word, struct prof_error *err)
{
	const struct option_row *row = row_for(optopt);

	if (row && code == ':')
		return prof_fail(err, NULL, "--%s needs a value, as in --%s=%s", row->name, row->name,
		                 row->argument);
	if (row)
		return prof_fail(err, NULL, "--%s takes no value", row->name);

	AUTO_FREE char *question = suggest_option(strlen(word) > strlen("-x") ? word : "");

	if (optopt)
		return prof_fail(err, NULL, "unknown option '-%c'%s", optopt, question);
	return prof_fail(err, NULL, "unknown or ambiguous option '%s'%s", word, question);
}

/* getopt finds an optional value only after "=", but people also write "--slowest 5". */
static const char *value_of(const struct option_row *row, int argc, char **argv)
{
	const char *next = optind < argc ? argv[optind] : "";
	bool takes_number = row->argument &&
	                    (strcmp(row->argument, "[N]") == 0 || strcmp(row->argument, "[SECONDS]") == 0);

	if (optarg || !takes_number || !*next || next[strspn(next, "0123456789.")] || access(next, F_OK) == 0)
		return optarg;
	return argv[optind++];
}

static bool read_words(struct options *options, int argc, char **argv, struct prof_error *err)
{
	struct getopt_tables tables = make_getopt_tables();
	bool ok = true;

	while (ok && !only_informs(options->action)) {
		int first = optind;
		int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);

		if (code == -1)
			break;
		if (code == OPERAND)
			strings_append(&options->operands, optarg);
		else if (code == '?' && optopt == '?') /* sprof's -? */
			options->action = ACTION_HELP;
		else if (code == '?' || code == ':')
			ok = explain_refusal(code, argv[first], err);
		else
			ok = take_option(options, row_for(code), value_of(row_for(code), argc, argv), err);
		if (ok && (code == OPERAND || (code >= FIRST_ROW && row_for(code)->narrows))) {
			for (int i = first; i < optind; i++)
				strings_append(&options->subject, argv[i]);
		}
	}
	if (optind < argc)
		strings_append(&options->subject, "--");
	for (int i = optind; i < argc; i++) {
		strings_append(&options->operands, argv[i]);
		strings_append(&options->subject, argv[i]);
	}
	free(tables.names);
	free(tables.letters);
	return ok;
}

static bool fits_any(const char *text, const char *const *globs)
{
	for (; *globs; globs++) {
		if (fnmatch(*globs, text, 0) == 0)
			return true;
	}
	return false;
}

static bool is_named_like_profile(const char *operand)
{
	static const char *const globs[] = { "*.soprof",      "*.soprof.*", "*.profile",
		                             "*.gmon",        "*gmon.out",  "*soprof.out",
		                             "*soprof.out/*", "*/",         NULL };

	return fits_any(operand, globs);
}

static bool is_named_like_library(const char *operand)
{
	static const char *const globs[] = { "*.so", "*.so.[0-9]*", NULL };

	return !is_named_like_profile(operand) && (fits_any(operand, globs) || access(operand, F_OK) == 0);
}

static bool is_missing_profile(const char *operand)
{
	static const char *const here[] = { "./*", "../*", NULL };

	return access(operand, F_OK) != 0 && (is_named_like_profile(operand) ||
	                                      (fits_any(operand, here) && !is_named_like_library(operand)));
}

static enum status no_such_profile(const char *operand, struct prof_error *err)
{
	prof_fail(err, operand,
	          "no such file or folder; `soprof-report --list` shows the runs that were recorded");
	return STATUS_NO_REPORT;
}

static bool is_folder_without_profiles(const char *operand)
{
	struct prof_error ignored;
	struct stat status;

	if (is_named_like_profile(operand) || strchr(operand, '/') || operand[0] == '.')
		return false;

	AUTO_FREE char *run = prof_resolve_run(operand, &ignored);

	return !run && stat(operand, &status) == 0 && S_ISDIR(status.st_mode) &&
	       access(operand, R_OK | X_OK) == 0;
}

/* A library's source often lies in a folder of its name. Such a folder is taken for a PROFILE, and reported
 * as empty, only if it cannot be the LIBRARY or the report would have nothing else to read. */
static const char *folder_that_names_library(const struct options *options)
{
	const char *folder = NULL;
	size_t profiles = options->operands.count - 1;

	for (size_t i = 0; i < options->operands.count && options->action <= ACTION_WATCH; i++) {
		const char *operand = options->operands.at[i];

		if (!prof_is_profile(operand))
			return NULL;
		if (!folder && is_folder_without_profiles(operand))
			folder = operand;
	}
	if (profiles)
		return options->action == ACTION_DIFF && profiles != 2 ? NULL : folder;
	return access(prof_default_folder(), F_OK) == 0 ? folder : NULL;
}

/* Whatever is no profile is the LIBRARY. Of two such operands, one is most likely a mistyped profile. */
static enum status sort_operands(struct options *options, struct prof_error *err)
{
	bool takes_library = options->action <= ACTION_WATCH;
	const char *folder = folder_that_names_library(options);

	for (size_t i = 0; i < options->operands.count; i++) {
		const char *operand = options->operands.at[i];
		const char *library = options->load.library;

		if (operand == folder) {
			options->load.library = operand;
			options->library_is_folder = true;
		} else if (prof_is_profile(operand)) {
			strings_append(&options->profiles, operand);
		} else if (is_missing_profile(operand)) {
			return no_such_profile(operand, err);
		} else if (!is_named_like_library(operand) && (library || !takes_library)) {
			return no_such_profile(operand, err);
		} else if (!library) {
			options->load.library = operand;
		} else if (!is_named_like_library(library)) {
			return no_such_profile(library, err);
		} else {
			prof_fail(err, NULL, "'%s' and '%s' are both libraries; name one, or none for all",
			          library, operand);
			return STATUS_USAGE;
		}
	}
	if (options->action == ACTION_DIFF && options->profiles.count == 1 && !options->ranges[1].set &&
	    options->load.library && !is_named_like_library(options->load.library))
		return no_such_profile(options->load.library, err);
	return STATUS_OK;
}

/* With no profile named, sprof reads SONAME.profile in the current folder. So do we, if there is no run. */
static void fall_back_on_ld_profile(struct options *options)
{
	if (options->profiles.count || !options->load.library || options->action != ACTION_REPORT ||
	    access(prof_default_folder(), F_OK) == 0)
		return;
	options->implied_profile = prof_format("%s.profile", basename(options->load.library));
	if (prof_is_profile(options->implied_profile))
		strings_append(&options->profiles, options->implied_profile);
}

static const struct view *view_for_file(const char *path)
{
	const struct view *best = views;
	size_t length = path ? strlen(path) : 0, longest = 0;

	for (const struct view *view = views; view->name; view++) {
		size_t suffix = view->suffix ? strlen(view->suffix) : 0;

		if (suffix > longest && suffix < length &&
		    strcasecmp(path + length - suffix, view->suffix) == 0) {
			best = view;
			longest = suffix;
		}
	}
	return best;
}

static void warn_of_picture(const char *path)
{
	static const char *const globs[] = { "*.png", "*.jpg", "*.jpeg", "*.gif",  "*.webp",
		                             "*.bmp", "*.tif", "*.tiff", "*.svgz", "*.pdf",
		                             "*.ps",  "*.eps", NULL };

	for (const char *const *glob = globs; path && *glob; glob++) {
		if (fnmatch(*glob, path, FNM_CASEFOLD) == 0)
			complain("warning: %s will hold text, not a picture; for a flame graph, give it the "
			         "suffix .svg",
			         path);
	}
}

static bool check_ranges(const struct options *options, struct prof_error *err)
{
	const struct prof_range *ranges = options->ranges;
	enum action action = options->action;

	if (!ranges->set)
		return true;
	if (ranges[1].set && action != ACTION_DIFF)
		return prof_fail(err, NULL,
		                 "a report has one range; give --since and --until once each, or add --diff "
		                 "to compare two");
	for (size_t i = 0; i < ARRAY_SIZE(options->ranges); i++)
		if (ranges[i].set && ranges[i].since_ns >= ranges[i].until_ns)
			return prof_fail(
			        err, NULL,
			        "--until=%s is not after --since=%s; both count from the run's start",
			        show_seconds(ranges[i].until_ns).text, show_seconds(ranges[i].since_ns).text);
	if (options->window_seconds > 0 ||
	    (action != ACTION_REPORT && action != ACTION_DIFF && action != ACTION_PACK))
		return prof_fail(err, NULL, "--%s cannot be combined with --since or --until",
		                 options->window_seconds > 0 ? "window" : options->action_option);
	return true;
}

static bool check_action(const struct options *options, struct prof_error *err)
{
	enum action action = options->action;
	const char *name = options->action_option;
	bool reports = action <= ACTION_WATCH;

	if (options->fail_above >= 0 && action != ACTION_DIFF)
		return prof_fail(err, NULL, "--fail-above needs --diff OLD NEW");
	if (action == ACTION_DIFF && options->profiles.count != 2 &&
	    options->profiles.count > options->ranges[1].set)
		return prof_fail(err, NULL,
		                 "--diff needs two profiles, OLD and NEW, or none for the last two runs, or "
		                 "two ranges of one run, each with --since and --until");
	if (options->window_seconds > 0 && action != ACTION_REPORT && action != ACTION_PACK)
		return prof_fail(err, NULL, "--window and --%s cannot be combined", name);
	if (options->sections && (!reports || action == ACTION_DIFF))
		return prof_fail(err, NULL, "--%s cannot be combined with other views", name);
	if (options->load.library && !reports)
		return prof_fail(err, NULL, "--%s takes profiles, and '%s' is a library", name,
		                 options->load.library);
	if (!reports &&
	    (options->load.pids.count || options->load.ranks.count || options->load.threads.count))
		return prof_fail(
		        err, NULL, "--%s takes whole profiles; leave out --pid, --rank and --thread%s", name,
		        action == ACTION_PACK ? ", and name the files of the processes to pack" : "");
	if (action == ACTION_WATCH && (options->view != views || options->output_path))
		return prof_fail(err, NULL,
		                 "--watch shows text on standard output; for a file, use --window");
	if (action == ACTION_LIST && options->view != views && strcmp(options->view->name, "json") != 0)
		return prof_fail(err, NULL, "--list can be written as text or json");
	return true;
}

static bool spares_profiles(const struct options *options, struct prof_error *err)
{
	struct stat output, input;

	if (!options->output_path || stat(options->output_path, &output) != 0)
		return true;
	for (size_t i = 0; i < options->profiles.count; i++) {
		if (stat(options->profiles.at[i], &input) == 0 && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return prof_fail(err, options->output_path,
			                 "is a profile to read; give -o another name");
	}
	return true;
}

static bool is_device(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool check_view(const struct options *options, struct prof_error *err)
{
	const struct view *view = options->view;

	if (options->action > ACTION_WATCH)
		return true;
	if (options->rules.measure != PROF_MEASURE_CPU && strcmp(view->name, "gmon") == 0)
		return prof_fail(
		        err, NULL,
		        "--format=gmon holds no stacks; leave out --measure, or use --format=callgrind");
	if ((view->flags & VIEW_NEEDS_LIBRARY) && !options->load.library)
		return prof_fail(err, NULL, "--format=%s needs a LIBRARY, such as libfoo.so", view->name);
	if ((view->flags & VIEW_NEEDS_FILE) && (!options->output_path || is_device(options->output_path)))
		return prof_fail(err, NULL, "--format=%s needs -o FILE", view->name);
	if ((view->flags & VIEW_BINARY) && !options->output_path && isatty(STDOUT_FILENO))
		return prof_fail(err, NULL, "--format=%s is not for a terminal; add -o FILE", view->name);
	if (options->action == ACTION_DIFF && !(view->flags & VIEW_SHOWS_DIFF))
		return prof_fail(err, NULL, "--format=%s cannot show a diff; use text, json or html",
		                 view->name);
	return true;
}

/* Each of these costs time or memory, so it is loaded only for a view that shows it. */
static void choose_detail(struct options *options)
{
	unsigned flags = options->view->flags;

	options->load.split = (flags & VIEW_WANTS_SPLIT) ||
	                      (options->sections & (SECTION_THREADS | SECTION_PROCESSES | SECTION_TIMELINE));
	options->load.lines =
	        (flags & VIEW_WANTS_LINES) || (options->sections & (SECTION_LINES | SECTION_ANNOTATE));
	options->load.unwatched = options->sections & SECTION_GROUPS;
	options->load.events = options->load.calls =
	        (flags & VIEW_WANTS_HISTORY) || (options->sections & SECTION_SLOWEST);
	options->load.range = options->ranges[0];
	options->load.fold_interpreter = (flags & VIEW_FOLDS_PYTHON) && !options->interpreter_frames;
	options->load.profile_only = options->sections == SECTION_SUMMARY && options->view == views;
}

enum status options_parse(struct options *options, int argc, char **argv, struct prof_error *err)
{
	*options = (struct options){ .fail_above = -1, .watch_seconds = WATCH_SECONDS };
	if (!read_words(options, argc, argv, err))
		return STATUS_USAGE;
	if (only_informs(options->action)) {
		options->output_path = NULL;
		return STATUS_OK;
	}
	if (!options->view) {
		options->view = view_for_file(options->output_path);
		if (options->action <= ACTION_WATCH)
			warn_of_picture(options->output_path);
	}

	enum status status = sort_operands(options, err);
	if (status != STATUS_OK)
		return status;
	fall_back_on_ld_profile(options);
	if (options->action != ACTION_PACK && options->output_path && strcmp(options->output_path, "-") == 0)
		options->output_path = NULL;
	if (!check_ranges(options, err) || !check_action(options, err) || !check_view(options, err) ||
	    !spares_profiles(options, err))
		return STATUS_USAGE;
	choose_detail(options);
	return STATUS_OK;
}

void options_free(struct options *options)
{
	const void *arrays[] = {
		options->operands.at,     options->implied_profile,
		options->profiles.at,     options->rules.focus.at,
		options->rules.ignore.at, options->source_dirs.at,
		options->load.threads.at, options->load.pids.at,
		options->load.ranks.at,   options->load.search.debug_dirs.at,
		options->callers_of.at,   options->callees_of.at,
		options->annotated.at,    options->subject.at,
	};

	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		free((void *)arrays[i]);
}
