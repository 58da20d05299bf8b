/* The part of the run that a report covers, and its longest calls and waits. */
#include <stdlib.h>

#include "libprof/query/slowest.h"
#include "tools/print/units.h"
#include "tools/views/json/json.h"
#include "tools/views/request.h"

void json_part(struct json *json, const char *prefix, const struct profile *profile)
{
	const struct prof_history *history = &profile->history;

	json_uint_if(json, show_text("%ssince_ns", prefix).text, profile->windowed, history->since_ns);
	json_uint_if(json, show_text("%suntil_ns", prefix).text, profile->windowed, history->until_ns);
	json_uint_if(json, show_text("%sresolution_ns", prefix).text, history->resolution_ns,
	             history->resolution_ns);
}

static void json_moment(struct json *json, const struct profile *profile, uint32_t thread, uint32_t tid,
                        uint64_t start_ns, struct prof_range range)
{
	json_uint(json, "pid", profile->processes[profile->threads[thread].process].pid);
	json_uint_if(json, "tid", tid, tid);
	json_string(json, "thread", profile->threads[thread].name);
	json_uint(json, "start_ns", start_ns);
	json_uint(json, "since_ns", range.since_ns);
	json_uint(json, "until_ns", range.until_ns);
}

static void json_call(struct json *json, const struct profile *profile, const struct prof_call *call)
{
	const struct prof_function *function = &profile->functions[call->function];

	json_begin_object(json, NULL);
	json_string(json, "symbol", function->symbol);
	json_string(json, "name", function->name);
	json_string(json, "library", profile->libraries[function->library].name);
	json_address(json, "address", function->address);
	if (call->caller == PROF_NONE)
		json_null(json, "caller");
	else
		json_function_reference(json, "caller", profile, call->caller);
	json_moment(json, profile, call->thread, call->tid, call->start_ns, range_of_call(call));
	json_time(json, "wall",
	          (struct prof_time){ call->wall_ns, call->error_ns, true, call->error_ns > 0 });
	json_uint_if(json, "blocked_ns", call->blocked_known, call->blocked_ns);
	json_bool(json, "open", call->open);
	json_end_object(json);
}

static void json_wait(struct json *json, const struct profile *profile, const struct prof_event *event)
{
	const struct prof_thread *thread = &profile->threads[event->thread];

	json_begin_object(json, NULL);
	json_begin_array(json, "stack");
	for (uint32_t at = event->context; at != PROF_NONE; at = profile->contexts[at].parent)
		json_string(json, NULL, profile->functions[profile->contexts[at].function].id);
	json_end_array(json);
	json_string(json, "kind", prof_wait_kind_name(profile->waits[event->wait].kind));
	json_moment(json, profile, event->thread, thread->threads == 1 ? thread->tid : 0, event->start_ns,
	            range_of_event(event));
	json_uint(json, "blocked_ns", event->ns);
	json_bool(json, "open", event->open);
	json_end_object(json);
}

void json_slowest(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;
	size_t asked = report->options->slowest, most = asked ?: SLOWEST_BY_DEFAULT;

	if (profile->history.missing && !profile->history.call_count) {
		json_null(json, "slowest");
		json_null(json, "longest_waits");
		return;
	}

	struct slowest calls = slowest_calls(report->selection, most, !asked);
	struct slowest waits = slowest_waits(report->selection, most, !asked);
	uint64_t complete_ns = slowest_complete_from(profile);

	json_uint_if(json, "slowest_complete_from_ns", complete_ns != UINT64_MAX, complete_ns);
	json_uint(json, "slowest_passed_over", calls.passed_over);
	json_begin_array(json, "slowest");
	for (uint32_t i = 0; i < calls.count; i++)
		json_call(json, profile, &profile->history.calls[calls.at[i]]);
	json_end_array(json);
	json_begin_array(json, "longest_waits");
	for (uint32_t i = 0; i < waits.count; i++)
		json_wait(json, profile, &profile->history.events[waits.at[i]]);
	json_end_array(json);
	free(calls.at);
	free(waits.at);
}
