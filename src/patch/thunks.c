#include "src/patch/thunks.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/sys.h"
#include "src/base/trie.h"
#include "src/patch/code.h"
#include "src/patch/unwinders.h"
#include "src/store/store.h"
#include "src/patch/stub-targets.h"

enum {
	LARGEST_BATCH = 64 << 10
};

#define NO_POOL ((uintptr_t)1 << 63)

_Static_assert(sizeof(struct thunk) <= ARCH_THUNK_SIZE, "a thunk's data must fit its slot");

struct known_thunk {
	struct trie node;
	uintptr_t code;
};

uintptr_t thunk_pool = NO_POOL;
static size_t used, written; /* bytes of the pool */
static struct trie *known;

void thunks_start(uintptr_t bias)
{
	thunk_pool = round_up((uintptr_t)arch_thunk_pool + bias, startup.page_size);
	*(void **)((uintptr_t)&arch_thunk_personality + bias) = (void *)thunk_personality;
}

bool thunks_available(void)
{
	return thunk_pool != NO_POOL;
}

bool thunks_prepare(size_t count)
{
	static size_t unfinished;

	/* A child that was forked while another thread was here cannot tell the state of those pages. */
	if (unfinished > written)
		used = written = unfinished;
	size_t size =
	        smaller(round_up(count * ARCH_THUNK_SIZE, startup.page_size), THUNK_POOL_SIZE - written);
	uint8_t *code = (uint8_t *)thunk_pool + written;

	if (!thunks_available() || !size || !may(MAY_CALL_KERNEL))
		return false;
	PUBLISH(unfinished, written + size);
	for (uint8_t *thunk = code; thunk < code + size; thunk += ARCH_THUNK_SIZE)
		arch_write_thunk(thunk, (struct thunk *)(thunk + THUNK_POOL_SIZE));
	bool sealed = code_seal_or_copy(code, size);

	written += sealed ? size : 0;
	PUBLISH(unfinished, 0);
	return sealed;
}

static uintptr_t new_thunk(void)
{
	if (used == written && !thunks_prepare(smaller(written + 1, LARGEST_BATCH) / ARCH_THUNK_SIZE + 1)) {
		store_lose(SP_LOST_THUNKS);
		return 0;
	}
	used += ARCH_THUNK_SIZE;
	return thunk_pool + used - ARCH_THUNK_SIZE;
}

/* A library that is loaded again and again tends to come back to a few addresses. */
static uintptr_t thunk_after_reload(uintptr_t return_address, uintptr_t resume)
{
	struct known_thunk *thunk = trie_find(&known, return_address, resume);

	if (thunk)
		return thunk->code;
	if (!(thunk = memory_inherited(sizeof *thunk)) || !(thunk->code = new_thunk()))
		return 0;
	trie_add(&known, &thunk->node, return_address, resume);
	return thunk->code;
}

uintptr_t thunk_for(uintptr_t earlier, uintptr_t return_address, uintptr_t resume, uintptr_t callee)
{
	const struct thunk *data = thunk_at(earlier);
	uintptr_t code = earlier;

	if (!data)
		code = new_thunk();
	else if (data->return_address != return_address || data->resume != resume)
		code = thunk_after_reload(return_address, resume);
	if (code)
		*(struct thunk *)(code + THUNK_POOL_SIZE) =
		        (struct thunk){ return_address, resume, (uintptr_t)stub_targets.leave, callee };
	return code;
}
