/* One process's *.soprof file. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_load("fuzz.soprof", data, size, (struct prof_options){ .profile_only = true });
	return 0;
}
