/* The shortening of C++ and Rust names. */
#include "libprof/elf/demangle.h"
#include "libprof/util/memory.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *symbol = fuzz_text(data, size);
	AUTO_FREE char *full = demangle_full(symbol);
	size_t scope_length;

	if (!full)
		return 0;
	AUTO_FREE char *short_name = demangle_short(symbol, &scope_length);

	REQUIRE(short_name && scope_length <= strlen(short_name));
	return 0;
}
