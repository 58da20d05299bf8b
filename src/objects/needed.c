#include "src/objects/needed.h"

#include "libprof/shared/hash.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/trie.h"

struct name {
	struct trie node;
	bool remains;
};

static struct trie *names;
static size_t remaining;

static void note(const char *text, bool needed)
{
	size_t length = strlen(text);
	uint64_t hash = hash_text(text, length);
	struct name *name = trie_find(&names, hash, length);

	if (name && name->remains && !needed) {
		name->remains = false;
		remaining--;
	} else if (!name && (name = memory_inherited(sizeof *name))) {
		trie_add(&names, &name->node, hash, length);
		name->remains = needed;
		remaining += needed;
	}
}

void needed_note_object(const struct object *object)
{
	const struct symbol_table *table = &object->dynamic_symbols;

	note(object->name, false);
	note(object->map->l_name, false);
	/* A name with $ORIGIN or the like is looked for under another. */
	for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED && entry->d_un.d_val < table->strings_size &&
		    !strchr(table->strings + entry->d_un.d_val, '$'))
			note(table->strings + entry->d_un.d_val, true);
}

void needed_note_search(const char *name)
{
	note(name, false);
}

bool needed_some_remain(void)
{
	return remaining;
}
