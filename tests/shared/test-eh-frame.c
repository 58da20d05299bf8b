/* The .eh_frame reader gives libdw's rules on real libraries, and stays within bounds on damaged ones. */
#include "libprof/shared/eh-frame.h"
#include "tests/lib/system-library.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A library's unwind data, copied to a block of exactly its size. */
struct subject {
	int fd;
	Elf *elf;
	uint8_t *bytes;
	size_t size;
	uintptr_t bias; /* from link-time addresses to those of the copy */
	struct eh_frame frame;
	unsigned stack_pointer;
};

static const Elf64_Phdr *find_segment(Elf *elf, uint32_t type, uint64_t address)
{
	const Elf64_Phdr *segments = elf64_getphdr(elf);

	for (size_t i = 0; i < elf64_getehdr(elf)->e_phnum; i++)
		if (segments[i].p_type == type &&
		    (!address || address - segments[i].p_vaddr < segments[i].p_filesz))
			return &segments[i];
	fail_msg("no segment of type %" PRIu32, type);
	return NULL;
}

static void open_subject(struct subject *s, const char *name)
{
	elf_version(EV_CURRENT);
	s->fd = open(system_library(name), O_RDONLY);
	s->elf = elf_begin(s->fd, ELF_C_READ_MMAP, NULL);
	assert_non_null(s->elf);

	const Elf64_Phdr *header = find_segment(s->elf, PT_GNU_EH_FRAME, 0);
	const Elf64_Phdr *segment = find_segment(s->elf, PT_LOAD, header->p_vaddr);

	s->size = segment->p_filesz;
	s->bytes = malloc(s->size);
	assert_int_equal(pread(s->fd, s->bytes, s->size, (off_t)segment->p_offset), s->size);
	s->bias = (uintptr_t)s->bytes - segment->p_vaddr;
	s->stack_pointer = elf64_getehdr(s->elf)->e_machine == EM_AARCH64 ? 31 : 7;
	assert_true(
	        eh_frame_open(&s->frame, (void *)(s->bias + header->p_vaddr), s->bytes, s->bytes + s->size));
}

static void close_subject(struct subject *s)
{
	free(s->bytes);
	elf_end(s->elf);
	close(s->fd);
}

static uint8_t first_operation(const struct subject *s, int32_t expression)
{
	const uint8_t *at = s->frame.start + expression;

	while (*at++ & 0x80)
		continue;
	return *at;
}

static void check_cfa(const struct subject *s, const struct eh_row *row, Dwarf_Frame *theirs)
{
	Dwarf_Op *operations;
	size_t count;

	assert_int_equal(dwarf_frame_cfa(theirs, &operations, &count), 0);
	if (row->cfa_is_expression) {
		assert_int_equal(operations[0].atom, first_operation(s, row->cfa_value));
		return;
	}
	assert_int_equal(count, 1);
	assert_int_equal(operations[0].atom, DW_OP_bregx);
	assert_int_equal(operations[0].number, row->cfa_register);
	assert_int_equal(operations[0].number2, (int64_t)row->cfa_value);
}

/* libdw gives each rule as an expression. Where nothing is said it has the ABI's default. */
static void check_rule(const struct subject *s, const struct eh_row *row, Dwarf_Frame *theirs, unsigned reg)
{
	Dwarf_Op memory[3], *operations;
	size_t count;

	assert_int_equal(dwarf_frame_register(theirs, (int)reg, memory, &operations, &count), 0);

	bool is_value = count && operations[count - 1].atom == DW_OP_stack_value;

	count -= is_value;
	switch (row->kind[reg]) {
	case EH_SAME:
		assert_int_equal(count, reg == s->stack_pointer && is_value);
		break;
	case EH_UNDEFINED:
		assert_true(count == 0 && operations);
		break;
	case EH_IN_REGISTER:
		assert_int_equal(operations[0].atom, DW_OP_regx);
		assert_int_equal(operations[0].number, row->value[reg]);
		break;
	case EH_AT_OFFSET:
	case EH_IS_OFFSET:
		assert_ptr_equal(operations, memory);
		assert_int_equal(is_value, row->kind[reg] == EH_IS_OFFSET);
		assert_int_equal(count == 2 ? operations[1].number : 0, (int64_t)row->value[reg]);
		break;
	default:
		assert_ptr_not_equal(operations, memory);
		assert_int_equal(is_value, row->kind[reg] == EH_IS_EXPRESSION);
		assert_int_equal(operations[1].atom, first_operation(s, row->value[reg]));
	}
}

static void check_row(const struct subject *s, Dwarf_CFI *cfi, const struct eh_fde *fde, struct eh_walk *walk,
                      uintptr_t pc)
{
	Dwarf_Frame *theirs;
	Dwarf_Addr start, end;
	bool signal_frame;

	assert_true(eh_walk_to(walk, pc));
	assert_int_equal(dwarf_cfi_addrframe(cfi, pc - s->bias, &theirs), 0);
	assert_int_equal(dwarf_frame_info(theirs, &start, &end, &signal_frame), fde->return_register);
	assert_int_equal(end, walk->row_end - s->bias);
	assert_int_equal(signal_frame, fde->signal_frame);
	check_cfa(s, &walk->row, theirs);
	for (unsigned reg = 0; reg < 32; reg++)
		check_rule(s, &walk->row, theirs, reg);
	free(theirs);
}

/* Every function, at a few rising addresses. */
static void test_rules(void **state)
{
	struct subject s;
	uint64_t seed = 3;

	open_subject(&s, *state);

	Dwarf_CFI *cfi = dwarf_getcfi_elf(s.elf);

	assert_true(cfi && s.frame.count > 1000);
	for (size_t i = 0; i < s.frame.count; i++) {
		struct eh_fde fde, found;
		struct eh_walk walk;

		assert_true(eh_frame_fde_at(&s.frame, i, &fde));
		assert_int_equal(fde.start, eh_frame_code_at(&s.frame, i));
		assert_true(eh_walk_start(&walk, &s.frame, &fde));
		for (uintptr_t pc = fde.start; pc < fde.end;
		     pc += 1 + random_below(&seed, (fde.end - fde.start) / 3 + 1)) {
			assert_true(eh_frame_find(&s.frame, pc, &found));
			assert_ptr_equal(found.program, fde.program);
			check_row(&s, cfi, &fde, &walk, pc);
		}
		assert_false(eh_walk_to(&walk, fde.end));
		assert_true(!eh_frame_find(&s.frame, fde.end, &found) || found.start == fde.end);
	}
	dwarf_cfi_end(cfi);
	close_subject(&s);
}

static bool read_own_address(void *context __attribute__((unused)), uint64_t address, uint64_t *word)
{
	*word = address;
	return true;
}

/* Returns whether the function could be walked to its end. */
static bool walk_damaged(const struct eh_frame *frame, size_t index)
{
	static const uint64_t registers[EH_REGISTERS];
	const struct eh_machine machine = { registers, UINT64_MAX, read_own_address, NULL };
	struct eh_walk walk;
	struct eh_fde fde;
	uint64_t result;

	eh_frame_find(frame, eh_frame_code_at(frame, index), &fde);
	if (!eh_frame_fde_at(frame, index, &fde) || !eh_walk_start(&walk, frame, &fde))
		return false;
	assert_true(frame->start <= fde.program && fde.program <= fde.program_end &&
	            fde.program_end <= frame->end);
	for (uintptr_t pc = fde.start; pc < fde.end; pc = walk.row_end) {
		if (!eh_walk_to(&walk, pc))
			return false;
		assert_in_range(walk.row_end, pc + 1, fde.end);
		assert_true(walk.row.cfa_register < EH_REGISTERS && fde.return_register < EH_REGISTERS);
		if (walk.row.cfa_is_expression)
			eh_evaluate(frame, walk.row.cfa_value, &machine, NULL, &result);
		for (unsigned reg = 0; reg < EH_REGISTERS; reg++) {
			if (walk.row.kind[reg] == EH_IN_REGISTER)
				assert_in_range(walk.row.value[reg], 0, EH_REGISTERS - 1);
			if (walk.row.kind[reg] >= EH_AT_EXPRESSION)
				eh_evaluate(frame, walk.row.value[reg], &machine, registers, &result);
		}
	}
	return true;
}

/* Somewhere in the header, or in one function's table entry, CIE or FDE. */
static uint8_t *place_to_damage(const struct subject *s, size_t index, uint64_t *seed)
{
	struct eh_fde fde;

	assert_true(eh_frame_fde_at(&s->frame, index, &fde));

	const uint8_t *const spans[][2] = {
		{ s->frame.header, (const uint8_t *)s->frame.table },
		{ (const uint8_t *)&s->frame.table[2 * index],
		  (const uint8_t *)&s->frame.table[2 * index + 2] },
		{ fde.cie_program - 17, fde.cie_program_end },
		{ fde.program - 17, fde.program_end },
		{ fde.program - 1, fde.program_end },
	};
	const uint8_t *const *span = spans[random_below(seed, ARRAY_SIZE(spans))];

	return s->bytes + (span[0] - s->bytes) + random_below(seed, (uint64_t)(span[1] - span[0]));
}

static void test_damage(UNUSED_STATE)
{
	enum {
		ROUNDS = 200000,
		PLACES = 3
	};
	struct subject s;
	uint64_t seed = 4;
	size_t refused = 0;

	open_subject(&s, "libstdc++.so.6");
	for (size_t round = 0; round < ROUNDS; round++) {
		size_t index = random_below(&seed, s.frame.count), count = 1 + random_below(&seed, PLACES);
		uint8_t *places[PLACES], flips[PLACES];
		struct eh_frame frame;

		for (size_t i = 0; i < count; i++)
			places[i] = place_to_damage(&s, index, &seed);
		for (size_t i = 0; i < count; i++)
			*places[i] ^= flips[i] = (uint8_t)random_next(&seed);
		eh_frame_open(&frame, s.frame.header, s.frame.start, s.frame.end);
		refused += index >= frame.count || !walk_damaged(&frame, index);
		for (size_t i = 0; i < count; i++)
			*places[i] ^= flips[i];
	}
	assert_in_range(refused, ROUNDS / 10, ROUNDS - ROUNDS / 10);
	close_subject(&s);
}

static void test_data_cut_short(UNUSED_STATE)
{
	struct subject s;
	struct eh_frame frame;
	struct eh_fde fde, cut;

	open_subject(&s, "libc.so.6");
	assert_true(eh_frame_fde_at(&s.frame, 0, &fde));
	assert_true(eh_frame_open(&frame, s.frame.header, s.frame.start, fde.program_end - 1));
	assert_false(eh_frame_fde_at(&frame, 0, &cut));
	assert_false(
	        eh_frame_open(&frame, s.frame.header, s.frame.start, s.frame.table + 2 * s.frame.count - 1));
	assert_false(eh_frame_find(&frame, fde.start, &cut));
	assert_false(eh_frame_open(&frame, s.frame.header, s.frame.header + 1, s.frame.end));
	close_subject(&s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ROW_TEST("libc", test_rules, "libc.so.6"),
		ROW_TEST("libstdc++", test_rules, "libstdc++.so.6"),
		ROW_TEST("libsqlite3", test_rules, "libsqlite3.so.0"),
		ROW_TEST("aarch64 libc", test_rules, "/usr/aarch64-linux-gnu/lib/libc.so.6"),
		cmocka_unit_test(test_damage),
		cmocka_unit_test(test_data_cut_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
