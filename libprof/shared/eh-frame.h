/* libprof/shared/eh-frame.h: reads .eh_frame_hdr and .eh_frame of a 64-bit little-endian object.
 * Freestanding and safe in a signal handler: no allocation, no lock, no global state, under 300 bytes of
 * stack. Whatever the data holds, it reads only inside the bounds that it is given, and it ends. */
#ifndef LIBPROF_SHARED_EH_FRAME_H
#define LIBPROF_SHARED_EH_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	EH_REGISTERS = 33, /* rules for higher DWARF numbers are skipped */
	EH_REMEMBERED_ROWS = 4,
};

/* Code addresses are in the address space of `start`: a PC-relative pointer is added to its own place. */
struct eh_frame {
	const uint8_t *start, *end; /* readable bytes that hold both sections */
	const uint8_t *header;
	const int32_t *table; /* sorted pairs of (code, FDE), as offsets from `header` */
	size_t count;
};

struct eh_fde {
	uintptr_t start, end; /* the code that it covers */
	const uint8_t *cie_program, *cie_program_end;
	const uint8_t *program, *program_end;
	uintptr_t personality; /* the routine that handles its exceptions, or 0 */
	uint32_t code_align;
	int32_t data_align;
	uint8_t return_register;
	uint8_t pointer_encoding;
	bool signal_frame;
	bool has_handlers;            /* it has an LSDA */
	bool personality_is_indirect; /* `personality` is where the routine's address is stored */
};

enum eh_rule_kind {
	EH_SAME, /* also where nothing is said */
	EH_UNDEFINED,
	EH_AT_OFFSET,     /* saved at CFA + value */
	EH_IS_OFFSET,     /* equals CFA + value */
	EH_IN_REGISTER,   /* equals register `value` */
	EH_AT_EXPRESSION, /* saved at the address that expression `value` gives */
	EH_IS_EXPRESSION,
};

/* An expression is named by the offset from eh_frame.start of its length. */
struct eh_row {
	int32_t cfa_value; /* an offset from cfa_register, or an expression */
	uint8_t cfa_register;
	bool cfa_is_expression;
	bool return_address_signed;  /* toggled by DW_CFA_AARCH64_negate_ra_state */
	uint8_t kind[EH_REGISTERS];  /* enum eh_rule_kind */
	int32_t value[EH_REGISTERS]; /* not set where the kind is EH_SAME */
};

/* Runs an FDE's program forwards. Large: keep it off small stacks. */
struct eh_walk {
	struct eh_row row;
	uintptr_t row_end; /* `row` holds from the last PC asked for up to here */
	/* The rest is private. */
	const struct eh_frame *frame;
	struct eh_fde fde;
	const uint8_t *at;
	unsigned remembered_count;
	int32_t cfa_offset;
	bool in_cie;
	struct eh_row initial, remembered[EH_REMEMBERED_ROWS];
};

/* What an expression may read. */
struct eh_machine {
	const uint64_t *registers; /* EH_REGISTERS of them */
	uint64_t known;            /* a bit for each register that holds a value */
	bool (*read)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

/* HEADER is .eh_frame_hdr, inside [START, END). On failure FRAME is valid and has no FDEs. */
bool eh_frame_open(struct eh_frame *frame, const void *header, const void *start, const void *end);

static inline uintptr_t eh_frame_code_at(const struct eh_frame *frame, size_t index)
{
	return (uintptr_t)frame->header + (uintptr_t)(intptr_t)frame->table[2 * index];
}

/* The number of FDEs that start at or below PC. */
size_t eh_frame_rank(const struct eh_frame *frame, uintptr_t pc);

bool eh_frame_fde_at(const struct eh_frame *frame, size_t index, struct eh_fde *fde);

/* Finds the FDE that covers PC. */
bool eh_frame_find(const struct eh_frame *frame, uintptr_t pc, struct eh_fde *fde);

bool eh_walk_start(struct eh_walk *walk, const struct eh_frame *frame, const struct eh_fde *fde);

/* Makes walk->row the row for PC, which may not be lower than at the last call. */
bool eh_walk_to(struct eh_walk *walk, uintptr_t pc);

/* Evaluates EXPRESSION with *PUSHED, if given, on the stack. */
bool eh_evaluate(const struct eh_frame *frame, int32_t expression, const struct eh_machine *machine,
                 const uint64_t *pushed, uint64_t *result);

#endif
