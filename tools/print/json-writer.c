#include "tools/print/json-writer.h"

#include <inttypes.h>
#include <math.h>

#include "tools/print/escape.h"

enum {
	DEEPEST_LINE_BREAK = 2
};

static void begin_value(struct json *json, const char *key)
{
	if (json->has_element)
		putc_unlocked(',', json->out);
	if (json->depth > 0 && json->depth <= DEEPEST_LINE_BREAK)
		fprintf(json->out, "\n%*s", (int)json->depth, "");
	else if (json->has_element)
		putc_unlocked(' ', json->out);
	json->has_element = true;
	if (key) {
		write_json_string(json->out, key);
		fputs_unlocked(": ", json->out);
	}
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc_unlocked(bracket, json->out);
	json->depth++;
	json->has_element = false;
}

static void end_container(struct json *json, char bracket)
{
	json->depth--;
	if (json->has_element && json->depth < DEEPEST_LINE_BREAK)
		fprintf(json->out, "\n%*s", (int)json->depth, "");
	putc_unlocked(bracket, json->out);
	json->has_element = true;
	if (json->depth == 0)
		putc_unlocked('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	fputs_unlocked("null", json->out);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs_unlocked(value ? "true" : "false", json->out);
}

void json_int(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRId64, value);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json_uint_if(struct json *json, const char *key, bool known, uint64_t value)
{
	if (known)
		json_uint(json, key, value);
	else
		json_null(json, key);
}

void json_double(struct json *json, const char *key, double value)
{
	if (!isfinite(value)) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	fprintf(json->out, "%.6g", value);
}

void json_string(struct json *json, const char *key, const char *value)
{
	begin_value(json, key);
	write_json_string(json->out, value);
}

void json_address(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "\"0x%" PRIx64 "\"", value);
}
