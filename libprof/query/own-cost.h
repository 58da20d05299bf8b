/* libprof/query/own-cost.h: the setting that would cut soprof's own time most, judged by where its samples
 * fell and by what was counted. */
#ifndef LIBPROF_QUERY_OWN_COST_H
#define LIBPROF_QUERY_OWN_COST_H

#include "libprof/model/model.h"

enum saving_kind {
	SAVE_PATCHING, /* watch fewer libraries; `index` is the busiest */
	SAVE_WAITS,
	SAVE_TIMING,   /* every call was timed */
	SAVE_HIDDEN,   /* most calls were of hidden functions */
	SAVE_CALLERS,  /* they came from very many places */
	SAVE_FUNCTION, /* `index` took half of them or more */
	SAVE_LIBRARY,  /* `index` took the most */
};

struct saving {
	enum saving_kind kind;
	uint32_t index;
};

struct saving largest_saving(const struct profile *profile);

#endif
