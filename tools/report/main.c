/* soprof-report: shows where a program that ran under soprof spent its time. */
#include <stdlib.h>

#include "libprof/util/memory.h"
#include "tools/report/actions.h"
#include "tools/report/option-table.h"

static void out_of_memory(void)
{
	fputs("soprof-report: out of memory; report on less at a time, with --pid or --rank\n", stderr);
	exit(STATUS_NO_REPORT);
}

static enum status act(const struct options *options, struct output *output, struct prof_error *err)
{
	switch (options->action) {
	case ACTION_HELP:
		write_help(output_stream(output));
		return STATUS_OK;
	case ACTION_VERSION:
		fputs("soprof-report " PACKAGE_VERSION "\n", output_stream(output));
		return STATUS_OK;
	case ACTION_DIFF:
		return run_diff(options, output, err);
	case ACTION_WATCH:
		return run_watch(options, output, err);
	case ACTION_LIST:
		return run_list(options, output, err);
	case ACTION_COLLECT:
		return run_collect(options, output, err);
	default:
		return (options->window_seconds > 0 ? run_window : run_report)(options, output, err);
	}
}

/* The output is opened first, so that a wrong path is known before any long work. */
static enum status act_with_output(const struct options *options, struct prof_error *err)
{
	struct output *output = output_open(options->output_path, err);

	if (!output)
		return STATUS_NO_REPORT;

	enum status status = act(options, output, err);
	if (status == STATUS_NO_REPORT) {
		output_discard(output);
		return status;
	}
	return output_finish(output, err) ? status : STATUS_NO_REPORT;
}

int main(int argc, char **argv)
{
	struct options options;
	struct prof_error err;

	prof_out_of_memory = out_of_memory;
	page_set_locale();

	enum status status = options_parse(&options, argc, argv, &err);
	if (status == STATUS_OK)
		status = options.action == ACTION_PACK ? run_pack(&options, &err)
		                                       : act_with_output(&options, &err);
	if (status != STATUS_OK)
		complain("%s", err.message);
	if (status == STATUS_USAGE)
		fputs("Try 'soprof-report --help'.\n", stderr);
	options_free(&options);
	return status;
}
