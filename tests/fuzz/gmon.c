/* The gmon files of `gcc -pg` and of soprof, and the *.syms files beside the latter. */
#include "libprof/read/legacy/legacy.h"
#include "libprof/read/legacy/syms.h"
#include "tests/fuzz/fuzz.h"

static void parse_syms(const uint8_t *data, size_t size)
{
	struct syms syms = syms_parse((const char *)data, size);

	for (size_t i = 0; i < syms.count; i++)
		REQUIRE(syms_find(&syms, syms.at[i].address));
	syms_free(&syms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Beside the first name lies a *.syms; the second leaves the names to the program. */
	const char *name = size % 2 ? SEEDS "/gmon/own.gmon" : "gmon.out";

	if (legacy_recognise(data, size))
		fuzz_load(name, data, size, (struct prof_options){ .library = FIXTURES "/pg/pie" });
	else
		parse_syms(data, size);
	return 0;
}
