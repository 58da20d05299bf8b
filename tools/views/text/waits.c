/* What blocked, and which files were read and written. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/query/python.h"
#include "libprof/query/waits.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	OVERVIEW_WAITERS = 6,
	CALLERS_SHOWN = 3,
	IDLE_SHOWN = 5,
	FUNCTIONS_FOR_A_FILE = 3,
	NOTABLE_UNSEEN_PERCENT = 1, /* of the threads' lives */
};

/* Where no wait was recorded, timed calls and samples still tell who was off the CPU. */
static bool show_time_off_cpu(struct text *text)
{
	enum {
		WAITED,
		OWN_WALL,
		ALL_WALL,
		COUNT,
		OWNER,
		WAITER
	};
	static const struct column columns[] = {
		[WAITED] = { WALL_GROUP, "waiting", COLUMN_NUMBER, 0 },
		[OWN_WALL] = { WALL_GROUP, "self", COLUMN_NUMBER, 0 },
		[ALL_WALL] = { WALL_GROUP, "total", COLUMN_NUMBER, 2 },
		[COUNT] = { "counted", "calls", COLUMN_NUMBER, 0 },
		[OWNER] = { NULL, "library", COLUMN_TEXT, 1 },
		[WAITER] = { NULL, "function", COLUMN_NAME, 0 },
	};
	const struct profile *profile = text->profile;
	uint32_t count;
	AUTO_FREE uint32_t *functions = functions_ranked_by(text, SORT_WAITING, function_waits, &count);
	size_t shown = rows_to_show(text, count, 0);

	struct table *table = table_new(columns, ARRAY_SIZE(columns));
	page_heading(&text->page, "Waiting: wall time off the CPU (I/O, locks, sleep, or no core free)");
	for (size_t i = 0; i < shown; i++) {
		const struct prof_function *function = &profile->functions[functions[i]];

		table_row(table, STYLE_PLAIN);
		table_figure(table, WAITED, wall_cell(text, function->waiting_self));
		table_figure(table, OWN_WALL, wall_cell(text, function->wall_self));
		table_figure(table, ALL_WALL, wall_cell(text, function->wall_total));
		table_figure(table, COUNT, calls_cell(text, function->counted, function->calls));
		table_cell(table, OWNER, "%s", library_label(text, functions[i]));
		name_cell(text, table, WAITER, functions[i]);
	}
	table_finish(table, &text->page);
	if (!profile->sample_period_ns || profile->timing == SP_TIMING_OFF)
		show_nothing(text,
		             "This is wall time less CPU time, so it needs both timed calls and samples.");
	else if (count == 0)
		show_nothing(text, "No timed function waited for long enough to measure.");
	show_rest(text, count - shown, "function", "--waiting");
	show_nothing(text, "There are no stacks of waits: %s.", profile->no_waits_reason);
	return true;
}

char *describe_wait_place(struct text *text, const struct wait_row *row, uint32_t callers)
{
	const struct prof_context *nodes = text->profile->contexts;
	bool named = row->call != PROF_NONE && text->profile->functions[row->call].symbol;
	AUTO_FREE char *call = named ? function_label(text, row->call) : NULL;
	char *place = prof_format("%s%s", named ? "in " : "", named ? call : "");
	const char *lead = named ? ", under " : "under ";
	uint32_t user = python_user_of(text->profile, row->sum.context);
	bool user_is_named = user == PROF_NONE || user == row->function;

	for (uint32_t at = nodes[nodes[row->sum.context].charged].parent; at != PROF_NONE && callers--;
	     at = nodes[at].parent) {
		/* The frames that start a program or a thread tell nothing. */
		if (prof_in_runtime(text->profile, nodes[at].function) ||
		    (nodes[at].parent == PROF_NONE && !nodes[at].cut))
			continue;

		AUTO_FREE char *shorter = place;
		AUTO_FREE char *label = function_label(text, nodes[at].function);

		place = prof_format("%s%s%s", shorter, lead, label);
		lead = " < ";
		user_is_named |= nodes[at].function == user;
	}
	if (user_is_named)
		return place;

	AUTO_FREE char *inner = place;
	AUTO_FREE char *label = function_label(text, user);

	return prof_format("%s%s... < %s", inner, lead, label);
}

static struct figure blocked_cell(struct text *text, const struct prof_wait *wait)
{
	if (wait->at_least)
		return show_text("at least %s", show_duration(wait->blocked_ns).text);
	return wall_cell(text, (struct prof_time){
	                               .ns = wait->blocked_ns, .known = true, .estimated = wait->estimated });
}

static void show_wait_table(struct text *text, const struct wait_row *rows, size_t count, uint32_t callers)
{
	enum {
		BLOCKED,
		WAITS,
		OPEN,
		THREADS,
		KIND,
		LIBRARY,
		NAME
	};
	static const struct column columns[] = {
		[BLOCKED] = { NULL, "blocked", COLUMN_NUMBER, 0 },
		[WAITS] = { NULL, "waits", COLUMN_NUMBER, 0 },
		[OPEN] = { NULL, "not ended", COLUMN_NUMBER, 0 },
		[THREADS] = { NULL, "threads", COLUMN_NUMBER, 0 },
		[KIND] = { NULL, "kind", COLUMN_TEXT, 0 },
		[LIBRARY] = { NULL, "library", COLUMN_TEXT, 1 },
		[NAME] = { NULL, "function", COLUMN_NAME, 0 },
	};
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	FOR_EACH (const struct wait_row, row, rows, count) {
		AUTO_FREE char *label = function_label(text, row->function);
		AUTO_FREE char *place = describe_wait_place(text, row, callers);

		table_row(table, row->idle ? STYLE_FAINT : STYLE_PLAIN);
		table_figure(table, BLOCKED, blocked_cell(text, &row->sum));
		table_cell(table, WAITS, "%s%s", row->sum.estimated ? "~" : "",
		           show_count(row->sum.count).text);
		if (row->sum.open)
			table_figure(table, OPEN, show_count(row->sum.open));
		if (row->sum.threads > 1)
			table_figure(table, THREADS, show_count(row->sum.threads));
		table_cell(table, KIND, "%s", prof_wait_kind_name(row->sum.kind));
		table_cell(table, LIBRARY, "%s", library_label(text, row->function));
		table_cell(table, NAME, "%s", label);
		if (*place)
			table_note(table, "(%s)", place);
	}
	table_finish(table, &text->page);
}

static void show_wait_heading(struct text *text)
{
	page_heading(&text->page, "Waiting: what blocked, for how long, and under whom");
}

static void explain_at_least(struct text *text, const struct wait_rows *rows)
{
	if (rows->count && rows->at->sum.at_least)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "\"at least\": the process died in this wait, and nobody saw when. Under the "
		               "soprof command that moment is known.");
}

static void show_top_waits(struct text *text, const struct wait_rows *rows, uint32_t callers)
{
	size_t shown = 0;

	while (shown < rows_to_show(text, rows->count, OVERVIEW_WAITERS) && !rows->at[shown].idle)
		shown++;
	show_wait_heading(text);
	show_wait_table(text, rows->at, shown, callers);
	show_rest(text, rows->count - shown, "wait", "--waiting");
}

void show_unseen_waits(struct text *text)
{
	const struct prof_states *states = &text->profile->states;

	if (percent_of(states->unseen_ns, states->life_ns) >= NOTABLE_UNSEEN_PERCENT)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "Threads were blocked for another %s with no stack: in page faults, while "
		               "stopped, or in system calls that are not watched.",
		               show_duration(states->unseen_ns).text);
}

static void show_all_waits(struct text *text, const struct wait_rows *rows, uint32_t callers)
{
	size_t busy = 0;

	while (busy < rows->count && (rows->at[busy].sum.at_least || !rows->at[busy].idle))
		busy++;

	size_t idle = rows->count - busy, shown = rows_to_show(text, busy, 0);
	size_t idle_shown = text->options->all_rows ? idle : u64_min(idle, IDLE_SHOWN);

	show_wait_heading(text);
	show_wait_table(text, rows->at, shown, callers);
	if (!busy)
		show_nothing(text, idle ? "Only idle threads blocked."
		                   : text->profile->wait_count
		                           ? "Nothing blocked under the selected functions."
		                           : "No system call blocked.");
	show_rest(text, busy - shown, "wait", "--all");
	explain_at_least(text, rows);
	show_unseen_waits(text);
	if (!idle)
		return;
	page_heading(&text->page, "Idle: threads that waited for work, or for another thread to end");
	show_wait_table(text, rows->at + busy, idle_shown, callers);
	show_rest(text, idle - idle_shown, "wait", "--all");
}

bool show_waiting(struct text *text)
{
	if (!text->profile->has_waits)
		return show_time_off_cpu(text);

	uint32_t callers = text->options->all_rows && !text->overview ? UINT32_MAX : CALLERS_SHOWN;
	struct wait_rows rows = waits_ranked(text->selection, callers);

	if (text->overview)
		show_top_waits(text, &rows, callers);
	else
		show_all_waits(text, &rows, callers);
	free(rows.at);
	return true;
}

enum {
	TIME,
	READS,
	BYTES_READ,
	WRITES,
	BYTES_WRITTEN,
	FILE_NAME
};

static void add_io(struct text *text, struct table *table, const struct prof_io *io, enum style style)
{
	table_row(table, style);
	table_figure(table, TIME, show_duration(io->wall_ns));
	if (io->reads) {
		table_figure(table, READS, count_cell(text, io->reads));
		table_figure(table, BYTES_READ, count_cell(text, io->bytes_read));
	}
	if (io->writes) {
		table_figure(table, WRITES, count_cell(text, io->writes));
		table_figure(table, BYTES_WRITTEN, count_cell(text, io->bytes_written));
	}
}

static void add_file(struct text *text, struct table *table, const struct file_row *file)
{
	size_t parts =
	        text->options->all_rows ? file->part_count : u64_min(file->part_count, FUNCTIONS_FOR_A_FILE);

	add_io(text, table, &file->sum, STYLE_PLAIN);
	table_cell(table, FILE_NAME, "%s", short_path(file->sum.path));
	for (size_t i = 0; i < parts; i++) {
		AUTO_FREE char *label = function_label(text, file->parts[i].function);

		if (file->part_count == 1) {
			table_note(table, "(by %s)", label);
			return;
		}
		add_io(text, table, &file->parts[i], STYLE_FAINT);
		table_cell(table, FILE_NAME, "  by %s", label);
	}
	if (parts < file->part_count)
		table_note(table, "(and %s)", show_amount(file->part_count - parts, "more function").text);
}

bool show_io(struct text *text)
{
	static const struct column columns[] = {
		[TIME] = { "wall", "time", COLUMN_NUMBER, 0 },
		[READS] = { "read", "calls", COLUMN_NUMBER, 0 },
		[BYTES_READ] = { "read", "bytes", COLUMN_NUMBER, 0 },
		[WRITES] = { "written", "calls", COLUMN_NUMBER, 0 },
		[BYTES_WRITTEN] = { "written", "bytes", COLUMN_NUMBER, 0 },
		[FILE_NAME] = { NULL, "file", COLUMN_NAME, 0 },
	};

	page_heading(&text->page, "Files, pipes and sockets: the system calls that read and wrote them");
	if (!text->profile->has_waits) {
		show_nothing(text, "This needs the system calls, and %s.", text->profile->no_waits_reason);
		return true;
	}

	struct file_rows files = files_ranked(text->selection);
	size_t shown = rows_to_show(text, files.count, 0);
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < shown; i++)
		add_file(text, table, &files.at[i]);
	table_finish(table, &text->page);
	if (!files.count)
		show_nothing(text, text->profile->io_count ? "The selected functions read and wrote nothing "
		                                             "themselves; leave LIBRARY out to see who did."
		                                           : "Nothing was read or written.");
	show_rest(text, files.count - shown, "file", "--all");
	page_paragraph(&text->page, STYLE_FAINT, "", "Mapped files and io_uring are not watched.");
	file_rows_free(&files);
	return true;
}
