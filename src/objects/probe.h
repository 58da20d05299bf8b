/* src/objects/probe.h: a probe is a stub on the way into a function, reached by an entry patch or a PLT slot.
 */
#ifndef SRC_OBJECTS_PROBE_H
#define SRC_OBJECTS_PROBE_H

#include "src/arch/arch.h"
#include "src/objects/object.h"

enum probe_flag {
	PROBE_COUNTED = 1 << 0,
	PROBE_EXPORTED = 1 << 1,
	PROBE_NAMED = 1 << 2,   /* a symbol says that it is a function */
	PROBE_BINDING = 1 << 3, /* it serves PLT slots, and displaces nothing */
	PROBE_PATCHED = 1 << 4,
	PROBE_FIRST_ARCH_FLAG = 1 << 5,
};

/* The probes around a system call. Its instruction stays where it is: filters and cancellation go by its
 * address. */
enum syscall_probe {
	SYSCALL_BEFORE = 1, /* displaces the instructions that lead up to it */
	SYSCALL_AFTER,      /* displaces those that follow it */
	SYSCALL_AFTER_ONLY, /* the same, where there was no room before it; `alias` is the call's number */
	/* From 2.41 on, glibc cancels a thread only while its PC is in the function that makes the call, so a
	 * stub must not be part of that. This redirects a call of the function instead. */
	SYSCALL_BEFORE_CANCELLABLE,
	SYSCALL_PROBES,
};

struct probe {
	uintptr_t address; /* of the function, or of the first instruction that a system call's probe takes */
	uint32_t size;
	union {
		uint32_t room; /* until it is planned: the distance to the next entry of any kind */
		uint32_t stub; /* its offset in the set's area, ascending with or without a stub */
	};
	uint32_t alias;      /* in .dynstr, the name of an IFUNC that may choose this function; or 0 */
	uint16_t moved;      /* bytes displaced, starting `skip` bytes into the function */
	uint16_t moved_size; /* their size in the stub */
	uint8_t skip;
	uint8_t flags;   /* enum probe_flag */
	uint8_t reason;  /* enum sp_reason: why not all calls are counted */
	uint8_t hook;    /* for hooks_run(), or 0 */
	uint8_t flow;    /* what src/arch/ knows of the branches around the patch */
	uint8_t syscall; /* enum syscall_probe, or 0 */
	bool recorded;   /* its function has been called or seen on a stack */
	uint8_t original[ARCH_PATCH_MAX];
	union {
		uint32_t name; /* until it has a stub: one of its names in .dynstr, or 0 */
		uint32_t tag;  /* tells its counters from others', and is the multiplier of their hash */
	};
};

struct probe_set {
	struct probe_set *next;
	struct object *object;
	uint8_t *area; /* the stubs */
	size_t area_size;
	struct probe *probes; /* entry patches are in the order of their addresses */
	size_t count, capacity;
	uint32_t *directory; /* of entry patches: how many lie before each stretch of the object's code */
	size_t mapped_size;  /* of the mapping that this structure begins */
};

uint32_t probe_new_tag(void);

/* The bytes for the directory of OBJECT's entry probes, and its making once they are all in SET. */
size_t probe_directory_size(const struct object *object);
void probe_write_directory(struct probe_set *set);

/* Whether its name is C++'s or Rust's, so that a compiler wrote it. Until it has a stub. */
bool probe_is_mangled(const struct object *object, const struct probe *probe);

/* The last of OBJECT's entry probes that starts at or before ADDRESS, if it reaches over it. */
struct probe *probe_covering(const struct object *object, uintptr_t address);

/* The number of probes in SET that start at or before ADDRESS. */
size_t probe_rank(const struct probe_set *set, uintptr_t address);

/* The probe whose stub holds ADDRESS, or NULL. */
struct probe *probe_of_stub(const struct probe_set *set, uintptr_t address);

void probe_set_free(struct probe_set *set);

#endif
