/* src/objects/jit-names.h: copies the lines that the profile needs from the process's perf map. */
#ifndef SRC_OBJECTS_JIT_NAMES_H
#define SRC_OBJECTS_JIT_NAMES_H

/* At exit. Needs the lock. Costs nothing unless a stack or a call site lay in generated code. */
void jit_names_record(void);

#endif
