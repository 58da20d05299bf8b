/* The page's data: the functions, their stacks and the threads. */
#include <string.h>

#include "libprof/query/answer.h"
#include "libprof/query/hints.h"
#include "tools/print/units.h"
#include "tools/views/html/html.h"
#include "tools/views/html/rows.h"
#include "tools/views/request.h"

static void put_library(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_library *library = &report->profile->libraries[index];

	put_text(json, NULL, library->name);
	put_text(json, NULL, library->path);
	json_bool(json, NULL, report->library && library->selected);
	json_bool(json, NULL, library->flags & (SP_LIBRARY_RUNTIME | SP_LIBRARY_RECORDER));
	json_bool(json, NULL, library->flags & SP_LIBRARY_RECORDER);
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
	put_number(json, f->interpreter && report->profile->interpreter_folded);
	put_number(json, function_is_active(f));
	json_string(json, NULL, prof_counted_name(f->counted));
	put_text(json, NULL, f->reason);
	put_number(json, f->calls);
	put_number(json, f->cpu_self_ns);
	put_number(json, f->cpu_charged_ns);
	put_number(json, f->cpu_total_ns);
	put_number(json, f->blocked_self_ns);
	put_number(json, f->blocked_total_ns);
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
	put_number(json, arc->blocked_ns);
	put_time(json, arc->wall);
}

static void put_context(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_context *context = &report->profile->contexts[index];

	put_index(json, context->thread);
	put_index(json, context->parent);
	put_index(json, context->function);
	put_index(json, context->charged);
	if (!prof_context_self(context, PROF_MEASURE_WALL))
		return;
	put_number(json, context->self_ns);
	put_number(json, context->blocked_self_ns);
	put_number(json, context->no_core_self_ns);
}

static void put_process(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_process *process = &report->profile->processes[index];

	put_number(json, process->pid);
	json_int(json, NULL, process->rank);
	put_text(json, NULL, process->command);
	put_text(json, NULL, process->title);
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
	if (!thread->states.known)
		return;
	put_number(json, thread->states.life_ns);
	put_number(json, thread->states.running_ns);
	put_number(json, thread->states.blocked_ns);
	json_uint_if(json, NULL, thread->states.no_core_known, thread->states.no_core_ns);
	put_number(json, thread->states.unseen_ns);
	put_number(json, thread->states.idle_ns);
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

static void put_python_line(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_python_line *line = &report->profile->python_lines[index];

	put_index(json, line->function);
	put_number(json, line->line);
	put_number(json, line->total_ns[PROF_MEASURE_CPU]);
	put_number(json, line->total_ns[PROF_MEASURE_BLOCKED]);
	put_number(json, line->charged_ns[PROF_MEASURE_CPU]);
}

/* Only the functions that are not plain machine code have a row here. */
static void put_languages(struct json *json, const struct profile *p)
{
	json_begin_array(json, "languages");
	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct prof_function *f = &p->functions[i];

		if (f->language == PROF_NATIVE)
			continue;
		json_begin_array(json, NULL);
		put_index(json, i);
		json_string(json, NULL, prof_language_name(f->language));
		put_text(json, NULL, f->file);
		put_number(json, f->line);
		json_end_array(json);
	}
	json_end_array(json);
}

static void put_summary(struct json *json, const struct profile *p)
{
	put_text(json, "title", *p->command ? p->command : p->path);
	put_text(json, "empty", p->empty_message);
	json_bool(json, "hasStacks", p->has_stacks);
	json_bool(json, "interpreterFolded", p->interpreter_folded);
	json_bool(json, "crowded", machine_was_crowded(p));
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
	json_string(json, "measure", measure_names[selection->measure]);
	json_begin_array(json, "timeUnits");
	for (const struct time_unit *unit = time_units; unit->name; unit++) {
		json_begin_array(json, NULL);
		json_string(json, NULL, unit->name);
		json_double(json, NULL, unit->ns);
		json_end_array(json);
	}
	json_end_array(json);
}

/* What the text report leads with. */
static void put_answer(struct json *json, const struct report *report)
{
	const struct options *options = report->options;
	struct answer answer =
	        answer_find(report->selection, options->rules.min_percent, &options->load.search);

	json_begin_object(json, "answer");
	json_string(json, "basis", sort_columns[answer.key].name);
	json_bool(json, "standsOut", answer.stands_out);
	json_bool(json, "mostlyWaits", answer.mostly_waits);
	json_bool(json, "mostlyIdle", answer.mostly_idle);
	json_bool(json, "hung", answer.hung);
	json_begin_array(json, "functions");
	put_index(json, answer.top);
	put_index(json, answer.caller);
	put_index(json, answer.branch);
	json_end_array(json);
	if (answer.waiter_count) {
		json_begin_array(json, "waiter");
		put_index(json, answer.waiters->function);
		put_index(json, answer.waiters->call);
		put_number(json, answer.waiters->threads);
		put_number(json, answer.waiters->time.ns);
		json_bool(json, NULL, answer.waiters->time.estimated);
		json_bool(json, NULL, answer.waiters->at_least);
		json_end_array(json);
	}
	json_end_object(json);
	answer_free(&answer);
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
	put_answer(&json, report);
	put_table(&json, report, "libraries", p->library_count, put_library);
	put_table(&json, report, "functions", p->function_count, put_function);
	put_table(&json, report, "arcs", p->arc_count, put_arc);
	put_table(&json, report, "contexts", p->context_count, put_context);
	put_table(&json, report, "processes", p->process_count, put_process);
	put_table(&json, report, "threads", p->thread_count, put_thread);
	put_table(&json, report, "functionShares", shares ? p->function_share_count : 0, put_function_share);
	put_table(&json, report, "arcShares", shares ? p->arc_share_count : 0, put_arc_share);
	put_table(&json, report, "timelines", p->history.event_count ? 0 : p->timeline_count, put_timeline);
	put_table(&json, report, "pythonLines", p->python_line_count, put_python_line);
	put_languages(&json, p);
	put_waits_and_files(&json, report);
	put_history(&json, report);
	if (report->diff)
		put_diff(&json, report);
	json_end_object(&json);
}
