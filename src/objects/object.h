/* src/objects/object.h: a loaded ELF file, read from its image in memory. Addresses are run-time addresses.
 * The structure outlives dlclose, and serves again if the same file is loaded again. */
#ifndef SRC_OBJECTS_OBJECT_H
#define SRC_OBJECTS_OBJECT_H

#include "libprof/shared/eh-frame.h"
#include "libprof/shared/format.h"
#include "src/base/range.h"

#include <link.h>

struct symbol_table {
	const Elf64_Sym *symbols;
	size_t count; /* for .dynsym, 0 until symbol_count() has been asked */
	const char *strings;
	size_t strings_size;
	struct address_range pages;      /* that hold .symtab and its strings */
	struct symbol_index *by_address; /* these two are made on demand */
	struct symbol_pages *by_page;
};

struct plt {
	struct address_range range; /* link-time */
	size_t entry_size;
};

enum object_state {
	OBJECT_OPEN,
	OBJECT_CLOSING, /* may be unmapped at any moment: only code that runs in it proves that it is there */
	OBJECT_GONE,
};

struct object {
	struct object *next; /* in the order of first loading */
	uint32_t number;     /* in that order, from 1 */
	struct link_map *map;
	Lmid_t namespace;
	enum object_state state;
	bool packed;             /* see memory_packing */
	bool put_off;            /* it is yet to be patched */
	bool due_at_exit;        /* the loader's round of closing at exit has yet to reach it */
	unsigned flags;          /* enum sp_library_flag */
	const char *name, *path; /* the soname (else the file's name), and the real path */

	uintptr_t bias;
	struct address_range image, code, relro; /* the first two include any gaps between segments */
	struct place_entry *places;
	const Elf64_Phdr *segments;
	size_t segment_count;
	Elf64_Dyn *dynamic;
	uint64_t init; /* DT_INIT as linked, or 0 */
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t file_size, file_identity;
	int64_t file_mtime;

	struct eh_frame frames;
	struct symbol_table dynamic_symbols, file_symbols;
	struct plt plt[3]; /* known where the file has section headers */

	struct address_range nearby; /* set aside for stubs, and not yet used */
	struct probe_set *patches;   /* its entry patches and hooks */
	struct probe_set *syscalls;  /* the probes around its system calls */
	struct probe_set *redirects; /* the stubs of its hot call sites */
	struct probe_set *bindings;  /* a list of PLT stubs, newest first */
	struct trie *bound;          /* those stubs by target */
	uint8_t unpatched_reason;    /* enum sp_reason, for functions that have no probe */
	uint32_t patched_count;
	bool was_patched;        /* soprof has written to its code */
	bool code_is_copy;       /* and has had to put anonymous memory in the file's place */
	bool code_changed;       /* the program has made some of its code writable, or dropped it */
	const void *recorded_in; /* the header of the latest profile to get one of its probed functions */
	void *old_loader;        /* belongs to src/glibc/ */
};

static inline const struct plt *object_plt_at(const struct object *object, uintptr_t address)
{
	for (size_t i = 0; i < sizeof object->plt / sizeof *object->plt; i++)
		if (range_holds(object->plt[i].range, address - object->bias))
			return &object->plt[i];
	return NULL;
}

/* If so, code without an FDE is likely ordinary. Elsewhere it was written by hand or by a generator. */
static inline bool object_built_without_frames(const struct object *object)
{
	return object->frames.count < 8;
}

/* Fills in all that the image at HEADER tells. False if it is not an ELF image with DYNAMIC in it. */
bool object_read_image(struct object *object, const Elf64_Ehdr *header, Elf64_Dyn *dynamic);

/* Finds the image of MAP, and reads it. */
bool object_read_map(struct object *object, struct link_map *map);

/* Sets the file_* fields and the real path, which lasts until the next call. Returns a descriptor, or -1. */
int object_open_file(struct object *object, const char *path);

/* A lasting copy of the program headers that HEADER names in the file at PATH, or NULL. */
const Elf64_Phdr *object_copy_segments(const char *path, const Elf64_Ehdr *header);

/* Adds .symtab and the PLT sections. */
void object_read_sections(struct object *object, int fd);

/* Unmaps .symtab, which would keep the file in use after dlclose. */
void object_release_file(struct object *object);

/* The first dynamic entry with TAG, or NULL. */
Elf64_Dyn *object_entry(const struct object *object, Elf64_Sxword tag);
/* That entry's value, or the run-time address that it names; 0 or NULL if there is none. */
uint64_t object_value(const struct object *object, Elf64_Sxword tag);
void *object_pointer(const struct object *object, Elf64_Sxword tag);

struct address_range object_segment_pages(const struct object *object, const Elf64_Phdr *segment);

/* The loadable segment that holds ADDRESS; empty if none does or it lacks one of FLAGS (PF_*). */
struct address_range object_segment_at(const struct object *object, uintptr_t address, unsigned flags);

#endif
