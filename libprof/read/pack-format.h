/* libprof/read/pack-format.h: the layout of a pack, and its reader. docs/file-format.md has the details.
 *
 * A pack is a zstd frame, then a skippable frame that ends in the CRC-32 of all before. The first holds
 * PACK_MAGIC, a version, and items: each a kind (4 bytes), a size (4) and that many bytes. Numbers are
 * little-endian. */
#ifndef LIBPROF_READ_PACK_FORMAT_H
#define LIBPROF_READ_PACK_FORMAT_H

#include "libprof/read/walk.h"

#define PACK_MAGIC "\177SOPACK\n"

enum {
	PACK_VERSION = 1,
	PACK_MAGIC_SIZE = sizeof PACK_MAGIC - 1,
	PACK_TRAILER_SIZE = 12, /* a skippable frame's magic number and size, then the CRC */
	/* A small file may not keep the reader busy for long. A pack that compresses better than this is
	 * padded. */
	PACK_EXPANSION_MAX = 1000,
	PACK_EXPANSION_ALLOWANCE = 64 << 20,
};

enum pack_item {
	PACK_END,
	PACK_RUN,        /* start_unix_ns (8) */
	PACK_PROCESS,    /* seen_ns (8), running (1), the file's name; a PACK_FILE follows */
	PACK_FILE,       /* the used part of a *.soprof file */
	PACK_UNREADABLE, /* a message */
	PACK_NAMES, /* file_size (8), file_mtime (8), name, path, build-id; then pairs of address (8), symbol.
	             * An address comes again for each alias */
	PACK_PART, /* of the next run: window_unix_ns (8) or 0, has a range (1), since_ns (8), until_ns (8) */
	PACK_BEFORE, /* like PACK_FILE: the process as the window began. Its later state follows */
};

/* Whether the bytes start like a pack, or like one that has been decompressed. */
bool pack_recognise(const void *bytes, size_t size);

bool pack_walk(struct walk *w, const char *path, const void *bytes, size_t size);

#endif
