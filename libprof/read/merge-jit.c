/* Code whose bounds the recorder did not know: it recorded each address by itself. */
#include <stdlib.h>

#include "libprof/read/jit-names.h"
#include "libprof/read/merge.h"
#include "libprof/shared/perf-map.h"
#include "libprof/util/memory.h"

/* NEXT leads from an address to a later one, until one leads to itself: that has no name yet. */
static uint32_t first_unnamed(uint32_t *next, uint32_t at)
{
	while (next[at] != at)
		at = next[at] = next[next[at]];
	return at;
}

/* By address: its function, or PROF_NONE. A JIT uses addresses again, and as in perf the last name holds. */
static uint32_t *name_addresses(struct merge *m, const uint64_t *addresses, uint32_t count)
{
	uint32_t *functions = prof_alloc(count, sizeof *functions);
	AUTO_FREE uint32_t *next = prof_alloc((size_t)count + 1, sizeof *next);

	for (uint32_t i = 0; i < count; i++) {
		functions[i] = PROF_NONE;
		next[i + 1] = i + 1;
	}
	for (uint32_t i = m->now->lists[SP_FUNCTION].count; count && i-- > 0;) {
		const struct sp_function *name = recording_item(m->now, SP_FUNCTION, i);

		if (!(recording_library_flags(m->now, name) & SP_LIBRARY_JIT) || !name->names[0])
			continue;
		for (uint32_t at = (uint32_t)perf_map_rank(addresses, count, name->address);
		     (at = first_unnamed(next, at)) < count && addresses[at] - name->address < name->size;
		     next[at]++)
			functions[at] = prof_add_foreign(m->p, PROF_JIT, name->names, NULL, 0);
	}
	return functions;
}

void merge_points(struct merge *m)
{
	uint32_t count;
	AUTO_FREE uint64_t *addresses = jit_addresses(m->now, &count);
	AUTO_FREE uint32_t *named = name_addresses(m, addresses, count);

	for (uint32_t i = 0; i < m->now->lists[SP_FUNCTION].count; i++) {
		const struct sp_function *record = recording_item(m->now, SP_FUNCTION, i);
		uint32_t library = m->libraries[recording_ordinal(m->now, record->library)],
		         found = PROF_NONE;

		if (!(record->record.flags & SP_FUNCTION_POINT))
			continue;
		if (recording_library_flags(m->now, record) & SP_LIBRARY_ANONYMOUS)
			found = named[perf_map_rank(addresses, count, record->address)];
		else if (!m->options->profile_only)
			found = symbols_function_at(m->files, m->p, m->options, library, record->address);
		if (found != PROF_NONE) {
			m->p->functions[found].interpreter |= merge_is_interpreter(m, record);
			m->functions[i] = found;
		}
	}
}
