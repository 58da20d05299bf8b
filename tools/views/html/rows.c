#include "tools/views/html/rows.h"

#include "libprof/util/memory.h"
#include "tools/print/escape.h"

void put_table(struct json *json, const struct report *report, const char *key, uint32_t count,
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

void put_text(struct json *json, const char *key, const char *text)
{
	AUTO_FREE char *safe = printable(text ? text : "");

	json_string(json, key, safe);
}

void put_number(struct json *json, uint64_t value)
{
	json_uint(json, NULL, value);
}

void put_index(struct json *json, uint32_t index)
{
	json_int(json, NULL, index == PROF_NONE ? -1 : (int64_t)index);
}

void put_time(struct json *json, struct prof_time time)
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
