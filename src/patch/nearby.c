#include "src/patch/nearby.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/sys.h"
#include "src/objects/symbols.h"
#include "src/patch/code.h"
#include "src/setup/settings.h"

enum {
	USUAL_STUB = 128,
	REDIRECTS_LEAST = 32 << 10,
	REDIRECTS_MOST = 1 << 20,
};

size_t nearby_size_for_redirects(const struct object *object)
{
	size_t size = (object->code.end - object->code.start) / 4;

	return round_up(smaller(larger(size, REDIRECTS_LEAST), REDIRECTS_MOST), startup.page_size);
}

void nearby_reserve(struct object *object)
{
	if ((object->flags & (SP_LIBRARY_CHOSEN | SP_LIBRARY_PROGRAM)) != SP_LIBRARY_CHOSEN ||
	    object->packed || settings.scope == SP_SCOPE_BOUND)
		return;
	size_t functions = settings.scope == SP_SCOPE_ALL ? object->frames.count : symbol_count(object);
	size_t size = round_up(ARCH_STUBS_START + functions * USUAL_STUB, startup.page_size) +
	              nearby_size_for_redirects(object);
	uintptr_t wanted = round_down(object->image.start, startup.page_size) - size;
	uintptr_t start = (uintptr_t)memory_map_at(wanted, size);

	/* Elsewhere is still near if only a small mapping was in the way. */
	if (start && code_is_in_reach(object->image, start, size))
		object->nearby = (struct address_range){ start, start + size };
	else
		memory_unmap((void *)start, size);
}

uint8_t *nearby_map(struct object *object, size_t size)
{
	if (size > object->nearby.end - object->nearby.start)
		return code_map_near(object->image, size);
	object->nearby.end -= size;
	return (uint8_t *)object->nearby.end;
}

void nearby_trim(struct object *object, size_t kept)
{
	uintptr_t start = object->nearby.start;
	size_t spare = excess(object->nearby.end - start, kept);

	object->nearby.start += spare;
	if (spare)
		memory_unmap((void *)start, spare);
	/* It then shares the mapping of the stubs beside it, and each mapping adds to the cost of a fork. */
	if (object->nearby.start < object->nearby.end)
		SYS(mprotect, object->nearby.start, object->nearby.end - object->nearby.start,
		    PROT_READ | PROT_EXEC);
}
