/* src/python/interpreter.h: recognises CPython among the loaded objects, by its exported symbols. */
#ifndef SRC_PYTHON_INTERPRETER_H
#define SRC_PYTHON_INTERPRETER_H

#include "src/objects/object.h"
#include "src/python/layout.h"

struct interpreter {
	struct python python;
	const struct object *object;
	uintptr_t evaluator[2]; /* where its hot and its cold part start, at link time; 0 for no cold one */
	struct address_range runtime; /* _PyRuntime, whose only futexes are the GIL's */
};

/* NULL until one whose frames can be read is loaded. */
extern const struct interpreter *interpreter;

/* OBJECT is being opened, and has no record yet. Flags it if it belongs to the interpreter, and leaves a
 * warning if it is one that cannot be read. Needs the lock. */
void interpreter_note_object(struct object *object);

#endif
