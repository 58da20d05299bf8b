/* The stub of one call site.
 *
 *   push x16 and x17
 *   check     only after a PLT entry: go to `old` unless its slot is still as it was
 *   count     find the thread's count, or go to `old`; count down, or go to `old`; count
 *             pop; jump to the callee's stub, past its counting
 *   old       pop; jump to where the call went before */
#include "src/arch/aarch64/cpu-features.h"
#include "src/arch/aarch64/patch/encode.h"
#include "src/arch/aarch64/patch/stub.h"
#include "src/arch/offsets.h"
#include "src/base/string.h"
#include "src/patch/stub-targets.h"

enum {
	FRAME = 16,
	/* In instructions. */
	CHECK_LENGTH = 8,
	COUNT_LENGTH = 14,
	LEAVE_LENGTH = 2,
};

_Static_assert((1 + CHECK_LENGTH + COUNT_LENGTH + 2 * LEAVE_LENGTH) * A64_SIZE <= ARCH_REDIRECT_MAX,
               "a stub must fit");

#define PUSH 0xa9bf47f0U     /* stp x16, x17, [sp, -16]! */
#define POP 0xa8c147f0U      /* ldp x16, x17, [sp], 16 */
#define MOVZ_X17 0xd2800011U /* with the half-word's number at bit 21 */
#define MOVK_X17 0xf2800011U
#define SUB_X16_X17 0xcb110210U
#define LOAD_THREAD_POINTER 0xd53bd050U /* to x16 */
#define LOAD_INDEXED 0xf8716a10U        /* ldr x16, [x16, x17] */
#define LOAD_W17 0xb9400211U            /* from x16 and an offset in words at bit 10 */
#define STORE_W17 0xb9000211U
#define DECREMENT_W17 0x51000631U
#define IF_W17_IS_NEGATIVE 0x37f80011U
#define ADD_ATOMICALLY 0xf831021fU /* stadd x17, [x16] */

extern uint8_t a64_features;

void arch_encode_call(uint8_t *code, uintptr_t at, uintptr_t target)
{
	uint32_t word;

	put_relative(&word, A64_BL, 26, (uintptr_t)&word + (target - at));
	memcpy(code, &word, sizeof word);
}

static uint32_t *put_constant(uint32_t *at, uint64_t value, unsigned half_words)
{
	for (unsigned i = 0; i < half_words; i++)
		at = put(at, (i ? MOVK_X17 : MOVZ_X17) | i << 21 | (uint32_t)(value >> 16 * i & 0xffff) << 5);
	return at;
}

/* SHIFT leads from where the code will run to where it is written. */
static uint32_t *put_check(uint32_t *at, const uintptr_t *slot, uintptr_t old, uintptr_t shift)
{
	uintptr_t page_shift =
	        ((uintptr_t)at / A64_PAGE_SIZE - ((uintptr_t)at - shift) / A64_PAGE_SIZE) * A64_PAGE_SIZE;

	at = put_constant(put_load_from(at, A64_IP0, (const uintptr_t *)((uintptr_t)slot + page_shift)),
	                  *slot, 4);
	return put_relative(put(at, SUB_X16_X17), A64_CBNZ | A64_IP0, 19, old);
}

static uint32_t *put_count(uint32_t *at, unsigned number, uintptr_t old)
{
	at = put_constant(put(at, LOAD_THREAD_POINTER), (uint64_t)stub_targets.counters + TABLE_REDIRECTED,
	                  2);
	at = put(put_constant(put(at, LOAD_INDEXED), number * sizeof(void *), 1), LOAD_INDEXED);
	at = put_relative(at, A64_CBZ | A64_IP0, 19, old);
	at = put(put(at, LOAD_W17 | TALLY_COUNTDOWN / 4 << 10), DECREMENT_W17);
	at = put(put_relative(at, IF_W17_IS_NEGATIVE, 14, old), STORE_W17 | TALLY_COUNTDOWN / 4 << 10);
	at = put(at, A64_ADD | TALLY_CALLS << 10 | A64_IP0 << 5 | A64_IP0);
	return put(put_constant(at, 1, 1), ADD_ATOMICALLY);
}

/* Without atomic addition the count would take a third register. */
bool arch_write_redirect(uint8_t *code, struct redirect *redirect, struct probe *probe)
{
	uint32_t *start = (uint32_t *)code, *at = put(start, PUSH);
	uintptr_t shift = (uintptr_t)code - redirect->stub;
	uintptr_t old = (uintptr_t)(at + (redirect->slot ? CHECK_LENGTH : 0) + COUNT_LENGTH + LEAVE_LENGTH);

	if (!(a64_features >> HAS_ATOMICS & 1))
		return false;
	if (redirect->slot)
		at = put_check(at, redirect->slot, old, shift);
	at = put_count(at, redirect->number, old);
	/* The callee's stub resumes by popping its own frame. */
	at = put_jump(put(at, POP), redirect->resume + A64_SIZE + shift);
	at = put_jump(put(at, POP), redirect->target + shift);
	probe->moved_size = (uint16_t)((uint8_t *)at - code);
	return true;
}

bool arch_leave_redirect(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	size_t offset = registers->pc - area - probe->stub, left = (probe->moved_size - offset) / A64_SIZE;

	if (offset && left != 1 && left != 1 + LEAVE_LENGTH)
		registers->value[ARCH_DWARF_SP] += FRAME;
	registers->pc = registers->value[A64_LR];
	return true;
}
