/* The vector scans miss no jump that the decoder finds, and read nothing outside their segment. */
#include "src/arch/x86_64/patch/decode.h"
#include "src/arch/x86_64/patch/scan.h"
#include "tests/lib/unit.h"

#include <sys/mman.h>

enum {
	PAGE = 4096,
	ROUNDS = 400,
	PATCH = 9,
};

/* A page of bytes that are often opcodes, between two pages that cannot be read. */
static struct address_range fill_segment(uint64_t *seed)
{
	static const uint8_t likely[] = { 0x0f, 0x84, 0xe8, 0xe9, 0xeb, 0x74,
		                          0xe2, 0xff, 0xe0, 0x24, 0x8d, 0x05 };
	static uint8_t *page;

	if (!page) {
		page = (uint8_t *)mmap(NULL, 3UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
		       PAGE;
		assert_int_equal(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
	}
	for (size_t i = 0; i < PAGE; i++)
		page[i] = random_next(seed) % 4 ? (uint8_t)random_next(seed)
		                                : likely[random_next(seed) % sizeof likely];
	return (struct address_range){ (uintptr_t)page, (uintptr_t)page + PAGE };
}

/* A third of them touch each end of the segment. */
static void choose_code(struct scan *scan, uint64_t *seed, size_t size_max)
{
	size_t size = 1 + random_next(seed) % size_max,
	       offsets[] = { 0, PAGE - size, random_next(seed) % (PAGE - size) };

	scan->segment = fill_segment(seed);
	scan->code.start = scan->segment.start + offsets[random_next(seed) % 3];
	scan->code.end = scan->code.start + size;
}

static bool decode_plain(const struct scan *scan, uintptr_t at, struct x86_instruction *instruction)
{
	return x86_decode((const uint8_t *)at, scan->segment.end - at, instruction) && !instruction->prefixes;
}

static bool is_listed(const struct scan *scan, uintptr_t at)
{
	for (size_t i = 0; i < scan->count; i++)
		if (scan->code.start + scan->found[i] == at)
			return true;
	return false;
}

static void test_far_branches(UNUSED_STATE)
{
	static struct scan scan;
	struct x86_instruction found;
	size_t checked = 0;

	for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
		choose_code(&scan, &seed, SCAN_MAX);
		scan_far_branches(&scan);
		for (size_t i = 0; i < scan.count; i++)
			assert_true(scan.code.start + scan.found[i] + 5 <= scan.segment.end);
		for (uintptr_t at = scan.code.start; at < scan.code.end; at++) {
			if (!decode_plain(&scan, at, &found) || found.length != 5 + found.map ||
			    (found.flow != X86_JUMP && found.flow != X86_JUMP_IF && found.flow != X86_CALL) ||
			    found.opcode != *(const uint8_t *)(at + found.map) ||
			    at + found.map >= scan.code.end)
				continue;
			assert_true(is_listed(&scan, at + found.map));
			checked++;
		}
	}
	assert_true(checked > ROUNDS);
}

static void test_short_jumps(UNUSED_STATE)
{
	static struct scan scan;
	struct x86_instruction found;
	size_t checked = 0;

	for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
		choose_code(&scan, &seed, 300);
		uintptr_t entry = scan.code.start + random_next(&seed) % (scan.code.end - scan.code.start);

		scan_short_jumps(&scan, (struct address_range){ entry, entry + PATCH });
		for (uintptr_t at = scan.code.start; at < scan.code.end; at++) {
			if (!decode_plain(&scan, at, &found) || found.length != 2 || found.flow < X86_JUMP ||
			    found.flow > X86_JUMP_OTHER ||
			    at + 2 + (uintptr_t)found.immediate - entry >= PATCH)
				continue;
			assert_true(is_listed(&scan, at));
			checked++;
		}
	}
	assert_true(checked > ROUNDS / 4);
}

static void test_switch(UNUSED_STATE)
{
	static struct scan scan;
	struct x86_instruction found;
	size_t with = 0, without = 0;

	for (uint64_t round = 0, seed = 3; round < ROUNDS; round++) {
		bool jumps = false;

		choose_code(&scan, &seed, 200);
		for (uintptr_t at = scan.code.start; at < scan.code.end; at++)
			jumps |= decode_plain(&scan, at, &found) && found.flow == X86_JUMP_INDIRECT &&
			         found.modrm_at == 1 && (!found.has_memory || found.index != X86_NO_REGISTER);
		bool flagged = scan_for_switch(scan.code, scan.segment, false);

		assert_true(flagged || !jumps);
		with += jumps;
		without += !flagged;
	}
	assert_true(with > 10 && without > 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_far_branches),
		cmocka_unit_test(test_short_jumps),
		cmocka_unit_test(test_switch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
