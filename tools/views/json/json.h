/* tools/views/json/json.h: --format=json, whose fields docs/reports.md lists. */
#ifndef TOOLS_VIEWS_JSON_JSON_H
#define TOOLS_VIEWS_JSON_JSON_H

#include "tools/print/json-writer.h"
#include "tools/views/view.h"

enum {
	JSON_SCHEMA = 1
};

bool write_json(const struct report *report, FILE *out, struct prof_error *err);

/* The rest write members into the open object. */

/* STEM_ns, STEM_error_ns and STEM_estimated. */
void json_time(struct json *json, const char *stem, struct prof_time time);

/* STEM_ns and STEM_error_ns, for a figure from PROFILE's samples. */
void json_cpu(struct json *json, const char *stem, const struct profile *profile, uint64_t ns);

/* "calls" and "counted". */
void json_blocked(struct json *json, const char *key, const struct profile *profile, uint64_t ns);
void json_charged(struct json *json, const struct profile *profile, uint64_t ns);
void json_calls(struct json *json, enum prof_counted counted, uint64_t calls);

/* KEY, KEY_library and KEY_address. */
void json_function_reference(struct json *json, const char *key, const struct profile *profile,
                             uint32_t index);

/* What only an option asks for: "groups", "lines", "tree", "timeline" and "thread_functions". */
void json_sections(struct json *json, const struct report *report);

/* "since_ns", "until_ns" and "resolution_ns", each after PREFIX. */
void json_part(struct json *json, const char *prefix, const struct profile *profile);

/* "slowest" and "longest_waits". */
void json_slowest(struct json *json, const struct report *report);

/* Python's elements of "lines", and "python_callers". */
void json_python_lines(struct json *json, const struct report *report);
void json_python_callers(struct json *json, const struct report *report);

/* "diff". */
void json_diff(struct json *json, const struct diff *diff);

#endif
