#include "tools/print/escape.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "libprof/util/memory.h"

size_t utf8_decode(const char *text, int32_t *code)
{
	static const int32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;

	*code = UTF8_INVALID;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 1;
	size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	int32_t value = bytes[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return length;
}

/* Controls, line separators and the marks that reorder the text around them. */
static bool is_control(int32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

char *printable(const char *text)
{
	char *copy = prof_alloc(strlen(text) + 1, strlen("\\xNN"));
	char *end = copy;

	while (*text) {
		int32_t code;
		size_t length = utf8_decode(text, &code);
		bool escaped = is_control(code);

		for (; length > 0; length--, text++) {
			if (escaped)
				end += snprintf(end, sizeof "\\xNN", "\\x%02x", (unsigned char)*text);
			else
				*end++ = *text;
		}
	}
	return prof_resize(copy, end - copy + 1, 1);
}

/* Takes one character off *TEXT and returns its columns. */
static size_t take_columns(const char **text)
{
	int32_t code;

	*text += utf8_decode(*text, &code);
	int columns = code < 0x80 ? 1 : wcwidth(code);
	return columns < 0 ? 1 : columns;
}

size_t text_columns(const char *text)
{
	size_t columns = 0;

	while (*text)
		columns += take_columns(&text);
	return columns;
}

/* Keeps the end of TEXT, as far as TAIL_COLUMNS, and gives the rest of the room to its start. */
static char *cut_to_fit(const char *text, size_t columns, size_t tail_columns)
{
	size_t left = text_columns(text);

	if (left <= columns)
		return prof_format("%s", text);
	if (columns < strlen(".."))
		return prof_format("%s", "");

	size_t room = columns - strlen("..");
	size_t head_columns = 0;
	const char *head_end = text;
	for (const char *next = text;; head_end = next) {
		size_t more = take_columns(&next);
		if (head_columns + more + tail_columns > room)
			break;
		head_columns += more;
	}
	const char *tail = text;
	while (left > (tail_columns ? room - head_columns : 0))
		left -= take_columns(&tail);
	return prof_format("%.*s..%s", (int)(head_end - text), text, tail);
}

char *text_elided(const char *text, size_t columns)
{
	/* The end of a name says more than its start, and a method's own name most of all. */
	const char *method = strrchr(text, ':');
	size_t method_columns =
	        method && method > text && method[-1] == ':' ? text_columns(method - 1) : columns;

	return cut_to_fit(text, columns,
	                  method_columns + strlen("Class..") <= columns ? method_columns : columns * 11 / 20);
}

char *text_shortened(const char *text, size_t columns)
{
	return cut_to_fit(text, columns, 0);
}

void write_json_string(FILE *out, const char *text)
{
	if (!text) {
		fputs("null", out);
		return;
	}
	putc_unlocked('"', out);
	while (*text) {
		int32_t code;
		size_t length = utf8_decode(text, &code);

		if (code == UTF8_INVALID)
			fputs("\\ufffd", out);
		else if (code == '"' || code == '\\')
			fprintf(out, "\\%c", code);
		else if (is_control(code) || (code == '<' && (text[1] == '/' || text[1] == '!')))
			fprintf(out, "\\u%04x", (unsigned)code);
		else if (length == 1)
			putc_unlocked(code, out);
		else
			fwrite(text, 1, length, out);
		text += length;
	}
	putc_unlocked('"', out);
}

char *shell_quoted(const char *text)
{
	static const char plain[] =
	        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";

	if (*text && !text[strspn(text, plain)])
		return prof_format("%s", text);

	char *quoted = prof_alloc(strlen(text) + 1, strlen("'\\''"));
	char *end = stpcpy(quoted, "'");
	for (; *text; text++) {
		if (*text == '\'')
			end = stpcpy(end, "'\\''");
		else
			*end++ = *text;
	}
	*end = '\'';
	return quoted;
}
