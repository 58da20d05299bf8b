#include "tools/launcher/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/shared/staging.h"
#include "libprof/util/memory.h"
#include "libprof/util/spelling.h"
#include "tools/launcher/say.h"

enum {
	OPTION_SCOPE = 256,
	OPTION_FUNCTIONS,
	OPTION_CALLERS,
	OPTION_TIMING,
	OPTION_SAMPLE,
	OPTION_WAITS,
	OPTION_PYTHON,
	OPTION_RUN,
	OPTION_STAGE,
	FIRST_WITHOUT_LETTER = OPTION_SCOPE,
	HELP_COLUMN = 25,
	SAMPLE_RATE_MAX = 10000,
};

/* The parser and --help both read this. A VALUE with bars lists all that the flag takes. */
static const struct flag {
	int key;
	const char *name, *value, *variable, *help;
} flags[] = {
	{ 'l', "libs", "LIST", "SOPROF_LIBS",
	  "count calls into these libraries: names, paths or\nglobs, with commas; -NAME excludes\n"
	  "(default: all but the C and C++ runtime)" },
	{ OPTION_FUNCTIONS, "functions", "LIST", "SOPROF_FUNCTIONS",
	  "count only these symbols: globs; -GLOB excludes" },
	{ OPTION_SCOPE, "scope", "bound|exported|all", "SOPROF_SCOPE",
	  "count calls through the PLT, every call of an exported\n"
	  "function (default), or hidden functions too" },
	{ OPTION_CALLERS, "count-callers", "exact|sampled", "SOPROF_CALLERS",
	  "count calls for each call site (default), or for each\nfunction, which is cheaper" },
	{ OPTION_TIMING, "timing", "auto|every|off", "SOPROF_TIMING",
	  "time a subset of hot, short calls and all others\n(default), every call, or none" },
	{ OPTION_SAMPLE, "sample", "RATE", "SOPROF_SAMPLE",
	  "CPU samples a second for each thread, or 0\n(default: 250)" },
	{ OPTION_WAITS, "waits", "on|off", "SOPROF_WAITS",
	  "measure system calls that block or move bytes\n(default: on, but off with --timing=off)" },
	{ OPTION_PYTHON, "python", "on|off", "SOPROF_PYTHON",
	  "put Python's functions into the stacks (default: on)" },
	{ 'o', "output", "FOLDER", "SOPROF_OUTPUT", "where profiles go (default: soprof.out)" },
	{ OPTION_RUN, "run", "NAME", "SOPROF_RUN", "join all commands given this name into one run" },
	{ OPTION_STAGE, "stage", "WHERE", STAGING_VARIABLE,
	  "record in this local folder and copy out at the end;\nauto (default) does so on a network file "
	  "system,\noff never" },
	{ 'q', "quiet", NULL, NULL, "print no summary" },
	{ 'h', "help", NULL, NULL, "print this help" },
	{ 'V', "version", NULL, NULL, "print the version" },
};

static void print_flag(const struct flag *flag)
{
	int column = flag->key < FIRST_WITHOUT_LETTER ? printf("  -%c, ", flag->key) : printf("      ");

	column += printf("--%s%s%s", flag->name, flag->value ? "=" : "", flag->value ? flag->value : "");
	if (column >= HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	for (const char *line = flag->help; *line; column = 0) {
		int length = (int)strcspn(line, "\n");

		printf("%*s%.*s\n", HELP_COLUMN - column, "", length, line);
		line += length + (line[length] != '\0');
	}
}

static void print_help(void)
{
	puts("Usage: soprof [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
	     "Run PROGRAM and record where its shared libraries spend their time.\n");
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		print_flag(&flags[i]);
	puts("\nEach option with a value has a variable, such as SOPROF_LIBS for --libs.\n"
	     "The exit status is PROGRAM's. Read the profile with soprof-report:\n\n"
	     "  soprof ./app input.dat\n"
	     "  soprof-report libfoo.so");
}

_Noreturn static void exit_after_printing(void)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		say_and_exit(STATUS_LAUNCHER_FAILED, "cannot write to standard output: %s", strerror(errno));
	exit(0);
}

static bool is_among(const char *word, const char *choices)
{
	AUTO_FREE char *needle = prof_format("|%s|", word);
	AUTO_FREE char *haystack = prof_format("|%s|", choices);

	return !strchr(word, '|') && strstr(haystack, needle);
}

/* The recorder would run on with its default; here the user can still be spared a useless run. */
static void check_value(const struct flag *flag, const char *value)
{
	if (!*value)
		say_and_exit(STATUS_USAGE, "--%s needs a value: %s", flag->name, flag->value);
	if (strchr(flag->value, '|') && !is_among(value, flag->value))
		say_and_exit(STATUS_USAGE, "--%s takes %s, not '%s'", flag->name, flag->value, value);
	if (flag->key == OPTION_SAMPLE &&
	    (value[strspn(value, "0123456789")] || strtoul(value, NULL, 10) > SAMPLE_RATE_MAX))
		say_and_exit(STATUS_USAGE, "--sample takes a whole number from 0 to %d, not '%s'",
		             SAMPLE_RATE_MAX, value);
	if (flag->key == OPTION_STAGE && value[0] != '/' && !is_among(value, "auto|off"))
		say_and_exit(STATUS_USAGE, "--stage takes auto, off or an absolute path, not '%s'", value);
}

/* A list flag that is given again adds to its list. */
static void set_variable(const struct flag *flag, const char *value, bool again)
{
	bool adds = again && strcmp(flag->value, "LIST") == 0;
	AUTO_FREE char *whole = adds ? prof_format("%s,%s", getenv(flag->variable), value) : NULL;

	check_value(flag, value);
	setenv(flag->variable, adds ? whole : value, 1);
}

static void say_unknown_option(const char *word)
{
	const char *start = word + strspn(word, "-");
	AUTO_FREE char *name = prof_format("%.*s", (int)strcspn(start, "="), start);
	struct guesses guesses = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(flags) && strlen(word) > strlen("-x"); i++)
		guesses_offer(&guesses, flags[i].name, flags[i].name);

	AUTO_FREE char *question = guesses_question(&guesses, "--");

	say("unknown option '%s'%s", word,
	    *question ? question : "; see soprof --help, or for a report's options soprof-report --help");
}

static const struct flag *next_flag(int argc, char **argv)
{
	struct option long_options[ARRAY_SIZE(flags) + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		long_options[i] =
		        (struct option){ flags[i].name, flags[i].value != NULL, NULL, flags[i].key };

	const char *word = argv[optind];
	int key = getopt_long(argc, argv, "+:l:o:qhV", long_options, NULL);

	if (key == -1)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].key == key)
			return &flags[i];
	if (key == ':')
		say_and_exit(STATUS_USAGE, "a value must follow '%s'; see soprof --help", word);
	say_unknown_option(word);
	exit(STATUS_USAGE);
}

struct options options_read(int argc, char **argv)
{
	struct options options = { 0 };
	bool seen[ARRAY_SIZE(flags)] = { false };

	for (const struct flag *flag; (flag = next_flag(argc, argv)); seen[flag - flags] = true) {
		if (flag->variable) {
			set_variable(flag, optarg, seen[flag - flags]);
		} else if (flag->key == 'q') {
			options.quiet = true;
		} else if (flag->key == 'h') {
			print_help();
			exit_after_printing();
		} else {
			puts("soprof " PACKAGE_VERSION);
			exit_after_printing();
		}
	}
	if (optind >= argc)
		say_and_exit(STATUS_USAGE, "name a program to run, as in 'soprof ./app'; see soprof --help");
	options.command = argv + optind;
	return options;
}
