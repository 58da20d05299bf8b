#include "src/python/lines.h"

enum {
	NO_LINE = -128,
	ENTRY_MARK = 0x80,
	CODE_UNIT = 2,
	DIGIT_BITS = 6,
	MORE_DIGITS = 1 << DIGIT_BITS,
};

/* The forms of an entry with columns. The lower ones stay on their line. */
enum form {
	FORM_SAME_LINE = 10, /* and the next two go on by one line and by two */
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
	FORM_NO_LINE,
};

/* Pairs: how far on the next line starts, and by how much its number differs. */
static uint32_t line_by_start(struct line_table table, size_t offset)
{
	uint32_t line = table.first_line;

	for (size_t i = 0, start = 0; i + 1 < table.size && (start += table.bytes[i]) <= offset; i += 2)
		line += (uint32_t)(int8_t)table.bytes[i + 1];
	return line;
}

/* Pairs: the length of a range, and by how much its line differs from the last. */
static uint32_t line_by_range(struct line_table table, size_t offset)
{
	uint32_t line = table.first_line;

	for (size_t i = 0, end = 0; i + 1 < table.size; i += 2) {
		int8_t step = (int8_t)table.bytes[i + 1];

		line += step == NO_LINE ? 0 : (uint32_t)step;
		if ((end += table.bytes[i]) > offset)
			return step == NO_LINE ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, lowest first; the lowest bit of all is the sign. */
static uint32_t signed_number(const uint8_t *at, const uint8_t *end)
{
	uint32_t value = 0;

	for (unsigned shift = 0; at < end && shift < 32; shift += DIGIT_BITS) {
		value |= (uint32_t)(*at % MORE_DIGITS) << shift;
		if (!(*at++ & MORE_DIGITS))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has the mark. It also holds the form, and the length of the range. */
static uint32_t line_with_columns(struct line_table table, size_t offset)
{
	const uint8_t *table_end = table.bytes + table.size;
	uint32_t line = table.first_line;
	size_t end = 0;

	for (const uint8_t *at = table.bytes; at < table_end; at++) {
		unsigned form = *at >> 3 & 15;

		if (!(*at & ENTRY_MARK))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += signed_number(at + 1, table_end);
		else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_SAME_LINE;
		if ((end += CODE_UNIT * (size_t)((*at & 7) + 1)) > offset)
			return form == FORM_NO_LINE ? 0 : line;
	}
	return 0;
}

uint32_t python_line_at(enum python_line_format format, struct line_table table, size_t offset)
{
	if (!table.bytes)
		return 0;

	uint32_t line = format == PYTHON_LINES_BY_START   ? line_by_start(table, offset)
	                : format == PYTHON_LINES_BY_RANGE ? line_by_range(table, offset)
	                                                  : line_with_columns(table, offset);

	return line <= INT32_MAX ? line : 0;
}
