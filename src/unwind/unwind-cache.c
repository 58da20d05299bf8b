#include "src/unwind/unwind-cache.h"

#include "src/base/memory.h"
#include "src/base/sys.h"

enum {
	SLOT_BITS = 12,
	FIRST_SLOTS = 32, /* a process with one sample would else pay a page fault for each frame */
};

struct slot {
	uint32_t version; /* odd while it is being written */
	uint32_t epoch;
	struct simple_rule rule;
};

static struct {
	unsigned added;
	struct slot slots[1 << SLOT_BITS] __attribute__((aligned(64)));
} * cache;

bool unwind_cache_start(void)
{
	cache = memory_per_process(sizeof *cache);
	return cache;
}

bool simple_rule_from_row(struct simple_rule *rule, const struct eh_row *row, unsigned return_register)
{
	if (row->cfa_is_expression || row->cfa_register >= EH_REGISTERS || return_register >= EH_REGISTERS)
		return false;
	rule->cfa_register = row->cfa_register;
	rule->cfa_offset = row->cfa_value;
	rule->return_register = (uint8_t)return_register;
	rule->outermost = row->kind[return_register] == EH_UNDEFINED;
	rule->saved_count = 0;
	rule->missing = false;
	for (uint8_t i = 0; i < EH_REGISTERS && !rule->outermost; i++) {
		if (row->kind[i] == EH_SAME)
			continue;
		if (row->kind[i] != EH_AT_OFFSET || row->value[i] != 8 * (int8_t)(row->value[i] / 8) ||
		    rule->saved_count == SAVED_REGISTERS_MAX || i == ARCH_DWARF_SP)
			return false;
		rule->saved[rule->saved_count] = i;
		rule->words[rule->saved_count++] = (int8_t)(row->value[i] / 8);
	}
	return true;
}

static struct slot *slot_of(uintptr_t pc)
{
	size_t index = pc * 0x9e3779b97f4a7c15ULL >> (64 - SLOT_BITS);

	return &cache->slots[LOAD(cache->added) < 2 * FIRST_SLOTS ? index % FIRST_SLOTS : index];
}

bool unwind_cache_find(uintptr_t pc, uint32_t epoch, struct simple_rule *rule)
{
	const struct slot *slot = slot_of(pc);
	uint32_t version = LOAD(slot->version);

	if (version & 1 || slot->epoch != epoch || slot->rule.pc != pc)
		return false;
	*rule = slot->rule;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return LOAD(slot->version) == version;
}

void unwind_cache_add(const struct simple_rule *rule, uint32_t epoch)
{
	struct slot *slot = slot_of(rule->pc);
	uint32_t version = LOAD(slot->version) & ~1U;

	if (LOAD(cache->added) < 2 * FIRST_SLOTS)
		ADD(cache->added, 1);
	if (!SWAP_IF(slot->version, version, version + 1))
		return;
	slot->epoch = epoch;
	slot->rule = *rule;
	PUBLISH(slot->version, version + 2);
}
