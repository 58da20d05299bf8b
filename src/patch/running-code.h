/* src/patch/running-code.h: changes code while the program runs. Its pages never cease to be executable. */
#ifndef SRC_PATCH_RUNNING_CODE_H
#define SRC_PATCH_RUNNING_CODE_H

#include "src/objects/object.h"

/* Whether the bytes at AT that differ from BYTES lie in one aligned word. Other threads then run either the
 * old instruction or the new one. */
bool running_code_takes_one_store(uintptr_t at, const uint8_t *bytes, size_t size);

/* Whether the kernel knows of no other thread: one that a program makes by clone itself is not announced. */
bool running_code_has_one_thread(void);

/* Writes to OBJECT's code, or with no OBJECT to the recorder's stubs. ALONE says that there is no other
 * thread. False if the system refuses. Needs the lock. */
bool running_code_write(const struct object *object, uintptr_t at, const uint8_t *bytes, size_t size,
                        bool alone);

#endif
