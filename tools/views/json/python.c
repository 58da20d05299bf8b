/* The members that a profile with Python's frames has. */
#include "tools/views/json/json.h"

#include <stdlib.h>

#include "libprof/query/python.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

void json_python_lines(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;

	for (uint32_t i = 0; i < profile->python_line_count; i++) {
		const struct prof_python_line *line = &profile->python_lines[i];
		uint64_t cpu_ns = line->charged_ns[PROF_MEASURE_CPU];

		if (!report->selection->kept[line->function])
			continue;
		json_begin_object(json, NULL);
		json_function_reference(json, "function", profile, line->function);
		json_string(json, "language", prof_language_name(PROF_PYTHON));
		json_string(json, "file", profile->functions[line->function].file);
		json_uint_if(json, "line", line->line, line->line);
		json_uint(json, "samples", u64_share(profile->samples, cpu_ns, profile->cpu_ns));
		json_cpu(json, "cpu_self", profile, cpu_ns);
		json_null(json, "cpu_runtime_ns");
		json_cpu(json, "cpu_total", profile, line->total_ns[PROF_MEASURE_CPU]);
		json_blocked(json, "blocked_self_ns", profile, line->charged_ns[PROF_MEASURE_BLOCKED]);
		json_blocked(json, "blocked_total_ns", profile, line->total_ns[PROF_MEASURE_BLOCKED]);
		json_begin_array(json, "inlined");
		json_end_array(json);
		json_end_object(json);
	}
}

void json_python_callers(struct json *json, const struct report *report)
{
	struct python_callers callers = python_callers_find(report->selection);

	json_begin_array(json, "python_callers");
	FOR_EACH (const struct python_caller, caller, callers.at, callers.count) {
		json_begin_object(json, NULL);
		json_function_reference(json, "function", report->profile, caller->function);
		json_cpu(json, "cpu_total", report->profile, caller->cpu_ns);
		json_blocked(json, "blocked_total_ns", report->profile, caller->blocked_ns);
		json_end_object(json);
	}
	json_end_array(json);
	free(callers.at);
}
