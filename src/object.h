/* src/object.h: a loaded ELF file, read from its image in memory. Addresses are run-time addresses.
 * The structure outlives dlclose, and serves again if the same file is loaded again. */
#ifndef SRC_OBJECT_H
#define SRC_OBJECT_H

#include "libprof/eh-frame.h"
#include "libprof/format.h"

#include <link.h>

struct symbol_table {
	const Elf64_Sym *symbols;
	size_t count; /* for .dynsym, 0 until symbol_count() has been asked */
	const char *strings;
	size_t strings_size;
	struct symbol_index *by_address; /* made on demand */
};

struct address_range {
	uintptr_t start, end;
};

enum object_state {
	OBJECT_OPEN,
	OBJECT_CLOSING, /* may be unmapped at any moment: only code that runs in it proves that it is there */
	OBJECT_GONE,
};

struct object {
	struct object *next; /* in the order of first loading */
	struct link_map *map;
	Lmid_t namespace;
	enum object_state state;
	unsigned flags;          /* enum sp_library_flag */
	const char *name, *path; /* the soname (else the file's name), and the real path */

	uintptr_t bias;
	struct address_range image, code, relro;
	const Elf64_Phdr *segments;
	size_t segment_count;
	Elf64_Dyn *dynamic;
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t file_size, file_identity;
	int64_t file_mtime;

	struct eh_frame frames;
	struct symbol_table dynamic_symbols, file_symbols;
	struct address_range plt[3]; /* link-time; known where the file has section headers */

	struct probe_set *patches;  /* its entry patches and hooks */
	struct probe_set *bindings; /* a list of PLT stubs, newest first */
	struct trie *bound;         /* those stubs by target */
	uint8_t unpatched_reason;   /* enum sp_reason, for functions that have no probe */
	uint32_t patched_count;
	void *old_loader; /* belongs to src/faults/ */
};

static inline bool range_holds(struct address_range range, uintptr_t address)
{
	return address - range.start < range.end - range.start;
}

/* Fills in all that the image at HEADER tells. False if it is not an ELF image with DYNAMIC in it. */
bool object_read_image(struct object *object, const Elf64_Ehdr *header, Elf64_Dyn *dynamic);

/* Finds the image of MAP, and reads it. */
bool object_read_map(struct object *object, struct link_map *map);

/* Adds what only the file tells: its real path, .symtab and PLT sections. Does without if it must. */
void object_read_file(struct object *object, const char *path);

/* The first dynamic entry with TAG, or NULL. */
Elf64_Dyn *object_entry(const struct object *object, Elf64_Sxword tag);
/* That entry's value, or the run-time address that it names; 0 or NULL if there is none. */
uint64_t object_value(const struct object *object, Elf64_Sxword tag);
void *object_pointer(const struct object *object, Elf64_Sxword tag);

/* The loadable segment that holds ADDRESS; empty if none does or it lacks one of FLAGS (PF_*). */
struct address_range object_segment_at(const struct object *object, uintptr_t address, unsigned flags);

#endif
