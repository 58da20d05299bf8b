/* src/unwind/unwind-cache.h: remembers unwind rules of the common kind, for all threads, without a lock. */
#ifndef SRC_UNWIND_UNWIND_CACHE_H
#define SRC_UNWIND_UNWIND_CACHE_H

#include "src/objects/functions.h"

enum {
	SAVED_REGISTERS_MAX = 12
};

/* The CFA is a register plus an offset, and each saved register lies some words from it. */
struct simple_rule {
	uintptr_t pc;
	struct function *function;
	struct function *called; /* if the PC is the last byte of a call */
	int32_t cfa_offset;
	uint8_t cfa_register, return_register, saved_count;
	bool outermost;
	bool missing; /* the code has no unwind data, and only the first three members hold */
	uint8_t saved[SAVED_REGISTERS_MAX];
	int8_t words[SAVED_REGISTERS_MAX];
};

bool unwind_cache_start(void);

/* False if ROW is of another kind. */
bool simple_rule_from_row(struct simple_rule *rule, const struct eh_row *row, unsigned return_register);

/* EPOCH is objects_epoch, from before the rule was worked out. */
bool unwind_cache_find(uintptr_t pc, uint32_t epoch, struct simple_rule *rule);
void unwind_cache_add(const struct simple_rule *rule, uint32_t epoch);

#endif
