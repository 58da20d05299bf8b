/* The page's data. Rows of the large tables are arrays, in the order in which profile.js takes them apart. */
#include <string.h>

#include "libprof/util/memory.h"
#include "tools/print/escape.h"
#include "tools/print/json-writer.h"
#include "tools/print/units.h"
#include "tools/views/html/html.h"

/* Writes the members of one row. */
typedef void row_writer(struct json *json, const struct report *report, uint32_t index);

static void put_text(struct json *json, const char *key, const char *text)
{
	AUTO_FREE char *safe = printable(text ? text : "");

	json_string(json, key, safe);
}

static void put_number(struct json *json, uint64_t value)
{
	json_uint(json, NULL, value);
}

static void put_index(struct json *json, uint32_t index)
{
	json_int(json, NULL, index == PROF_NONE ? -1 : (int64_t)index);
}

/* Null if it is not known, a number if it was measured, and [ns, error, whether it is only a bound] if it is
 * an estimate. */
static void put_time(struct json *json, struct prof_time time)
{
	if (!time.known || !time.estimated) {
		json_uint_if(json, NULL, time.known, time.ns);
		return;
	}
	json_begin_array(json, NULL);
	put_number(json, time.ns);
	put_number(json, time.error_ns);
	put_number(json, prof_time_is_bound(time));
	json_end_array(json);
}

static void put_library(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_library *library = &report->profile->libraries[index];

	put_text(json, NULL, library->name);
	put_text(json, NULL, library->path);
	json_bool(json, NULL, report->library && library->selected);
	json_bool(json, NULL, library->flags & (SP_LIBRARY_RUNTIME | SP_LIBRARY_RECORDER));
}

static void put_function(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_function *f = &report->profile->functions[index];
	const struct selection *selection = report->selection;
	bool in_library = report->profile->libraries[f->library].selected;

	put_index(json, f->library);
	json_address(json, NULL, f->address);
	put_text(json, NULL, f->short_name);
	put_text(json, NULL, strcmp(f->name, f->short_name) ? f->name : "");
	/* The page starts at the LIBRARY but can show the others. */
	put_number(json, in_library ? selection->kept[index] : selection->named[index]);
	put_number(json, function_is_active(f));
	json_string(json, NULL, prof_counted_name(f->counted));
	put_text(json, NULL, f->reason);
	put_number(json, f->calls);
	put_number(json, f->cpu_self_ns);
	put_number(json, f->cpu_total_ns);
	put_time(json, f->wall_self);
	put_time(json, f->wall_total);
	if (f->durations.known) {
		put_number(json, f->durations.median_ns);
		put_number(json, f->durations.p99_ns);
		put_number(json, f->durations.longest_ns);
	}
}

static void put_arc(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_arc *arc = &report->profile->arcs[index];

	put_index(json, arc->caller);
	put_index(json, arc->callee);
	put_number(json, arc->tail_call);
	put_number(json, arc->calls);
	put_number(json, arc->cpu_ns);
	put_time(json, arc->wall);
}

static void put_context(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_context *context = &report->profile->contexts[index];

	put_index(json, context->thread);
	put_index(json, context->parent);
	put_index(json, context->function);
	put_number(json, context->self_ns);
}

static void put_process(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_process *process = &report->profile->processes[index];

	put_number(json, process->pid);
	json_int(json, NULL, process->rank);
	put_text(json, NULL, process->command);
	put_text(json, NULL, process->host);
	put_text(json, NULL, process->ending);
}

static void put_thread(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_thread *thread = &report->profile->threads[index];

	put_index(json, thread->process);
	put_number(json, thread->tid);
	put_number(json, thread->threads);
	put_text(json, NULL, thread->name);
	put_number(json, thread->start_ns);
	put_number(json, thread->end_ns);
	put_number(json, thread->cpu_ns);
	put_number(json, thread->calls);
}

static void put_function_share(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_function_share *share = &report->profile->function_shares[index];

	put_index(json, share->thread);
	put_index(json, share->function);
	put_number(json, share->calls);
	put_time(json, share->wall_self);
	put_time(json, share->wall_total);
}

static void put_arc_share(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_arc_share *share = &report->profile->arc_shares[index];

	put_index(json, share->thread);
	put_index(json, share->arc);
	put_number(json, share->calls);
	put_time(json, share->wall);
}

static void put_timeline(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_timeline *timeline = &report->profile->timelines[index];

	put_index(json, timeline->thread);
	put_index(json, timeline->library);
	for (uint32_t i = 0; i < report->profile->bucket_count; i++)
		put_number(json, timeline->cpu_ns[i]);
}

static void put_change_members(struct json *json, const struct diff_row *row)
{
	put_index(json, row->new_library);
	put_text(json, NULL, row->library);
	put_text(json, NULL, row->short_name);
	put_text(json, NULL, row->name);
	json_string(json, NULL, diff_verdict_name(row->verdict));
	json_bool(json, NULL, row->fails);
	json_string(json, NULL, diff_measure_word(row->measure));
	json_double(json, NULL, row->change_percent);
	put_number(json, row->noise_ns);
	for (int after = 0; after <= 1; after++) {
		const struct diff_side *side = after ? &row->after : &row->before;

		json_begin_array(json, NULL);
		json_bool(json, NULL, side->present);
		put_number(json, after ? row->after_ns : row->before_ns);
		json_bool(json, NULL, row->measure == DIFF_BY_WALL && side->wall_self.estimated);
		put_number(json, side->calls);
		json_string(json, NULL, prof_counted_name(side->counted));
		json_end_array(json);
	}
}

static void put_change(struct json *json, const struct report *report, uint32_t index)
{
	put_change_members(json, &report->diff->rows[index]);
}

static void put_library_change(struct json *json, const struct report *report, uint32_t index)
{
	put_change_members(json, &report->diff->library_totals[index]);
}

static void put_table(struct json *json, const struct report *report, const char *key, uint32_t count,
                      row_writer *put_row)
{
	json_begin_array(json, key);
	for (uint32_t i = 0; i < count; i++) {
		json_begin_array(json, NULL);
		put_row(json, report, i);
		json_end_array(json);
	}
	json_end_array(json);
}

static void put_summary(struct json *json, const struct profile *p)
{
	put_text(json, "title", *p->command ? p->command : p->path);
	put_text(json, "empty", p->empty_message);
	json_bool(json, "hasStacks", p->has_stacks);
	json_uint(json, "start", p->start_unix_ns);
	json_uint(json, "elapsed", p->elapsed_ns);
	json_uint(json, "period", p->sample_period_ns);
	json_uint(json, "bucket", p->bucket_ns);
	json_uint(json, "bucketCount", p->bucket_count);
	json_begin_array(json, "warnings");
	for (uint32_t i = 0; i < p->warning_count; i++)
		put_text(json, NULL, p->warnings[i]);
	json_end_array(json);
}

/* What the text report goes by. */
static void put_rules(struct json *json, const struct selection *selection)
{
	json_string(json, "basis", sort_columns[selection->basis].name);
	json_begin_array(json, "timeUnits");
	for (const struct time_unit *unit = time_units; unit->name; unit++) {
		json_begin_array(json, NULL);
		json_string(json, NULL, unit->name);
		json_double(json, NULL, unit->ns);
		json_end_array(json);
	}
	json_end_array(json);
}

static void put_compared_run(struct json *json, const char *key, const struct profile *p,
                             const struct diff_side *compared)
{
	json_begin_object(json, key);
	put_text(json, "path", p->path);
	put_text(json, "command", p->command);
	json_uint_if(json, "cpu", p->sample_period_ns, p->cpu_ns);
	json_uint(json, "recorderCpu", p->cpu_recorder_ns);
	json_uint(json, "comparedCpu", compared->cpu_self_ns);
	json_end_object(json);
}

static void put_diff(struct json *json, const struct report *report)
{
	const struct diff *diff = report->diff;

	json_begin_object(json, "diff");
	put_compared_run(json, "before", diff->before, &diff->total.before);
	put_compared_run(json, "after", diff->after, &diff->total.after);
	json_double(json, "failAbove", diff->fail_above);
	json_bool(json, "failed", diff->failed);
	json_begin_array(json, "warnings");
	for (uint32_t i = 0; i < diff->warning_count; i++)
		put_text(json, NULL, diff->warnings[i]);
	json_end_array(json);
	json_begin_array(json, "total");
	put_change_members(json, &diff->total);
	json_end_array(json);
	put_table(json, report, "libraries", diff->after->library_count, put_library_change);
	put_table(json, report, "rows", diff->row_count, put_change);
	json_end_object(json);
}

void write_html_data(const struct report *report, FILE *out)
{
	const struct profile *p = report->profile;
	struct json json = { .out = out };
	/* With one thread there is nothing to filter. */
	bool shares = p->thread_count > 1;

	json_begin_object(&json, NULL);
	put_summary(&json, p);
	put_rules(&json, report->selection);
	put_table(&json, report, "libraries", p->library_count, put_library);
	put_table(&json, report, "functions", p->function_count, put_function);
	put_table(&json, report, "arcs", p->arc_count, put_arc);
	put_table(&json, report, "contexts", p->context_count, put_context);
	put_table(&json, report, "processes", p->process_count, put_process);
	put_table(&json, report, "threads", p->thread_count, put_thread);
	put_table(&json, report, "functionShares", shares ? p->function_share_count : 0, put_function_share);
	put_table(&json, report, "arcShares", shares ? p->arc_share_count : 0, put_arc_share);
	put_table(&json, report, "timelines", p->timeline_count, put_timeline);
	if (report->diff)
		put_diff(&json, report);
	json_end_object(&json);
}
