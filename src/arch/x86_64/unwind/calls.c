/* Code cannot be decoded backwards, so each length that a call can have is tried. */
#include "src/arch/unwind.h"

#include "src/base/string.h"

enum {
	CALL_DIRECT = 0xe8,
	CALL_DIRECT_SIZE = 5,
	GROUP_5 = 0xff,
	GROUP_5_CALL = 2,
};

/* From the opcode on. */
static size_t indirect_size(const uint8_t *at, size_t available)
{
	unsigned mode = at[1] >> 6, base = at[1] & 7;
	bool indexed = mode != 3 && base == 4;

	if (indexed && available > 2)
		base = at[2] & 7;
	return 2U + indexed + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

struct arch_call arch_call_before(uintptr_t address)
{
	const uint8_t *end = (const uint8_t *)address;
	struct arch_call call = { 0 };

	if (end[-CALL_DIRECT_SIZE] == CALL_DIRECT)
		call.target = address + (uintptr_t)(intptr_t)load_i32(end - sizeof(int32_t));
	for (size_t size = 2; size <= ARCH_CALL_MAX; size++) {
		const uint8_t *at = end - size;

		call.indirect |= at[0] == GROUP_5 && (at[1] >> 3 & 7) == GROUP_5_CALL &&
		                 indirect_size(at, size) == size;
	}
	return call;
}
