/* libprof/shared/symbol-rank.h: which of a function's names is its best. Freestanding. */
#ifndef LIBPROF_SHARED_SYMBOL_RANK_H
#define LIBPROF_SHARED_SYMBOL_RANK_H

#include <elf.h>
#include <stdbool.h>

enum {
	SYMBOL_VERSION_HIDDEN = 0x8000, /* in .gnu.version: not the default version */
	SYMBOL_RANK_LAST_EXPORTED = 31,
};

/* Lower is better: exported, of the current version, plain before f.localalias, public before __f, global
 * before weak before local. Ties go by the alphabet, so that another build gives the same name. */
static inline unsigned symbol_rank(const char *name, unsigned binding, bool exported, bool outdated)
{
	bool reserved = name[0] == '_' && name[1] != 'Z';

	while (*name && *name != '.' && *name != '@')
		name++;
	return !exported << 5 | outdated << 4 | (*name == '.') << 3 | reserved << 2 |
	       (binding == STB_LOCAL) << 1 | (binding == STB_WEAK);
}

#endif
