/* src/patch/code.h: memory for code. Only under SELinux is a page here writable and executable at once. */
#ifndef SRC_PATCH_CODE_H
#define SRC_PATCH_CODE_H

#include "src/arch/arch.h"
#include "src/objects/object.h"

bool code_is_in_reach(struct address_range near, uintptr_t start, size_t size);

/* Writable pages within a jump's reach of all of NEAR. Needs the recorder's lock. */
uint8_t *code_map_near(struct address_range near, size_t size);

/* Makes written pages executable. False where the system forbids that. */
bool code_seal(uint8_t *pages, size_t size);

/* The same, but where that is forbidden it maps an executable copy over them. */
bool code_seal_or_copy(uint8_t *pages, size_t size);

/* Makes OBJECT's code writable in place of executable. No thread may be in it. */
bool code_unlock(struct object *object);

/* Makes it executable again, if need be as an anonymous copy. False if the system refused both, and the
 * file's own code had to be put back. */
bool code_lock(struct object *object);

/* Puts the file's own code back in the pages of RANGE. Threads may be in it. */
void code_restore(const struct object *object, struct address_range range);

/* The PC is in one of the stubs of SET: see arch_leave_stub(). */
bool code_leave_stub(struct registers *registers, const struct probe_set *set);

#endif
