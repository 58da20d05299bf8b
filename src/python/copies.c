#include "src/python/copies.h"

#include "src/base/string.h"
#include "src/base/sys.h"

enum {
	SMALLEST_PAGE = 4096
};

_Static_assert((int)COPIES_MAX <= PEEK_PIECES_MAX, "one call takes them all");

static void append(struct copies *copies, struct piece piece)
{
	copies->pieces[copies->count] = piece;
	copies->offsets[copies->count] = (uint32_t)copies->size;
	copies->used[copies->count++] = false;
	copies->size += piece.size;
}

void copies_renew(struct copies *copies, uintptr_t stack_low, uintptr_t stack_high)
{
	/* Another thread may be freeing what the last walk used. */
	size_t old_count = peek_is_by_kernel() ? copies->count : 0;

	copies->stack_low = stack_low;
	copies->stack_high = stack_high;
	copies->count = copies->size = copies->latest = 0;
	for (size_t i = 0; i < old_count; i++)
		if (copies->used[i])
			append(copies, copies->pieces[i]);
	peek_pieces(copies->bytes, copies->pieces, copies->count);
}

static bool holds(struct piece piece, uintptr_t address, size_t size)
{
	return piece.size >= size && address - piece.address <= piece.size - size;
}

static const uint8_t *use(struct copies *copies, size_t index, uintptr_t address)
{
	copies->used[index] = true;
	copies->latest = index;
	return copies->bytes + copies->offsets[index] + (address - copies->pieces[index].address);
}

const uint8_t *copies_get(struct copies *copies, uintptr_t address, size_t size, bool with_page)
{
	struct piece stack = { copies->stack_low, copies->stack_high - copies->stack_low };
	uintptr_t start = with_page ? round_down(address, SMALLEST_PAGE) : address;
	struct piece fresh = { start, round_up(address - start + size, sizeof(uintptr_t)) };

	if (!address || address % sizeof(uintptr_t))
		return memset(copies->spare, 0, size);
	if (holds(stack, address, size))
		return (const uint8_t *)address;
	/* They tend to be wanted in their order. */
	for (size_t left = copies->count, i = copies->latest; left--; i = i + 1 < copies->count ? i + 1 : 0)
		if (holds(copies->pieces[i], address, size))
			return use(copies, i, address);
	if (copies->count == COPIES_MAX || fresh.size > sizeof copies->bytes - copies->size) {
		peek(copies->spare, address, size);
		return copies->spare;
	}
	peek_pieces(copies->bytes + copies->size, &fresh, 1);
	append(copies, fresh);
	return use(copies, copies->count - 1, address);
}
