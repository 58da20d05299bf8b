/* Holds the row of one Python version to that version's headers, which the include path selects. Prints what
 * differs. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#include <internal/pycore_stackref.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "src/python/layout.h"

#define SAME(ours, theirs) same(#ours, (size_t)(ours), (size_t)(theirs))
#define AT(ours, type, field) SAME(ours, offsetof(type, field))

static int faults;

static void same(const char *name, size_t ours, size_t theirs)
{
	if (ours != theirs)
		faults += printf("%s is %zu, and %zu in the headers of %s\n", name, ours, theirs,
		                 PY_VERSION) > 0;
}

static void check_frames(const struct python_layout *row)
{
#if PY_MINOR_VERSION < 11
	SAME(row->anchoring, PYTHON_BY_COUNT);
	AT(row->thread.current, PyThreadState, frame);
	AT(row->frame.previous, PyFrameObject, f_back);
	AT(row->frame.code, PyFrameObject, f_code);
	AT(row->frame.position, PyFrameObject, f_lasti);
	AT(row->code.bytecode, PyCodeObject, co_code);
	AT(row->code.name, PyCodeObject, co_name);
#else
	AT(row->thread.stack_top, PyThreadState, datastack_top);
	AT(row->thread.stack_limit, PyThreadState, datastack_limit);
	AT(row->frame.previous, _PyInterpreterFrame, previous);
	AT(row->frame.owner, _PyInterpreterFrame, owner);
	AT(row->code.bytecode, PyCodeObject, co_code_adaptive);
	AT(row->code.first_traceable, PyCodeObject, _co_firsttraceable);
	AT(row->code.name, PyCodeObject, co_qualname);
	AT(PYTHON_OBJECT_SIZE, PyCodeObject, ob_base.ob_size);
	SAME(PYTHON_OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
	SAME(PYTHON_OWNED_BY_EVALUATOR, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
	SAME(row->anchoring, PYTHON_BY_CFRAME);
	SAME(sizeof(_PyCFrame) <= PYTHON_CFRAME_MAX, true);
	AT(row->thread.current, PyThreadState, cframe);
	AT(row->cframe.current, _PyCFrame, current_frame);
	AT(row->cframe.previous, _PyCFrame, previous);
	AT(row->frame.code, _PyInterpreterFrame, f_code);
	AT(row->frame.position, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
	SAME(row->anchoring, PYTHON_BY_SHIM);
	AT(row->thread.current, PyThreadState, current_frame);
	AT(row->frame.code, _PyInterpreterFrame, f_executable);
	AT(row->frame.position, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 14
	SAME(row->tag_bits, Py_TAG_BITS);
#endif
}

static unsigned state_of(PyASCIIObject string)
{
	return *(const unsigned char *)&string.state;
}

static void check_objects(const struct python_layout *row)
{
	AT(PYTHON_OBJECT_TYPE, PyObject, ob_type);
	AT(PYTHON_OBJECT_SIZE, PyBytesObject, ob_base.ob_size);
	AT(PYTHON_OBJECT_SIZE, PyASCIIObject, length);
	AT(PYTHON_BYTES_DATA, PyBytesObject, ob_sval);
	AT(PYTHON_STRING_STATE, PyASCIIObject, state);
	SAME(4 << PYTHON_STRING_WIDTH_SHIFT, state_of((PyASCIIObject){ .state.kind = PyUnicode_4BYTE_KIND }));
	SAME(PYTHON_STRING_COMPACT, state_of((PyASCIIObject){ .state.compact = 1 }));
	SAME(PYTHON_STRING_ASCII, state_of((PyASCIIObject){ .state.ascii = 1 }));
	SAME(row->string.ascii_data, sizeof(PyASCIIObject));
	SAME(row->string.wide_data, sizeof(PyCompactUnicodeObject));
	SAME(PYTHON_CODE_RESUMES, CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
	AT(row->code.flags, PyCodeObject, co_flags);
	AT(row->code.first_line, PyCodeObject, co_firstlineno);
	AT(row->code.file, PyCodeObject, co_filename);
#if PY_MINOR_VERSION < 10
	AT(row->code.lines, PyCodeObject, co_lnotab);
#else
	AT(row->code.lines, PyCodeObject, co_linetable);
#endif
}

int main(void)
{
	const struct python_layout *row = python_layout_of(PY_MINOR_VERSION);

	AT(row->thread.id, PyThreadState, thread_id);
	SAME(row->thread.id < PYTHON_THREAD_MAX && row->thread.stack_limit < PYTHON_THREAD_MAX, true);
	check_frames(row);
	check_objects(row);
	return faults != 0;
}
