#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "libprof/model/store.h"
#include "libprof/read/pack-format.h"
#include "libprof/util/cursor.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	FIRST_CAPACITY = 64 << 10,
};

struct unpacker {
	struct walk *w;
	const char *path;
	ZSTD_DCtx *zstd; /* NULL for a pack that is not compressed */
	ZSTD_inBuffer input;
	uint64_t allowed; /* bytes that may still come out */
	bool in_run;
	char *process_path; /* from the last PACK_PROCESS */
	struct recording process, before;
};

static bool is_compressed(const void *bytes, size_t size)
{
	struct cursor c = { .at = bytes, .left = size };

	return cursor_number(&c, 4) == ZSTD_MAGICNUMBER;
}

bool pack_recognise(const void *bytes, size_t size)
{
	return is_compressed(bytes, size) ||
	       (size >= PACK_MAGIC_SIZE && memcmp(bytes, PACK_MAGIC, PACK_MAGIC_SIZE) == 0);
}

static bool take(struct unpacker *u, void *bytes, size_t size)
{
	ZSTD_outBuffer output = { bytes, size, 0 };

	if (!u->zstd) {
		if (size > u->input.size - u->input.pos)
			return false;
		memcpy(bytes, (const char *)u->input.src + u->input.pos, size);
		u->input.pos += size;
		return true;
	}
	while (output.pos < size) {
		size_t progress = output.pos + u->input.pos;

		if (ZSTD_isError(ZSTD_decompressStream(u->zstd, &output, &u->input)) ||
		    output.pos + u->input.pos == progress)
			return false;
	}
	return true;
}

/* The buffer grows as the bytes arrive, so SIZE alone allocates nothing. */
static bool take_item(struct unpacker *u, struct recording *item, size_t size)
{
	for (size_t capacity = FIRST_CAPACITY; !item->bytes || item->size < size; capacity *= 2) {
		size_t end = u64_min(capacity, size);

		item->bytes = prof_resize(item->bytes, end, 1);
		if (!take(u, item->bytes + item->size, end - item->size))
			return false;
		item->size = end;
	}
	return true;
}

static void read_run(struct unpacker *u, struct cursor *c)
{
	uint64_t start_unix_ns = cursor_number(c, 8);

	u->in_run = true;
	if (u->w->run)
		u->w->run(u->w, u->path, start_unix_ns);
}

static void read_process(struct unpacker *u, struct cursor *c)
{
	u->process.seen_ns = cursor_number(c, 8);
	u->process.running = cursor_number(c, 1);
	free(u->process_path);
	u->process_path = prof_format("%s(%s)", u->path, cursor_string(c));
}

static void read_part(struct unpacker *u, struct cursor *c)
{
	struct run_part *part = &u->w->packed;

	part->window_unix_ns = cursor_number(c, 8);
	part->range.set = cursor_number(c, 1);
	part->range.since_ns = cursor_number(c, 8);
	part->range.until_ns = cursor_number(c, 8);
}

static bool read_file(struct unpacker *u, uint64_t kind, struct recording *item)
{
	struct prof_error ignored;

	item->seen_ns = u->process.seen_ns;
	item->running = u->process.running;
	if (!u->in_run || !u->process_path || !recording_index(item, u->process_path, &ignored))
		return false;
	if (kind == PACK_FILE) {
		u->w->packed.before = u->before.bytes ? &u->before : NULL;
		u->w->processes++;
		u->w->process(u->w, u->process_path, item);
	}
	recording_free(&u->before);
	if (kind == PACK_BEFORE) {
		u->before = *item;
		*item = (struct recording){ 0 };
	}
	return true;
}

static void read_names(struct unpacker *u, struct cursor *c)
{
	struct prof_library library = { 0 };

	library.file_size = cursor_number(c, 8);
	library.file_mtime = (int64_t)cursor_number(c, 8);
	library.name = cursor_string(c);
	library.path = cursor_string(c);
	library.build_id = cursor_string(c);
	while (c->left && !c->overrun) {
		uint64_t address = cursor_number(c, 8);
		const char *symbol = cursor_string(c);

		if (u->w->name)
			u->w->name(u->w, &library, address, symbol);
	}
}

static bool read_item(struct unpacker *u, uint64_t kind, struct recording *item)
{
	struct cursor c = { .at = item->bytes, .left = item->size };

	if (kind == PACK_FILE || kind == PACK_BEFORE)
		return read_file(u, kind, item);
	if (kind == PACK_PART)
		read_part(u, &c);
	else if (kind == PACK_RUN)
		read_run(u, &c);
	else if (kind == PACK_PROCESS)
		read_process(u, &c);
	else if (kind == PACK_NAMES)
		read_names(u, &c);
	else if (kind == PACK_UNREADABLE && u->w->unreadable)
		u->w->unreadable(u->w, cursor_string(&c));
	return !c.overrun;
}

static bool fail_as_damaged(struct unpacker *u)
{
	return prof_fail(u->w->err, u->path,
	                 "is a damaged pack, or cut short; copy it again or pack the run anew");
}

static bool read_items(struct unpacker *u)
{
	size_t earlier = u->w->processes;
	uint8_t head[8];

	while (take(u, head, sizeof head)) {
		struct cursor c = { .at = head, .left = sizeof head };
		uint64_t kind = cursor_number(&c, 4), size = cursor_number(&c, 4);
		struct recording item = { 0 };

		if (kind == PACK_END)
			return u->w->processes > earlier || fail_as_damaged(u);
		if (size > RECORDING_SIZE_MAX || size + sizeof head > u->allowed)
			return prof_fail(u->w->err, u->path,
			                 "expands beyond what a real pack does; pack the run anew");
		u->allowed -= size + sizeof head;
		prof_progress(u->w->options, "Reading the pack", u->input.pos, u->input.size);

		bool done = take_item(u, &item, size) && read_item(u, kind, &item);

		recording_free(&item);
		if (!done)
			break;
	}
	return fail_as_damaged(u);
}

static bool has_right_checksum(const uint8_t *bytes, size_t size)
{
	if (size < PACK_TRAILER_SIZE)
		return false;

	struct cursor c = { .at = bytes + size - 4, .left = 4 };

	return cursor_number(&c, 4) == crc32_z(0, bytes, size - 4);
}

static bool read_pack(struct unpacker *u)
{
	uint8_t head[PACK_MAGIC_SIZE + 4];
	struct cursor c = { .at = head + PACK_MAGIC_SIZE, .left = 4 };

	if (!take(u, head, sizeof head))
		return fail_as_damaged(u);
	if (memcmp(head, PACK_MAGIC, PACK_MAGIC_SIZE) != 0)
		return prof_fail(u->w->err, u->path,
		                 "is compressed but is no pack, or a damaged one; decompress it, or "
		                 "make a pack with --pack");
	if (u->zstd && !has_right_checksum(u->input.src, u->input.size))
		return fail_as_damaged(u);
	if (cursor_number(&c, 4) != PACK_VERSION)
		return prof_fail(u->w->err, u->path,
		                 "is a pack of a later version; use a newer soprof-report");
	return read_items(u);
}

bool pack_walk(struct walk *w, const char *path, const void *bytes, size_t size)
{
	struct unpacker u = {
		.w = w,
		.path = path,
		.input = { bytes, size, 0 },
		.allowed = (uint64_t)size * PACK_EXPANSION_MAX + PACK_EXPANSION_ALLOWANCE,
	};

	if (is_compressed(bytes, size) && !(u.zstd = ZSTD_createDCtx()))
		prof_out_of_memory();

	bool done = read_pack(&u);

	ZSTD_freeDCtx(u.zstd);
	free(u.process_path);
	recording_free(&u.before);
	w->packed = (struct run_part){ 0 };
	return done;
}
