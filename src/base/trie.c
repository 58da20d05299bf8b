#include "src/base/trie.h"

#include "src/base/sys.h"

static struct trie *descend(struct trie **link, struct trie *fresh, uint64_t first, uint64_t second)
{
	const uint64_t golden = 0x9e3779b97f4a7c15ULL;
	uint64_t hash = first * golden;

	for (hash = (hash ^ hash >> 29 ^ second) * golden;; hash <<= 2) {
		struct trie *node = LOAD(*link);

		if (!node && (!fresh || SWAP_IF(*link, node, fresh)))
			return fresh;
		if (node->key[0] == first && node->key[1] == second)
			return node;
		link = &node->children[hash >> 62];
	}
}

void *trie_find(struct trie **root, uint64_t first, uint64_t second)
{
	return descend(root, NULL, first, second);
}

void *trie_add(struct trie **root, struct trie *node, uint64_t first, uint64_t second)
{
	node->key[0] = first;
	node->key[1] = second;
	return descend(root, node, first, second);
}
