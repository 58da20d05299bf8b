/* src/python/functions.h: the functions that stand for Python's frames in stacks, one for each line. Each
 * gets its record, with its names, when it is first needed. Takes no lock. */
#ifndef SRC_PYTHON_FUNCTIONS_H
#define SRC_PYTHON_FUNCTIONS_H

#include "src/objects/functions.h"
#include "src/python/code.h"

enum {
	PYTHON_NAMES_MAX = 2 * (4 * PYTHON_STRING_MAX + 1)
};

/* SCRATCH has PYTHON_NAMES_MAX bytes. NULL only when memory has run out. */
struct function *python_function_at(const struct python_layout *layout, const struct python_code *code,
                                    size_t offset, char *scratch);

/* SP_GIL_FUNCTION. */
struct function *python_gil_function(void);

#endif
