/* src/glibc/workarounds.h: work-arounds for what glibc does wrong under any auditor, a file each.
 * src/audit.c calls them; all but the last two run under the loader's lock. */
#ifndef SRC_GLIBC_WORKAROUNDS_H
#define SRC_GLIBC_WORKAROUNDS_H

#include "src/objects/object.h"

/* too-old.c. From la_objopen of the loader itself. May start the program again, without the recorder. */
void too_old_leave(struct object *loader);

/* static-tls.c. From la_version, before the environment is read: hides the traces of a restart. */
void static_tls_start(const struct object *recorder);
/* For each start-up object before it is patched, and once all are mapped. Either may call store_discard()
 * and start the program again. No timer runs yet, and the recorder's lock is not held. */
void static_tls_object_opened(struct object *object);
void static_tls_all_opened(void);

/* tls-alignment.c. Before relocation: a start-up library needs its static TLS aligned so. */
void tls_alignment_raise(uint64_t needed);

/* tls-vector.c. From la_version, and from the first LA_ACT_CONSISTENT. */
void tls_vector_remember(void);
void tls_vector_repair(struct object *loader);

/* early-malloc.c. When the loader looks up calloc for itself: all is relocated then, and TLS is ready. */
void early_malloc_prepare(uintptr_t calloc);
/* For each start-up object, once the loader is known. */
void early_malloc_object_opened(struct object *object, const struct object *loader);

/* second-copy.c. From the program's la_objopen: has the loader open the recorder's file in the program's
 * namespace too, where unwinders look. */
void second_copy_request(struct object *program, const struct object *recorder);
/* From each later la_objopen during start-up: whether MAP is that copy. Undoes the request if so. */
bool second_copy_opened(struct link_map *map);
/* Once all start-up objects are mapped: undoes a request that came to nothing. */
void second_copy_finish(void);

/* old-loader*.c. Before 2.35 the loader sends every PLT call through its resolver, and does not tell an
 * auditor of the bindings of RTLD_NOW or LD_BIND_NOW. From la_objopen of the loader itself. */
void old_loader_detect(struct object *loader);
/* If set, every object needs LA_FLG_BINDFROM and LA_FLG_BINDTO. */
extern bool old_loader;
/* From la_objopen. Where the loader will bind OBJECT's slots at once, passes each through bind_target()
 * (src/patch/bind.h) between relocation and the first constructor. */
void old_loader_object_opened(struct object *object);
void old_loader_object_gone(struct object *object);
/* From la_symbind, on any thread, under the recorder's lock: writes TARGET to CALLER's slot for NAME. */
void old_loader_bind(struct object *caller, const char *name, uintptr_t target);

#endif
