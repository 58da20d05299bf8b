/* Packs. Hardly any change to a compressed one passes its checksum, so the input is also compressed here. */
#include <zlib.h>
#include <zstd.h>

#include "libprof/read/pack-format.h"
#include "libprof/util/memory.h"
#include "tests/fuzz/fuzz.h"

static const struct prof_options options = { .profile_only = true };

static size_t put_word(uint8_t *bytes, size_t at, uint32_t word)
{
	for (size_t i = 0; i < sizeof word; i++)
		bytes[at + i] = (uint8_t)(word >> 8 * i);
	return at + sizeof word;
}

static void load_compressed(const uint8_t *data, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	AUTO_FREE uint8_t *pack = prof_alloc(room + PACK_TRAILER_SIZE, 1);
	size_t end = ZSTD_compress(pack, room, data, size, 1);

	REQUIRE(!ZSTD_isError(end));
	end = put_word(pack, end, ZSTD_MAGIC_SKIPPABLE_START);
	end = put_word(pack, end, sizeof(uint32_t));
	end = put_word(pack, end, (uint32_t)crc32_z(0, pack, end));
	fuzz_load("fuzz.soprof.zst", pack, end, options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size % 4 == 0)
		load_compressed(data, size);
	else if (pack_recognise(data, size))
		fuzz_load("fuzz.soprof.zst", data, size, options);
	return 0;
}
