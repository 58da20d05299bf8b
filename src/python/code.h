/* src/python/code.h: reads the code objects of frames: their names, files and tables of lines. Nothing is
 * remembered by address, since exec() and its like put new code where old code was. */
#ifndef SRC_PYTHON_CODE_H
#define SRC_PYTHON_CODE_H

#include "src/base/text.h"
#include "src/python/frames.h"
#include "src/python/lines.h"

enum {
	CODES_IN_BATCH = 64,
	PYTHON_STRING_MAX = 1024, /* characters; the rest is left out */
	PYTHON_OBJECT_HEAD = 40,
};

struct python_string {
	const uint8_t *bytes;
	uint32_t length, width;
};

struct python_code {
	uintptr_t address;
	bool sound;   /* if not, no more is set */
	bool resumes; /* a generator or a coroutine */
	struct python_string name, file;
	struct line_table lines;
	uint64_t function_hash; /* of the name, the file and the first line */
	uint64_t hash;          /* of those and the lines */
	struct piece bytecode;  /* before 3.11 its size is not known, and 0 */
	size_t prologue_size;
};

struct code_batch {
	size_t count;
	struct python_code codes[CODES_IN_BATCH];
	uint8_t slots[4 * CODES_IN_BATCH]; /* by address: 1 + the index of a code, or 0 */
	struct piece pieces[3 * CODES_IN_BATCH];
	_Alignas(8) uint8_t heads[3 * CODES_IN_BATCH][PYTHON_OBJECT_HEAD], bytes[256 << 10];
};

/* Reads the code of as many of COUNT FRAMES as fit, in three system calls. Returns how many that is. */
size_t python_read_codes(const struct python *python, struct code_batch *batch,
                         const struct python_frame *frames, size_t count);

/* The code of one of those frames, and in *OFFSET its place in the bytecode. NULL if the frame is not sound
 * or has yet to start. */
const struct python_code *python_code_of(const struct python_layout *layout, struct code_batch *batch,
                                         const struct python_frame *frame, size_t *offset);

/* Adds STRING in UTF-8, or as the bytes that a file's name was decoded from. */
void text_add_python(struct text *text, struct python_string string);

#endif
