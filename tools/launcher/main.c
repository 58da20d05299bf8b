/* tools/launcher/main.c: soprof, which runs a program with the recorder and sums the run up. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libprof/shared/format.h"
#include "libprof/shared/unrecordable.h"
#include "libprof/util/memory.h"
#include "libprof/util/spelling.h"
#include "tools/launcher/child.h"
#include "tools/launcher/locate.h"
#include "tools/launcher/options.h"
#include "tools/launcher/preflight.h"
#include "tools/launcher/run.h"
#include "tools/launcher/say.h"

/* Puts the recorder first in LD_AUDIT. Other auditors stay; another recorder would count every call again. */
static void add_recorder(void)
{
	const char *inherited = getenv("LD_AUDIT");
	AUTO_FREE char *others = prof_format("%s", inherited ? inherited : "");
	AUTO_FREE char *list = locate_recorder();

	for (char *rest = others, *auditor; (auditor = strsep(&rest, ":"));) {
		if (!*auditor || strcmp(basename(auditor), RECORDER_NAME) == 0)
			continue;

		char *longer = prof_format("%s:%s", list, auditor);

		free(list);
		list = longer;
	}
	setenv("LD_AUDIT", list, 1);
}

/* The user's environment, so that soprof-report is not profiled and suggests commands that work in it. */
static char **copy_environment(void)
{
	size_t count = 0;

	while (environ[count])
		count++;

	char **copy = prof_alloc(count + 1, sizeof *copy);

	for (size_t from = 0, to = 0; from < count; from++)
		if (strncmp(environ[from], "LD_AUDIT=", strlen("LD_AUDIT=")) != 0)
			copy[to++] = environ[from];
	return copy;
}

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Other profilers have subcommands. */
static void explain_subcommand(char **command)
{
	static const char *const words[][2] = {
		{ "report", "soprof-report" },
		{ "show", "soprof-report" },
		{ "view", "soprof-report" },
		{ "list", "soprof-report --list" },
		{ "annotate", "soprof-report --annotate" },
		{ "flamegraph", "soprof-report -o flame.svg" },
		{ "record", "soprof" },
		{ "run", "soprof" },
		{ "help", "soprof --help" },
		{ "version", "soprof --version" },
	};
	struct guesses guesses = { .typed = command[0] };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		guesses_offer(&guesses, words[i][0], words[i][1]);
	if (guesses.count != 1 || guesses.mistakes > 1)
		return;

	AUTO_FREE char *meant = prof_format("%s", guesses.at[0]);

	for (char **word = command + 1; *word; word++) {
		AUTO_FREE char *shorter = meant;

		meant = prof_format("%s %s", shorter, *word);
	}
	say_and_exit(STATUS_NOT_FOUND,
	             "%s: not found in PATH, and soprof has no subcommands; did you mean '%s'?", command[0],
	             meant);
}

_Noreturn static void explain_failed_start(char **command, const char *path, int error)
{
	const char *name = command[0];
	bool is_local = !strchr(name, '/') && access(name, X_OK) == 0 && !is_folder(name);

	if (error != ENOENT)
		say_and_exit(STATUS_CANNOT_EXECUTE, "cannot run %s: %s", name, strerror(error));
	if (path && access(path, F_OK) == 0)
		say_and_exit(STATUS_NOT_FOUND, "cannot run %s: its interpreter or loader is not installed",
		             name);
	if (path)
		say_and_exit(STATUS_NOT_FOUND, "cannot run %s: %s", name, strerror(error));
	if (is_local)
		say_and_exit(STATUS_NOT_FOUND, "%s: not found in PATH; for the one here, type ./%s", name,
		             name);
	explain_subcommand(command);
	say_and_exit(STATUS_NOT_FOUND, "%s: not found in PATH", name);
}

/* Returns false if soprof-report is not installed. */
static bool run_report(char *option, char *folder, char **environment)
{
	AUTO_FREE char *report = locate_report();
	pid_t child = report ? child_start((char *[]){ report, option, folder, NULL }, environment) : -1;

	if (child > 0)
		child_wait(child);
	return child > 0;
}

static void summarize(const struct run *run, char **environment)
{
	const char *folder = run->folder ? run->folder : run->output;

	/* Other ranks may still be running, and none waits for another. */
	if (run->rank != SP_NO_RANK)
		say("once all ranks have ended, see: soprof-report %s", folder);
	else if (!run_report("--summary", run->folder, environment))
		say("to read the profile, run: soprof-report %s", folder);
}

static int launch(const struct options *options, const struct run *run, char **user_environment)
{
	AUTO_FREE char *path = locate_program(options->command[0]);
	AUTO_FREE char *problem = path ? preflight_check(path) : NULL;
	bool speaks = run->rank == SP_NO_RANK || run->rank == 0;

	/* It runs all the same: a static wrapper or sudo may start programs that can be recorded. */
	if (problem && speaks)
		say("%s", problem);

	/* A 32-bit loader would only add a complaint of its own. */
	if (problem && strstr(problem, unrecordable_32_bit))
		unsetenv("LD_AUDIT");

	pid_t child = child_start(options->command, environ);

	if (child < 0)
		explain_failed_start(options->command, path, errno);
	child_release_files();

	int status = child_wait(child);

	if (WIFSIGNALED(status))
		run_note_signal(run, child, WTERMSIG(status));
	if ((run->rank == SP_NO_RANK || WIFSIGNALED(status)) && run_is_staged(run))
		run_report("--collect", run->output, user_environment);

	if (run_has_begun(run)) {
		if (speaks && !options->quiet)
			summarize(run, user_environment);
	} else if (problem) {
		run_note_refusal(run, problem);
	} else {
		const char *cause =
		        "nothing was recorded: the program ended before the recorder started, or a "
		        "message of its run says why";

		if (speaks && !options->quiet)
			say("%s", cause);
		run_note_refusal(run, cause);
	}
	return status;
}

int main(int argc, char **argv)
{
	char **user_environment = copy_environment();
	struct options options = options_read(argc, argv);
	struct run run = run_choose();

	add_recorder();

	int status = launch(&options, &run, user_environment);

	run_free(&run);
	free(user_environment);
	child_end_like(status);
}
