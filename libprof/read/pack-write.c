#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "libprof/read/file.h"
#include "libprof/read/pack-format.h"
#include "libprof/read/pack.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	COMPRESSION_LEVEL = 9,
};

struct packer {
	struct walk walk;
	FILE *out;
	ZSTD_CCtx *zstd;
	uLong crc;
	uint64_t plain_size, packed_size;
	const char *failure; /* the first */
};

static void write_raw(struct packer *k, const void *bytes, size_t size)
{
	k->packed_size += size;
	k->crc = crc32_z(k->crc, bytes, size);
	if (!k->failure && fwrite(bytes, 1, size, k->out) != size)
		k->failure = strerror(errno);
}

static void compress_bytes(struct packer *k, const void *bytes, size_t size, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer input = { bytes, size, 0 };
	uint8_t block[16 << 10];
	size_t pending;

	do {
		ZSTD_outBuffer output = { block, sizeof block, 0 };

		pending = ZSTD_compressStream2(k->zstd, &output, &input, directive);
		if (ZSTD_isError(pending))
			k->failure = ZSTD_getErrorName(pending);
		write_raw(k, block, output.pos);
	} while (!k->failure && (directive == ZSTD_e_end ? pending != 0 : input.pos < size));
}

static void put(struct packer *k, const void *bytes, size_t size)
{
	k->plain_size += size;
	compress_bytes(k, bytes, size, ZSTD_e_continue);
}

static void emit_number(struct packer *k, void (*emit)(struct packer *, const void *, size_t),
                        uint64_t number, size_t size)
{
	uint8_t bytes[sizeof number];

	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)(number >> 8 * i);
	emit(k, bytes, size);
}

static void put_number(struct packer *k, uint64_t number, size_t size)
{
	emit_number(k, put, number, size);
}

static size_t string_size(const char *text)
{
	return strlen(text) + 1;
}

static void put_string(struct packer *k, const char *text)
{
	put(k, text, string_size(text));
}

static void start_item(struct packer *k, enum pack_item kind, size_t size)
{
	put_number(k, kind, 4);
	put_number(k, size, 4);
}

static void pack_run(struct walk *w, const char *path, uint64_t start_unix_ns)
{
	struct packer *k = (struct packer *)w;
	struct run_part part = walk_part(w, NULL);

	(void)path;
	start_item(k, PACK_PART, 8 + 1 + 8 + 8);
	put_number(k, part.window_unix_ns, 8);
	put_number(k, part.range.set, 1);
	put_number(k, part.range.since_ns, 8);
	put_number(k, part.range.until_ns, 8);
	start_item(k, PACK_RUN, 8);
	put_number(k, start_unix_ns, 8);
}

static void pack_recording(struct packer *k, enum pack_item kind, const char *path, const struct recording *r)
{
	start_item(k, PACK_PROCESS, 8 + 1 + string_size(path_name(path)));
	put_number(k, r->seen_ns, 8);
	put_number(k, r->running, 1);
	put_string(k, path_name(path));
	start_item(k, kind, r->size);
	put(k, r->bytes, r->size);
}

static void pack_process(struct walk *w, const char *path, struct recording *r)
{
	struct run_part part = walk_part(w, r);

	if (walk_had_ended(&part, r))
		return;
	if (part.before)
		pack_recording((struct packer *)w, PACK_BEFORE, path, part.before);
	pack_recording((struct packer *)w, PACK_FILE, path, r);
}

static void pack_unreadable(struct walk *w, const char *message)
{
	start_item((struct packer *)w, PACK_UNREADABLE, string_size(message));
	put_string((struct packer *)w, message);
}

/* The recording itself has those of exported functions. */
static size_t names_to_pack(const struct prof_function *f, uint32_t library)
{
	if (f->library != library || !f->symbol || f->language != PROF_NATIVE ||
	    (f->flags & (SP_FUNCTION_EXPORTED | SP_FUNCTION_UNBOUNDED)))
		return 0;
	return 1 + f->alias_count;
}

static const char *name_at(const struct prof_function *f, size_t index)
{
	return index ? f->aliases[index - 1] : f->symbol;
}

static void pack_names(struct packer *k, const struct profile *p, uint32_t index)
{
	const struct prof_library *library = &p->libraries[index];
	size_t size = 0;

	for (uint32_t i = 0; i < p->function_count; i++)
		for (size_t n = 0; n < names_to_pack(&p->functions[i], index); n++)
			size += 8 + string_size(name_at(&p->functions[i], n));
	if (!size)
		return;
	start_item(k, PACK_NAMES,
	           size + 8 + 8 + string_size(library->soname) + string_size(library->path) +
	                   string_size(library->build_id));
	put_number(k, library->file_size, 8);
	put_number(k, (uint64_t)library->file_mtime, 8);
	put_string(k, library->soname);
	put_string(k, library->path);
	put_string(k, library->build_id);
	for (uint32_t i = 0; i < p->function_count; i++) {
		for (size_t n = 0; n < names_to_pack(&p->functions[i], index); n++) {
			put_number(k, p->functions[i].address, 8);
			put_string(k, name_at(&p->functions[i], n));
		}
	}
}

static void write_trailer(struct packer *k)
{
	uint64_t least_size = u64_sub(k->plain_size, PACK_EXPANSION_ALLOWANCE) / PACK_EXPANSION_MAX;
	uint64_t padding = u64_sub(least_size, k->packed_size);

	emit_number(k, write_raw, ZSTD_MAGIC_SKIPPABLE_START, 4);
	emit_number(k, write_raw, padding + 4, 4);
	while (padding-- > 0)
		emit_number(k, write_raw, 0, 1);
	emit_number(k, write_raw, k->crc, 4);
}

static bool write_pack(struct packer *k, struct prof_strings paths, const struct profile *named)
{
	ZSTD_CCtx_setParameter(k->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(k->zstd, ZSTD_c_checksumFlag, 1);
	put(k, PACK_MAGIC, PACK_MAGIC_SIZE);
	put_number(k, PACK_VERSION, 4);
	if (!walk_paths(&k->walk, paths))
		return false;
	for (uint32_t i = 0; i < named->library_count; i++)
		pack_names(k, named, i);
	start_item(k, PACK_END, 0);
	compress_bytes(k, "", 0, ZSTD_e_end);
	write_trailer(k);
	return !k->failure ||
	       prof_fail(k->walk.err, NULL, "cannot write the pack: %s; choose another place with -o",
	                 k->failure);
}

bool prof_pack(struct prof_strings paths, const struct prof_options *options, FILE *out,
               struct prof_error *err)
{
	struct prof_options whole = {
		.library = options->library,
		.search = options->search,
		.profile_only = options->profile_only,
		.progress = options->progress,
		.progress_context = options->progress_context,
	};
	struct profile *named = prof_load(paths, &whole, err);
	struct packer k = {
		.walk = { .options = options,
		          .err = err,
		          .run = pack_run,
		          .process = pack_process,
		          .unreadable = pack_unreadable },
		.out = out,
		.zstd = ZSTD_createCCtx(),
	};

	if (!k.zstd)
		prof_out_of_memory();

	bool done = named && write_pack(&k, paths, named);

	ZSTD_freeCCtx(k.zstd);
	prof_free(named);
	return done;
}
