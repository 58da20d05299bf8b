/* tools/print/json-writer.h: writes JSON to a stream and places the commas.
 *
 * KEY names a member of the open object; it is NULL for an element of an array and for the outermost value.
 * Members of the outermost value and elements of its arrays each get a line, so that grep finds whole rows.
 */
#ifndef TOOLS_PRINT_JSON_WRITER_H
#define TOOLS_PRINT_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with { .out = STREAM }. */
struct json {
	FILE *out;
	unsigned depth;
	bool has_element; /* the open object or array is not empty */
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_int(struct json *json, const char *key, int64_t value);
void json_uint(struct json *json, const char *key, uint64_t value);
/* Null unless KNOWN. */
void json_uint_if(struct json *json, const char *key, bool known, uint64_t value);
/* Null unless finite. */
void json_double(struct json *json, const char *key, double value);
/* Null for NULL. Any bytes are safe: see write_json_string(). */
void json_string(struct json *json, const char *key, const char *value);
/* A string such as "0x1130". */
void json_address(struct json *json, const char *key, uint64_t value);

#endif
