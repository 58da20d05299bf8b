/* src/objects/functions.h: the libraries and functions that this process's profile mentions. Each gets its
 * record, with its names, when it is first needed. Takes no lock, so the sampler uses it too. */
#ifndef SRC_OBJECTS_FUNCTIONS_H
#define SRC_OBJECTS_FUNCTIONS_H

#include "src/base/trie.h"
#include "src/objects/probe.h"

struct function {
	struct trie node;
	struct object *object;
	uintptr_t address; /* link-time; 0 for all code of the object that has no bounds */
	uint32_t size;
	sp_ref ref;
	struct sp_function *record;
	struct function *next_generated;
	/* These are set by counted calls. */
	struct trie *sites;       /* in it */
	struct trie *tail_routes; /* that lead to it, and their sites */
	struct trie *activities;  /* by thread */
	uint32_t tag;             /* of the probe that they came through */
	bool inspected, sees_caller, makes_tail_calls;
	bool is_point;
};

bool functions_start(void);

sp_ref library_record(struct object *object);
void libraries_record_all(void);

/* NULL only when memory has run out. */
struct function *function_at(struct object *object, uintptr_t pc);
struct function *function_of_probe(struct object *object, const struct probe *probe);

/* Like function_at, but in code without bounds it gives a function for that one address, which the reader may
 * be able to name. */
struct function *function_or_point_at(struct object *object, uintptr_t pc);

/* Those points that lie outside any file, as a list. */
const struct function *functions_in_generated_code(void);

/* Records the functions whose entries were to be patched and were not. */
void functions_record_unpatched(struct object *object);

#endif
