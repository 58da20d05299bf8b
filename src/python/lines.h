/* src/python/lines.h: finds an instruction's line in a code object's table. Whatever the table holds, it
 * reads only inside it, and it ends. */
#ifndef SRC_PYTHON_LINES_H
#define SRC_PYTHON_LINES_H

#include "src/python/layout.h"

#include <stddef.h>

struct line_table {
	const uint8_t *bytes; /* NULL if it is not known */
	size_t size;
	uint32_t first_line;
};

/* OFFSET is in bytes from the start of the bytecode. 0 if the instruction has no line. */
uint32_t python_line_at(enum python_line_format format, struct line_table table, size_t offset);

#endif
