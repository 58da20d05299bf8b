#include "src/python/interpreter.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"
#include "src/setup/settings.h"
#include "src/store/process.h"
#include "src/store/store.h"

enum {
	FINAL_RELEASE = 0xf
};

const struct interpreter *interpreter;

/* A program that uses a library's variable may have a copy of it, which is then the only one in use. */
static struct address_range find_variable(struct object *object, const char *name)
{
	for (struct object *program = objects; program; program = program->next)
		if (program->flags & SP_LIBRARY_PROGRAM && program->namespace == object->namespace &&
		    symbol_find(program, name))
			object = program;

	const Elf64_Sym *symbol = symbol_find(object, name);
	uintptr_t start = symbol ? object->bias + symbol->st_value : 0;

	return (struct address_range){ start, symbol ? start + symbol->st_size : 0 };
}

/* As in PY_VERSION_HEX; 0 if it is older than 3.9. Before 3.11, the functions that each one added tell. */
static unsigned version_of(struct object *object)
{
	const Elf64_Sym *version = symbol_find(object, "Py_Version");

	if (version && object_segment_at(object, object->bias + version->st_value, PF_R).start)
		return (unsigned)load_i32((const void *)(object->bias + version->st_value));
	return symbol_find(object, "Py_NewRef")         ? 0x030a00f0
	       : symbol_find(object, "PyFrame_GetCode") ? 0x030900f0
	                                                : 0;
}

static const char *odd_build_of(struct object *object, unsigned version)
{
	if ((version >> 4 & 0xf) != FINAL_RELEASE)
		return "a prerelease";
	if (symbol_find(object, "_Py_MergeZeroLocalRefcount"))
		return "a free-threaded build";
	/* From 3.13 on, tracing leaves objects as they are. */
	return version < 0x030d0000 && symbol_find(object, "_Py_ForgetReference")
	               ? "a build that traces references"
	               : NULL;
}

/* GCC writes the FDE of a function's cold part right after the function's own. It is told from the next
 * function by starting with its frame in place. */
static uintptr_t find_cold_part(const struct object *object, uintptr_t start)
{
	static struct eh_walk walk;
	const struct eh_frame *frames = &object->frames;
	struct eh_fde hot, next;

	if (!eh_frame_find(frames, start, &hot))
		return 0;
	for (size_t i = 0; i < frames->count; i++) {
		if (frames->header + frames->table[2 * i + 1] != hot.program_end)
			continue;
		if (eh_frame_fde_at(frames, i, &next) && eh_walk_start(&walk, frames, &next) &&
		    eh_walk_to(&walk, next.start) &&
		    (walk.row.cfa_register != ARCH_DWARF_SP || walk.row.cfa_value > (int32_t)sizeof start))
			return next.start - object->bias;
	}
	return 0;
}

static void decline(const struct object *object, const char *why, const char *more)
{
	process_open_profile();
	store_text(SP_TEXT_WARNING, TEXT_LIST("Stacks hold no Python functions: ", object->name, why, more,
	                                      ". SOPROF_PYTHON=off silences this."));
}

static bool describe(struct interpreter *found, struct object *object)
{
	unsigned version = version_of(object);
	const Elf64_Sym *evaluator = symbol_find(object, "_PyEval_EvalFrameDefault");

	found->python =
	        (struct python){ .layout = version >> 24 == 3 ? python_layout_of(version >> 16 & 0xff) : NULL,
		                 .code_type = find_variable(object, "PyCode_Type").start,
		                 .string_type = find_variable(object, "PyUnicode_Type").start,
		                 .bytes_type = find_variable(object, "PyBytes_Type").start };
	if (!found->python.layout || !evaluator || !found->python.string_type || !found->python.bytes_type) {
		decline(object, " is not one of the versions that soprof knows, ",
		        "CPython " PYTHON_VERSIONS);
		return false;
	}
	if (odd_build_of(object, version)) {
		decline(object, " is laid out differently, being ", odd_build_of(object, version));
		return false;
	}
	found->object = object;
	found->evaluator[0] = evaluator->st_value;
	found->evaluator[1] = find_cold_part(object, object->bias + evaluator->st_value);
	found->runtime = find_variable(object, "_PyRuntime");
	return true;
}

/* The standard library's modules are built in or not as a distribution pleases. ctypes brings libffi. */
static bool is_module_of_interpreter(const struct object *object)
{
	static bool after_ctypes;
	bool is_module = strstr(object->path, "/lib-dynload/") ||
	                 (after_ctypes && starts_with(object->name, "libffi"));

	after_ctypes = starts_with(object->name, "_ctypes.");
	return is_module;
}

void interpreter_note_object(struct object *object)
{
	if (interpreter && interpreter->object->state == OBJECT_OPEN && interpreter->object != object) {
		object->flags |= is_module_of_interpreter(object) ? SP_LIBRARY_INTERPRETER : 0;
		return;
	}
	if (!settings.python || !symbol_find(object, "PyEval_EvalCode") ||
	    !symbol_find(object, "PyCode_Type"))
		return;

	struct interpreter *found = memory_inherited(sizeof *found);

	if (!found || !describe(found, object))
		return;
	/* Any other file has the interpreter linked into it, beside code of its own. */
	object->flags |=
	        strstr(object->name, "python") ? SP_LIBRARY_INTERPRETER : SP_LIBRARY_HOLDS_INTERPRETER;
	PUBLISH(interpreter, found);
}
