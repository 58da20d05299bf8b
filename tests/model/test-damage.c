/* Files that are cut short, damaged, or from the future. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "libprof/read/pack.h"
#include "libprof/util/cursor.h"
#include "tests/lib/profile-writer.h"
#include "tests/lib/unit.h"

static const struct prof_options options = { .profile_only = true, .split = true };

static struct writer every_kind_of_record(void)
{
	struct writer w = writer_start(1);
	sp_ref outer = writer_function(&w, 16, "_ZN1a1bEv", SP_EXACT),
	       hidden = writer_function(&w, 32, "", SP_NOT_EXPORTED);

	w.header->rank = 3;
	writer_calls(&w, w.main, outer, 7, 900 * MS);
	writer_calls(&w, hidden, outer, 2, 0)->open_since = WRITER_START_TICKS + MS;
	writer_children(&w, outer, MS)->buckets[9] = 7;
	SAMPLES(&w, 500, w.main, outer, hidden, outer);
	return w;
}

/* Returns whether the reader objected, by failing or by a warning. */
static bool is_noticed(const void *bytes, size_t size)
{
	struct prof_error err;
	struct profile *p = prof_load_bytes("bad file", bytes, size, &options, &err);

	if (!p) {
		assert_memory_equal(err.message, "bad file: ", strlen("bad file: "));
		assert_non_null(strstr(err.message, "; "));
		return true;
	}
	check_model(p);

	bool warned = has_warning(p, " is damaged");

	for (uint32_t i = 0; warned && i < p->function_count; i++)
		assert_int_not_equal(p->functions[i].counted, PROF_COUNTED_EXACT);
	prof_free(p);
	return warned;
}

static void assert_all_damage_is_noticed(uint8_t *bytes, size_t size)
{
	assert_false(is_noticed(bytes, size));
	for (size_t i = 0; i < size; i++) {
		assert_true(is_noticed(bytes, i));
		for (int bit = 0; bit < 8; bit++) {
			bytes[i] ^= 1 << bit;
			assert_true(is_noticed(bytes, size));
			bytes[i] ^= 1 << bit;
		}
	}
}

static void test_any_damage_to_a_finished_file_is_noticed(UNUSED_STATE)
{
	struct writer w = every_kind_of_record();

	writer_seal(&w);
	assert_all_damage_is_noticed((uint8_t *)w.header, w.size);
	w.header->checksum = 0;
	assert_true(is_noticed(w.header, w.size));
	writer_free(&w);
}

static char *pack_of(const char *folder, size_t *size)
{
	struct writer w = every_kind_of_record();
	struct prof_error err;
	char *bytes;
	FILE *out = open_memstream(&bytes, size);

	writer_save(&w, folder, "one.soprof");
	w.header->rank = w.header->pid = 4;
	writer_seal(&w);
	writer_save(&w, folder, "two.soprof");
	writer_free(&w);
	assert_true(prof_pack((struct prof_strings){ &folder, 1 }, &options, out, &err));
	assert_int_equal(fclose(out), 0);
	return bytes;
}

static void test_a_pack_reads_like_its_run(void **state)
{
	struct prof_error err;
	size_t size;
	AUTO_FREE char *bytes = pack_of(*state, &size);
	struct profile *p = prof_load_bytes("pack", bytes, size, &options, &err),
	               *run = load_path(*state, &options);
	const struct prof_function *f = function_named(p, "_ZN1a1bEv");

	assert_int_equal(f->calls, 18);
	assert_int_equal(f->counted, PROF_COUNTED_EXACT);
	assert_int_equal(f->cpu_self_ns, 1000 * MS);
	assert_int_equal(f->wall_total.ns, function_named(run, f->id)->wall_total.ns);
	assert_int_equal(p->ranks, 2);
	assert_string_equal(p->command, "./app --fast");
	prof_free(p);
	prof_free(run);
}

static void test_a_pack_that_compresses_very_well_is_read(void **state)
{
	enum {
		COPIES = 10
	};
	struct writer w = every_kind_of_record();
	AUTO_FREE char *path = prof_format("%s/big.soprof", (char *)*state), *bytes = NULL;
	const char *paths[COPIES];
	struct prof_error err;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	writer_add(&w, SP_UNFINISHED, 0, 12 << 20);
	writer_save(&w, *state, "big.soprof");
	writer_free(&w);
	for (int i = 0; i < COPIES; i++)
		paths[i] = path;
	assert_true(prof_pack((struct prof_strings){ paths, COPIES }, &options, out, &err));
	assert_int_equal(fclose(out), 0);
	assert_false(is_noticed(bytes, size));

	/* The same without its padding is past the limit. */
	size = ZSTD_findFrameCompressedSize(bytes, size) + 8;

	uint32_t crc = (uint32_t)crc32_z(0, (const uint8_t *)bytes, size);

	memcpy(bytes + size, &crc, sizeof crc);
	assert_null(prof_load_bytes("pack", bytes, size + sizeof crc, &options, &err));
	assert_non_null(strstr(err.message, "expands beyond"));
}

static void test_any_damage_to_a_pack_is_noticed(void **state)
{
	size_t size;
	AUTO_FREE char *bytes = pack_of(*state, &size);

	assert_all_damage_is_noticed((uint8_t *)bytes, size);
}

/* Small numbers make good references and sizes, and extreme ones make arithmetic wrap. */
static void damage_at_random(const void *sound, size_t size, int rounds)
{
	AUTO_FREE uint32_t *words = prof_alloc(size, 1);
	uint64_t seed = 7;
	int noticed = 0;

	for (int round = 0; round < rounds; round++) {
		memcpy(words, sound, size);
		for (uint64_t hits = 1 + random_below(&seed, 6); hits > 0; hits--) {
			uint32_t values[] = { 0, UINT32_MAX, INT32_MAX,
				              (uint32_t)random_below(&seed, size / SP_ALIGN),
				              (uint32_t)random_next(&seed) };

			words[random_below(&seed, size / sizeof *words)] =
			        values[random_below(&seed, ARRAY_SIZE(values))];
		}
		noticed += is_noticed(words, size);
	}
	/* Both the checks and what lies behind them were reached. */
	assert_in_range(noticed, rounds / 10, rounds * 9 / 10);
}

static void test_random_damage_without_a_checksum(UNUSED_STATE)
{
	struct writer w = every_kind_of_record();

	damage_at_random(w.header, w.size, 20000);
	writer_free(&w);
}

static void test_random_damage_inside_a_pack(void **state)
{
	static char plain[1 << 16];
	size_t size;
	AUTO_FREE char *bytes = pack_of(*state, &size);

	size = ZSTD_decompress(plain, sizeof plain, bytes, size);
	assert_false(ZSTD_isError(size));
	assert_false(is_noticed(plain, size));
	damage_at_random(plain, size, 5000);
}

static void test_what_is_sound_in_a_cut_file_is_kept(UNUSED_STATE)
{
	struct writer w = every_kind_of_record();

	w.size -= 20;

	struct profile *p = writer_load(&w, NULL);

	assert_true(has_warning(p, "cut short"));
	assert_int_equal(function_named(p, "_ZN1a1bEv")->calls, 9);
	prof_free(p);
	writer_free(&w);
}

static void test_unfinished_and_later_records_are_skipped(UNUSED_STATE)
{
	struct writer w = writer_start(1);
	sp_ref work = writer_function(&w, 16, "work", SP_EXACT);

	writer_add(&w, SP_UNFINISHED, 0, 40);
	writer_add(&w, (enum sp_type)999, 0, 40);
	writer_calls(&w, w.main, work, 3, 10)->record.size += 16;
	memset(writer_at(&w, (sp_ref)(w.size / SP_ALIGN)), 0xee, 16);
	w.size += 16;
	writer_calls(&w, w.main, work, 4, 10);

	struct profile *p = writer_load(&w, NULL);

	assert_int_equal(function_named(p, "work")->calls, 7);
	assert_int_equal(function_named(p, "work")->counted, PROF_COUNTED_EXACT);
	prof_free(p);
	writer_free(&w);
}

static void test_a_later_version_is_refused(UNUSED_STATE)
{
	struct writer w = writer_start(1);
	struct prof_error err;

	w.header->version = SP_VERSION + 1;
	assert_null(prof_load_bytes("new", w.header, w.size, &options, &err));
	assert_non_null(strstr(err.message, "use a newer soprof-report"));
	writer_free(&w);
}

static void test_stacks_have_a_limit(UNUSED_STATE)
{
	static sp_ref stack[3 * SP_STACK_DEPTH_MAX + 1];

	for (int depth = SP_STACK_DEPTH_MAX; depth < (int)ARRAY_SIZE(stack);
	     depth += 2 * SP_STACK_DEPTH_MAX) {
		struct writer w = writer_start(1);

		for (int i = 0; i < depth; i++)
			stack[i] = w.main;
		writer_samples(&w, 1, stack);
		assert_int_equal(is_noticed(w.header, w.size), depth > SP_STACK_DEPTH_MAX);
		writer_free(&w);
	}
}

static void test_cursor(UNUSED_STATE)
{
	static const uint8_t bytes[] = { 1, 2, 1, 2, 'a', 0, 'b' };
	struct cursor c = { .at = bytes, .left = sizeof bytes }, wrapping = c;

	assert_int_equal(cursor_number(&c, 2), 0x201);
	c.big_endian = true;
	assert_int_equal(cursor_number(&c, 2), 0x102);
	assert_string_equal(cursor_string(&c), "a");
	assert_false(c.overrun);
	assert_string_equal(cursor_string(&c), "");
	assert_true(c.overrun);
	assert_int_equal(cursor_number(&c, 1), 0);
	assert_null(cursor_take(&wrapping, SIZE_MAX / 2 + 1, 2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_any_damage_to_a_finished_file_is_noticed),
		cmocka_unit_test(test_random_damage_without_a_checksum),
		cmocka_unit_test(test_what_is_sound_in_a_cut_file_is_kept),
		cmocka_unit_test(test_unfinished_and_later_records_are_skipped),
		cmocka_unit_test(test_a_later_version_is_refused),
		cmocka_unit_test(test_stacks_have_a_limit),
		cmocka_unit_test(test_cursor),
		FOLDER_TEST(test_a_pack_reads_like_its_run),
		FOLDER_TEST(test_a_pack_that_compresses_very_well_is_read),
		FOLDER_TEST(test_any_damage_to_a_pack_is_noticed),
		FOLDER_TEST(test_random_damage_inside_a_pack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
