/* x86-64 instructions, decoded from every byte of the input. */
#include "src/arch/x86_64/patch/decode.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t at = 0; at < size; at++) {
		struct x86_instruction found, again;

		if (!x86_decode(data + at, size - at, &found))
			continue;
		REQUIRE(found.length > 0 && found.length <= X86_MAX_LENGTH && found.length <= size - at);
		REQUIRE(found.modrm_at < found.length);
		/* It needs all of its bytes and no others. */
		REQUIRE(!x86_decode(data + at, found.length - 1U, &again));
		REQUIRE(x86_decode(data + at, found.length, &again) && again.length == found.length);
		REQUIRE(x86_reads_flags(&found) == x86_reads_flags(&again));
		REQUIRE(x86_replaces_flags(&found) == x86_replaces_flags(&again));
		REQUIRE(!x86_is_endbr64(&found) || found.flow == X86_NEXT);
		REQUIRE(!x86_is_padding(&found) || found.flow == X86_NEXT || found.flow == X86_STOP);
	}
	return 0;
}
