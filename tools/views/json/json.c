#include "tools/views/json/json.h"

#include "libprof/query/imbalance.h"
#include "libprof/util/memory.h"
#include "tools/print/units.h"
#include "tools/views/request.h"

void json_time(struct json *json, const char *stem, struct prof_time time)
{
	json_uint_if(json, show_text("%s_ns", stem).text, time.known, time.ns);
	json_uint_if(json, show_text("%s_error_ns", stem).text, time.known, time.error_ns);
	json_bool(json, show_text("%s_estimated", stem).text, time.known && time.estimated);
}

void json_cpu(struct json *json, const char *stem, const struct profile *profile, uint64_t ns)
{
	bool sampled = profile->sample_period_ns > 0;

	json_uint_if(json, show_text("%s_ns", stem).text, sampled, ns);
	json_uint_if(json, show_text("%s_error_ns", stem).text, sampled,
	             sampled ? prof_cpu_error_ns(profile, ns) : 0);
}

void json_blocked(struct json *json, const char *key, const struct profile *profile, uint64_t ns)
{
	json_uint_if(json, key, profile->has_waits, ns);
}

void json_charged(struct json *json, const struct profile *profile, uint64_t ns)
{
	bool known = profile->sample_period_ns && profile->has_stacks;

	json_uint_if(json, "cpu_charged_ns", known, ns);
	json_uint_if(json, "cpu_charged_error_ns", known, known ? prof_cpu_error_ns(profile, ns) : 0);
}

static void json_states(struct json *json, const struct profile *profile, const struct prof_states *states)
{
	json_uint_if(json, "life_ns", states->known, states->life_ns);
	json_uint_if(json, "running_ns", states->known, states->running_ns);
	json_uint_if(json, "blocked_ns", states->known, states->blocked_ns);
	json_uint_if(json, "no_core_ns", states->known, states->no_core_ns);
	json_uint_if(json, "blocked_unseen_ns", states->known && profile->has_waits, states->unseen_ns);
	json_uint_if(json, "blocked_idle_ns", states->known && profile->has_waits, states->idle_ns);
}

void json_calls(struct json *json, enum prof_counted counted, uint64_t calls)
{
	json_uint_if(json, "calls", counted != PROF_COUNTED_NONE, calls);
	json_string(json, "counted", prof_counted_name(counted));
}

/* For a figure that is known only for the whole run or a window. */
static void json_total(struct json *json, const char *key, const struct profile *profile, uint64_t value)
{
	json_uint_if(json, key, !profile->history.ranged, value);
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void json_rank(struct json *json, const char *key, int32_t rank)
{
	json_uint_if(json, key, rank >= 0, rank);
}

static void json_run(struct json *json, const struct profile *profile)
{
	static const char *const scopes[] = { "bound", "exported", "all" };
	static const char *const timings[] = { "off", "auto", "every" };
	bool ours = profile->sources & PROF_SOURCE_SOPROF;

	json_begin_object(json, "run");
	json_string(json, "path", profile->path);
	json_string(json, "command", unless_empty(profile->command));
	json_string(json, "scope",
	            ours && profile->scope < ARRAY_SIZE(scopes) ? scopes[profile->scope] : NULL);
	json_string(json, "timing",
	            ours && profile->timing < ARRAY_SIZE(timings) ? timings[profile->timing] : NULL);
	json_bool(json, "has_waits", profile->has_waits);
	json_string(json, "no_waits_reason", profile->has_waits ? NULL : profile->no_waits_reason);
	json_string(json, "callers", !ours ? NULL : profile->callers_sampled ? "sampled" : "exact");
	json_uint(json, "runs", profile->runs);
	json_uint(json, "ranks", profile->ranks);
	json_rank(json, "slowest_rank", find_slowest_rank(profile).rank);
	json_uint(json, "running", profile->running);
	json_bool(json, "windowed", profile->windowed);
	json_part(json, "", profile);
	json_bool(json, "has_stacks", profile->has_stacks);
	json_uint_if(json, "start_unix_ns", ours, profile->start_unix_ns);
	json_uint_if(json, "elapsed_ns", ours, profile->elapsed_ns);
	json_uint_if(json, "user_ns", ours && !profile->history.ranged, profile->user_ns);
	json_uint_if(json, "system_ns", ours && !profile->history.ranged, profile->system_ns);
	json_uint_if(json, "sample_period_ns", profile->sample_period_ns, profile->sample_period_ns);
	json_uint(json, "samples", profile->samples);
	json_cpu(json, "cpu", profile, profile->cpu_ns);
	json_uint_if(json, "cpu_cut_ns", profile->sample_period_ns && profile->has_stacks,
	             profile->cpu_cut_ns);
	json_uint_if(json, "cpu_guessed_ns", profile->sample_period_ns && profile->has_stacks,
	             profile->cpu_guessed_ns);
	json_uint_if(json, "cpu_soprof_ns", profile->sample_period_ns && ours, profile->cpu_recorder_ns);
	json_states(json, profile, &profile->states);
	json_total(json, "calls", profile, profile->calls);
	json_string(json, "empty", profile->empty ? profile->empty_message : NULL);
	json_end_object(json);
}

static void json_library(struct json *json, const struct profile *profile, const struct prof_library *library)
{
	bool counted = !profile->history.ranged && (library->calls || (library->flags & SP_LIBRARY_CHOSEN));

	json_begin_object(json, NULL);
	json_string(json, "name", library->name);
	json_string(json, "soname", library->soname);
	json_string(json, "path", library->path);
	json_string(json, "build_id", unless_empty(library->build_id));
	json_bool(json, "selected", library->selected);
	json_cpu(json, "cpu_self", profile, library->cpu_self_ns);
	json_cpu(json, "cpu_total", profile, library->cpu_total_ns);
	json_charged(json, profile, library->cpu_charged_ns);
	json_blocked(json, "blocked_self_ns", profile, library->blocked_self_ns);
	json_blocked(json, "blocked_total_ns", profile, library->blocked_total_ns);
	json_time(json, "wall_self", library->wall_self);
	json_uint_if(json, "calls", counted, library->calls);
	json_uint_if(json, "calls_from_outside", counted && !profile->callers_sampled, library->entries);
	json_uint(json, "functions_patched", library->patched);
	json_uint(json, "functions_unpatched", library->unpatched);
	json_uint_if(json, "cpu_exact_ns", profile->sample_period_ns && !profile->history.ranged,
	             library->cpu_exact_ns);
	json_end_object(json);
}

static void json_spread(struct json *json, const char *key, bool known, const struct prof_spread *spread)
{
	if (!known) {
		json_null(json, key);
		return;
	}
	json_begin_object(json, key);
	json_uint(json, "min", spread->min);
	json_uint(json, "mean", spread->mean);
	json_uint(json, "max", spread->max);
	json_rank(json, "max_rank", spread->max_rank);
	json_end_object(json);
}

static void json_ranks(struct json *json, const struct profile *profile, const struct prof_function *function)
{
	json_begin_object(json, "ranks");
	json_spread(json, "calls", function->counted != PROF_COUNTED_NONE, &function->ranks->calls);
	json_spread(json, "wall_total_ns", function->wall_total.known, &function->ranks->wall_total_ns);
	json_spread(json, "cpu_self_ns", profile->sample_period_ns, &function->ranks->cpu_self_ns);
	json_spread(json, "cpu_total_ns", profile->sample_period_ns, &function->ranks->cpu_total_ns);
	json_end_object(json);
}

static void json_durations(struct json *json, const struct prof_durations *durations)
{
	json_uint_if(json, "shortest_ns", durations->known, durations->shortest_ns);
	json_uint_if(json, "median_ns", durations->known, durations->median_ns);
	json_uint_if(json, "p90_ns", durations->known, durations->p90_ns);
	json_uint_if(json, "p99_ns", durations->known, durations->p99_ns);
	json_uint_if(json, "longest_ns", durations->known, durations->longest_ns);
}

static void json_function(struct json *json, const struct profile *profile,
                          const struct prof_function *function)
{
	bool counted = function->counted != PROF_COUNTED_NONE;

	json_begin_object(json, NULL);
	json_string(json, "library", profile->libraries[function->library].name);
	json_address(json, "address", function->address);
	json_string(json, "symbol", function->symbol);
	json_begin_array(json, "aliases");
	for (uint32_t i = 0; i < function->alias_count; i++)
		json_string(json, NULL, function->aliases[i]);
	json_end_array(json);
	json_string(json, "name", prof_own_name(function).name);
	json_string(json, "short_name", prof_own_name(function).short_name);
	json_begin_array(json, "merged_with");
	for (uint32_t i = 1; i < function->merged_count; i++)
		json_string(json, NULL, function->merged[i].name);
	json_end_array(json);
	json_string(json, "language", prof_language_name(function->language));
	json_bool(json, "interpreter", function->interpreter);
	json_uint(json, "size", function->size);
	json_bool(json, "exported", function->flags & SP_FUNCTION_EXPORTED);
	json_calls(json, function->counted, function->calls);
	json_string(json, "reason", unless_empty(function->reason));
	json_uint_if(json, "self_calls", counted && !profile->callers_sampled, function->self_calls);
	json_total(json, "timed_calls", profile, function->timed_calls);
	json_total(json, "open_calls", profile, function->open_calls);
	json_time(json, "wall_total", function->wall_total);
	json_time(json, "wall_self", function->wall_self);
	json_durations(json, &function->durations);
	json_uint(json, "samples", function->samples);
	json_cpu(json, "cpu_self", profile, function->cpu_self_ns);
	json_cpu(json, "cpu_total", profile, function->cpu_total_ns);
	json_charged(json, profile, function->cpu_charged_ns);
	json_blocked(json, "blocked_self_ns", profile, function->blocked_self_ns);
	json_blocked(json, "blocked_total_ns", profile, function->blocked_total_ns);
	json_time(json, "waiting", function->waiting);
	json_time(json, "waiting_self", function->waiting_self);
	json_uint_if(json, "cycle", function->cycle != PROF_NONE, function->cycle + 1);
	if (function->file) {
		json_string(json, "file", function->file);
		json_uint(json, "line", function->line);
	}
	if (function->ranks)
		json_ranks(json, profile, function);
	json_end_object(json);
}

void json_function_reference(struct json *json, const char *key, const struct profile *profile,
                             uint32_t index)
{
	const struct prof_function *function = &profile->functions[index];

	json_string(json, key, function->id);
	json_string(json, show_text("%s_library", key).text, profile->libraries[function->library].name);
	json_address(json, show_text("%s_address", key).text, function->address);
}

/* Arcs that only samples saw have an array of their own, so that every count in "arcs" is a number. */
static void json_arcs(struct json *json, const char *key, const struct selection *selection, bool counted)
{
	const struct profile *profile = selection->profile;

	json_begin_array(json, key);
	for (uint32_t i = 0; i < profile->arc_count; i++) {
		const struct prof_arc *arc = &profile->arcs[i];

		if ((arc->calls > 0) != counted || !selection_has_arc(selection, arc))
			continue;
		json_begin_object(json, NULL);
		json_function_reference(json, "caller", profile, arc->caller);
		json_function_reference(json, "callee", profile, arc->callee);
		json_uint_if(json, "calls", counted, arc->calls);
		json_time(json, "wall_total", arc->wall);
		json_cpu(json, "cpu_total", profile, arc->cpu_ns);
		json_blocked(json, "blocked_total_ns", profile, arc->blocked_ns);
		json_bool(json, "via_tail_call", arc->tail_call);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_process(struct json *json, const struct profile *profile, const struct prof_process *process)
{
	json_begin_object(json, NULL);
	json_uint(json, "pid", process->pid);
	json_uint(json, "parent_pid", process->parent_pid);
	json_string(json, "command", unless_empty(process->command));
	json_string(json, "title", process->title);
	json_string(json, "host", unless_empty(process->host));
	json_string(json, "job", unless_empty(process->job));
	json_rank(json, "rank", process->rank);
	json_bool(json, "forked", process->forked);
	json_bool(json, "running", process->running);
	json_string(json, "ending", process->ending);
	json_uint_if(json, "exit_status", process->end == SP_END_EXIT && process->end_code >= 0,
	             process->end_code);
	json_uint_if(json, "signal", process->end == SP_END_SIGNAL, process->end_code);
	json_uint(json, "start_ns", process->start_ns);
	json_uint(json, "elapsed_ns", process->elapsed_ns);
	json_total(json, "user_ns", profile, process->user_ns);
	json_total(json, "system_ns", profile, process->system_ns);
	json_cpu(json, "cpu", profile, process->cpu_ns);
	json_states(json, profile, &process->states);
	json_uint(json, "samples", process->samples);
	json_total(json, "calls", profile, process->calls);
	json_string(json, "path", process->path);
	json_end_object(json);
}

static void json_thread(struct json *json, const struct profile *profile, const struct prof_thread *thread)
{
	json_begin_object(json, NULL);
	json_uint(json, "process", thread->process);
	json_uint(json, "pid", profile->processes[thread->process].pid);
	json_uint(json, "tid", thread->tid);
	json_string(json, "name", thread->name);
	json_uint(json, "threads", thread->threads);
	json_uint(json, "start_ns", thread->start_ns);
	json_uint(json, "end_ns", thread->end_ns);
	json_total(json, "user_ns", profile, thread->user_ns);
	json_total(json, "system_ns", profile, thread->system_ns);
	json_cpu(json, "cpu", profile, thread->cpu_ns);
	json_states(json, profile, &thread->states);
	json_uint(json, "samples", thread->samples);
	json_total(json, "calls", profile, thread->calls);
	json_string(json, "hottest",
	            thread->hottest == PROF_NONE ? NULL : profile->functions[thread->hottest].id);
	json_end_object(json);
}

static void json_tasks(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "processes");
	for (uint32_t i = 0; i < profile->process_count; i++)
		json_process(json, profile, &profile->processes[i]);
	json_end_array(json);
	json_begin_array(json, "threads");
	for (uint32_t i = 0; i < profile->thread_count; i++)
		json_thread(json, profile, &profile->threads[i]);
	json_end_array(json);
}

static void json_warnings(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;

	json_begin_array(json, "warnings");
	if (profile->empty)
		json_string(json, NULL, profile->empty_message);
	for (uint32_t i = 0; i < profile->warning_count; i++)
		json_string(json, NULL, profile->warnings[i]);
	json_end_array(json);
}

bool write_json(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct profile *profile = report->profile;
	const struct selection *selection = report->selection;
	struct json json = { .out = out };

	(void)err;
	json_begin_object(&json, NULL);
	json_uint(&json, "schema", JSON_SCHEMA);
	json_run(&json, profile);
	json_warnings(&json, report);
	if (report->diff)
		json_diff(&json, report->diff);

	json_begin_array(&json, "libraries");
	for (uint32_t i = 0; i < profile->library_count; i++)
		json_library(&json, profile, &profile->libraries[i]);
	json_end_array(&json);
	json_begin_array(&json, "functions");
	for (uint32_t i = 0; i < selection->count; i++)
		json_function(&json, profile, &profile->functions[selection->functions[i]]);
	json_end_array(&json);
	json_arcs(&json, "arcs", selection, true);
	json_arcs(&json, "sampled_arcs", selection, false);
	if (profile->has_python)
		json_python_callers(&json, report);
	json_tasks(&json, profile);
	json_sections(&json, report);
	json_end_object(&json);
	return true;
}
