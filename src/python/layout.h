/* src/python/layout.h: all that differs between the versions of CPython. Nothing here depends on the CPU.
 * tests/python/programs/check-layout.c holds each row to that version's headers. */
#ifndef SRC_PYTHON_LAYOUT_H
#define SRC_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* What all versions share. */
enum {
	PYTHON_OBJECT_TYPE = 8,
	PYTHON_OBJECT_SIZE = 16, /* of bytes, a string, or from 3.11 on code */
	PYTHON_BYTES_DATA = 32,
	PYTHON_STRING_STATE = 32,
	PYTHON_STRING_WIDTH_SHIFT = 2,
	PYTHON_STRING_COMPACT = 1 << 5,
	PYTHON_STRING_ASCII = 1 << 6,
	PYTHON_OWNED_BY_GENERATOR = 1,
	PYTHON_OWNED_BY_EVALUATOR = 3, /* or more: a frame on the C stack that stands for no function */
	PYTHON_CODE_RESUMES = 0x20 | 0x80 | 0x200, /* a generator or a coroutine */
	/* The most that is read of each structure. */
	PYTHON_THREAD_MAX = 320,
	PYTHON_CFRAME_MAX = 24,
};

/* How frames are matched with the calls of the evaluator, _PyEval_EvalFrameDefault, on the C stack. */
enum python_anchoring {
	PYTHON_BY_COUNT,  /* each has a call of its own */
	PYTHON_BY_CFRAME, /* each call has a _PyCFrame among its locals */
	PYTHON_BY_SHIM,   /* each call has a frame among its locals */
};

enum python_line_format {
	PYTHON_LINES_BY_START,
	PYTHON_LINES_BY_RANGE,
	PYTHON_LINES_WITH_COLUMNS,
};

/* Offsets in bytes; 0 for a field that a version lacks. */
struct python_layout {
	uint8_t minor;
	uint8_t anchoring;   /* enum python_anchoring */
	uint8_t line_format; /* enum python_line_format */
	uint8_t index_unit;  /* bytes in a step of a frame's `position`; 0 where that is an address */
	uint8_t tag_bits;    /* the low bits of a frame's `code` that are no part of the address */
	struct {
		uint16_t id, current, stack_top, stack_limit;
	} thread;
	struct {
		uint8_t current, previous;
	} cframe;
	struct {
		uint8_t previous, code, position, owner;
	} frame;
	struct {
		uint8_t flags, first_line, file, name, lines, first_traceable, bytecode;
	} code;
	struct {
		uint8_t ascii_data, wide_data;
	} string;
};

/* The layout of Python 3.MINOR, or NULL. */
const struct python_layout *python_layout_of(unsigned minor);

#define PYTHON_VERSIONS "3.9 to 3.14"

/* A loaded interpreter. */
struct python {
	const struct python_layout *layout;
	uintptr_t code_type, string_type, bytes_type;
};

#endif
