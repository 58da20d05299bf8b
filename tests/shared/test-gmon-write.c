/* Figures that no test can wait for: counts past 2^32 and hours of CPU time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/shared/gmon-write.h"
#include "libprof/util/cursor.h"
#include "tests/lib/unit.h"

#define SECOND 1000000000ULL

static const struct gmon_library library = { .name = "libx.so", .code_end = 0x2001, .address_size = 8 };

static struct sum_case {
	const char *name;
	uint64_t ns, calls;
	uint64_t rate, ticks;
} cases[] = {
	{ "nothing", 0, 0, 1000000, 0 },
	{ "rounds to the nearest tick", 1500, 1, 1000000, 2 },
	{ "fields just full", 65535000, UINT32_MAX, 1000000, 65535 },
	{ "fields just over", 65536000, UINT32_MAX + 1ULL, 1000000, 65536 },
	{ "71 minutes", 4260 * SECOND, 1ULL << 40, 1000000, 4260000000 },
	{ "72 minutes would wrap a bin", 4320 * SECOND, 1, 100000, 432000000 },
	{ "a year", 31536000 * SECOND, 1, 100, 3153600000 },
};

static bool write_to_stream(void *stream, const void *bytes, size_t size)
{
	return fwrite(bytes, 1, size, stream) == size;
}

/* Adds the records up as gprof does: bins in 32 bits. */
static void check_sums(struct cursor c, const struct sum_case *t)
{
	uint64_t calls = 0, histograms = 0;
	uint32_t ticks = 0;

	assert_memory_equal(cursor_take(&c, 20, 1), "gmon\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 20);
	while (c.left) {
		bool is_arc = cursor_number(&c, 1);

		cursor_take(&c, 2, 8);
		if (is_arc) {
			calls += cursor_number(&c, 4);
		} else {
			assert_int_equal(cursor_number(&c, 4), 1);
			assert_int_equal(cursor_number(&c, 4), t->rate);
			cursor_take(&c, 16, 1);
			ticks += (uint32_t)cursor_number(&c, 2);
			histograms++;
		}
		assert_false(c.overrun);
	}
	assert_true(histograms > 0);
	assert_int_equal(ticks, t->ticks);
	assert_int_equal(calls, t->calls);
}

static void test_sums(void **state)
{
	const struct sum_case *t = *state;
	char *bytes;
	size_t size;
	struct gmon_writer w = { .library = &library,
		                 .write = write_to_stream,
		                 .context = open_memstream(&bytes, &size) };

	gmon_begin(&w, t->ns);
	gmon_time(&w, 0x1001, t->ns);
	gmon_arc(&w, 0, 0x1001, t->calls);
	fclose(w.context);
	assert_false(w.failed);
	check_sums((struct cursor){ .at = (const uint8_t *)bytes, .left = size }, t);
	free(bytes);
}

static void test_names_keep_to_their_lines(UNUSED_STATE)
{
	char *text, long_name[3000] = { 0 };
	size_t size;
	struct gmon_writer w = { .library = &library,
		                 .write = write_to_stream,
		                 .context = open_memstream(&text, &size) };

	gmon_symbol(&w, 0x10, "a b\n\033c");
	gmon_symbol(&w, 0xab, NULL);
	fflush(w.context);
	assert_string_equal(text, "10 T a_b__c\nab T libx.so+0xab\n");
	gmon_symbol(&w, 0x20, memset(long_name, 'x', sizeof long_name - 1));
	fclose(w.context);
	assert_in_range(strlen(strstr(text, "20 T x")), 900, 1000);
	free(text);
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_SIZE(cases) + 1] = { cmocka_unit_test(test_names_keep_to_their_lines) };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[i + 1] = ROW_TEST(cases[i].name, test_sums, &cases[i]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
