/* .eh_frame_hdr followed by .eh_frame: the table, each FDE's program and its expressions. */
#include "libprof/shared/eh-frame.h"
#include "tests/fuzz/fuzz.h"

enum {
	MOST_FDES = 64,
	MOST_ROWS = 64,
};

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	(void)context;
	*word = ~address;
	return address % 3 != 0;
}

static void evaluate_row(const struct eh_frame *frame, const struct eh_row *row)
{
	static const uint64_t registers[EH_REGISTERS] = { 0,  1,         UINT64_MAX, (uint64_t)INT64_MIN,
		                                          64, 0x7ffc0000 };
	const struct eh_machine machine = { .registers = registers, .known = 0x1ffff, .read = read_word };
	uint64_t cfa = 0, result;

	if (row->cfa_is_expression)
		eh_evaluate(frame, row->cfa_value, &machine, NULL, &cfa);
	for (size_t i = 0; i < EH_REGISTERS; i++)
		if (row->kind[i] == EH_AT_EXPRESSION || row->kind[i] == EH_IS_EXPRESSION)
			eh_evaluate(frame, row->value[i], &machine, &cfa, &result);
}

static void walk_rows(const struct eh_frame *frame, const struct eh_fde *fde)
{
	struct eh_walk walk;
	uintptr_t pc = fde->start;

	REQUIRE(fde->program >= frame->start && fde->program_end <= frame->end);
	if (!eh_walk_start(&walk, frame, fde))
		return;
	for (size_t i = 0; i < MOST_ROWS && pc < fde->end && eh_walk_to(&walk, pc); i++) {
		REQUIRE(walk.row_end > pc);
		evaluate_row(frame, &walk.row);
		pc = walk.row_end;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct eh_frame frame;
	struct eh_fde fde;

	if (!eh_frame_open(&frame, data, data, data + size))
		return 0;
	for (size_t i = 0; i < frame.count && i < MOST_FDES; i++) {
		uintptr_t pc = eh_frame_code_at(&frame, i) + 1;

		if (eh_frame_fde_at(&frame, i, &fde))
			walk_rows(&frame, &fde);
		if (eh_frame_find(&frame, pc, &fde))
			REQUIRE(fde.start <= pc && pc < fde.end);
	}
	return 0;
}
