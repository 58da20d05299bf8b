/* What branch protection and signed return addresses ask of patches and thunks. */
#include "src/arch/aarch64/patch/stub.h"

#include "src/base/startup.h"
#include "src/base/sys.h"

/* The kernel's and the ABI's numbers, which older headers lack. */
enum {
	CAPABLE2_OF_BTI = 1 << 17,
	PROTECT_BRANCH_TARGETS = 0x10,
	PROPERTY_SEGMENT = 0x6474e553,
	FEATURE_BTI = 1,
};

#define FEATURE_PROPERTY 0xc0000000U

/* The segment is one note named "GNU". Each property in it is a type, a size and data, padded to 8 bytes. */
static bool asks_for_bti(const struct object *object, const Elf64_Phdr *segment)
{
	uintptr_t start = object->bias + segment->p_vaddr;
	uintptr_t end = smaller(start + segment->p_memsz, object_segment_at(object, start, PF_R).end);

	if (start % 8)
		return false;
	for (uintptr_t at = start + sizeof(Elf64_Nhdr) + 4; at + 12 <= end;
	     at += 8 + round_up(word_at(at + 4), 8))
		if (word_at(at) == FEATURE_PROPERTY)
			return word_at(at + 8) & FEATURE_BTI;
	return false;
}

int arch_code_protection(const struct object *object)
{
	for (size_t i = 0; i < object->segment_count && startup_value(AT_HWCAP2) & CAPABLE2_OF_BTI; i++)
		if (object->segments[i].p_type == PROPERTY_SEGMENT &&
		    asks_for_bti(object, &object->segments[i]))
			return PROTECT_BRANCH_TARGETS;
	return 0;
}

const char *arch_why_no_thunks(void)
{
	uintptr_t highest = (1UL << ADDRESS_BITS) - 1;

	return arch_plain_address(highest) == highest
	               ? NULL
	               : "this kernel signs return addresses in bits that unwinders would take for a part of "
	                 "the "
	                 "address, so exceptions could not pass a timed call. It needs 48-bit addresses.";
}
