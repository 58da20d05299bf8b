/* src/base/trie.h: an insert-only hash map that threads and signal handlers share without a lock.
 * A user puts a node first in its own structure. A null pointer is an empty map. */
#ifndef SRC_BASE_TRIE_H
#define SRC_BASE_TRIE_H

#include <stdint.h>

struct trie {
	uint64_t key[2];
	struct trie *children[4];
};

void *trie_find(struct trie **root, uint64_t first, uint64_t second);

/* Adds NODE, which is otherwise complete. Returns it, or the node that got there first. */
void *trie_add(struct trie **root, struct trie *node, uint64_t first, uint64_t second);

#endif
