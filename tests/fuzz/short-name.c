/* The shortening of C++, Rust and Fortran names. */
#include "libprof/elf/demangle.h"
#include "libprof/util/memory.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *symbol = fuzz_text(data, size);
	struct demangled names = demangle(symbol);

	REQUIRE(names.name && names.short_name && strlen(names.scope) <= strlen(names.name));
	demangled_free(&names);
	return 0;
}
