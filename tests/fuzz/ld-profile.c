/* LD_PROFILE files, of the fixture whose address size they claim. */
#include "tests/fuzz/fuzz.h"

enum {
	DIMENSION_AT_32_BITS = 40
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool narrow = size > DIMENSION_AT_32_BITS && data[DIMENSION_AT_32_BITS] == 's';
	const char *library =
	        narrow ? FIXTURES "/i386-2.36/libtiny.so.1" : FIXTURES "/x86_64-2.36/libtiny.so.1";

	fuzz_load("libtiny.so.1.profile", data, size, (struct prof_options){ .library = library });
	return 0;
}
