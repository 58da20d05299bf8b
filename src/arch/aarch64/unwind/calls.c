#include "src/arch/unwind.h"

struct arch_call arch_call_before(uintptr_t address)
{
	/* The second mask lets through the forms of BLR that authenticate their target. */
	const uint32_t bl_mask = 0xfc000000, bl = 0x94000000, blr_mask = 0xfefff000, blr = 0xd63f0000;
	uint32_t word = address % sizeof word ? 0 : ((const uint32_t *)address)[-1];
	intptr_t distance = (int32_t)(word << 6) >> 4;

	return (struct arch_call){ .target = (word & bl_mask) == bl
		                                     ? address - sizeof word + (uintptr_t)distance
		                                     : 0,
		                   .indirect = (word & blr_mask) == blr };
}
