#include "src/python/layout.h"

#include <stddef.h>

/* clang-format off */
static const struct python_layout layouts[] = {
/*	                                                          thread                 cframe     frame
 *	                                                          code                                  string */
	{  9, PYTHON_BY_COUNT,  PYTHON_LINES_BY_START,     1, 0,  { 176, 24,   0,   0 }, { 0,  0 }, { 24, 32, 104,  0 },
	                                                          { 36, 40, 104, 112, 120,   0,  48 },  { 48, 72 } },
	{ 10, PYTHON_BY_COUNT,  PYTHON_LINES_BY_RANGE,     2, 0,  { 176, 24,   0,   0 }, { 0,  0 }, { 24, 32,  96,  0 },
	                                                          { 36, 40, 104, 112, 120,   0,  48 },  { 48, 72 } },
	{ 11, PYTHON_BY_CFRAME, PYTHON_LINES_WITH_COLUMNS, 0, 0,  { 152, 56, 304, 312 }, { 8, 16 }, { 48, 32,  56, 69 },
	                                                          { 48, 72, 112, 128, 136, 168, 184 },  { 48, 72 } },
	{ 12, PYTHON_BY_CFRAME, PYTHON_LINES_WITH_COLUMNS, 0, 0,  { 136, 56, 240, 248 }, { 0,  8 }, {  8,  0,  56, 70 },
	                                                          { 48, 68, 112, 128, 136, 176, 192 },  { 40, 56 } },
	{ 13, PYTHON_BY_SHIM,   PYTHON_LINES_WITH_COLUMNS, 0, 0,  { 152, 72, 240, 248 }, { 0,  0 }, {  8,  0,  56, 70 },
	                                                          { 48, 68, 112, 128, 136, 184, 200 },  { 40, 56 } },
	{ 14, PYTHON_BY_SHIM,   PYTHON_LINES_WITH_COLUMNS, 0, 3,  { 152, 72, 240, 248 }, { 0,  0 }, {  8,  0,  56, 74 },
	                                                          { 48, 68, 112, 128, 136, 192, 208 },  { 40, 56 } },
};
/* clang-format on */

const struct python_layout *python_layout_of(unsigned minor)
{
	for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
		if (layouts[i].minor == minor)
			return &layouts[i];
	return NULL;
}
