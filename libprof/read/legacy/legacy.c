#include "libprof/read/legacy/legacy.h"

#include <string.h>

#include "libprof/read/legacy/input.h"
#include "libprof/shared/gmon-write.h"
#include "libprof/util/memory.h"

#define MAGIC "gmon"

enum {
	MAGIC_SIZE = sizeof MAGIC - 1,
	LD_PROFILE_VERSION = 0x1ffff,
};

static const struct kind {
	uint32_t version;
	size_t tag_size;
	enum prof_source source;
	bool (*read)(struct legacy_input *in);
} kinds[] = {
	{ GMON_VERSION, 1, PROF_SOURCE_GMON, gmon_read },
	{ LD_PROFILE_VERSION, 4, PROF_SOURCE_LD_PROFILE, ld_profile_read },
};

bool legacy_recognise(const void *bytes, size_t size)
{
	return size >= MAGIC_SIZE && memcmp(bytes, MAGIC, MAGIC_SIZE) == 0;
}

void legacy_set_reason(struct legacy_input *in, const char *reason)
{
	struct profile *p = in->profile;

	for (uint32_t i = 0; i < p->function_count; i++)
		if (p->functions[i].library == in->library)
			prof_set_watched(p, i, reason);
}

/* Takes the header. The files do not state their byte order, but only one order gives a known version. */
static const struct kind *take_header(struct cursor *c)
{
	cursor_take(c, MAGIC_SIZE, 1);
	uint32_t version = (uint32_t)cursor_number(c, 4);

	cursor_take(c, GMON_HEADER_SPARE, 1);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		c->big_endian = __builtin_bswap32(version) == kinds[i].version;
		if (c->big_endian || version == kinds[i].version)
			return &kinds[i];
	}
	return NULL;
}

bool legacy_read(struct profile *p, const char *path, const void *bytes, size_t size,
                 const struct prof_options *options, struct prof_error *err)
{
	struct legacy_input in = { .profile = p,
		                   .path = path,
		                   .options = options,
		                   .err = err,
		                   .cursor = { .at = bytes, .left = size } };
	const struct kind *kind = take_header(&in.cursor);

	if (in.cursor.overrun)
		return prof_fail(err, path, "ends inside its header; copy it again or record a new run");
	if (!kind)
		return prof_fail(err, path,
		                 "is a gmon file of an unknown version, or damaged; record a new run");

	struct cursor first = in.cursor;

	/* Every writer starts with a histogram. */
	if (cursor_number(&first, kind->tag_size) == GMON_TAG_HISTOGRAM)
		in.address_size = histogram_address_size(first);
	if (!in.address_size)
		return prof_fail(err, path,
		                 "is cut short or damaged before its first samples; copy it again or record "
		                 "a new run");

	p->sources |= kind->source;
	bool read = kind->read(&in);

	if (in.binary)
		elf_file_close(in.binary);
	return read;
}
