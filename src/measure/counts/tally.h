/* src/measure/counts/tally.h: one thread's count of the calls at one site. Making it needs the lock. */
#ifndef SRC_MEASURE_COUNTS_TALLY_H
#define SRC_MEASURE_COUNTS_TALLY_H

#include "src/measure/counts/sites.h"
#include "src/store/thread.h"

struct tally {
	struct sp_calls *record;
	struct site *site;
	struct timed_tally *timed; /* NULL until one of its calls is timed */
	uint64_t accounted;        /* its calls when its countdown last ran out */
	int64_t *own_countdown;    /* that of the redirected calls whose owner its thread is, or NULL */
	sp_ref ref;
	bool redirect_tried;
	uint32_t missed_calls, occupant_calls; /* while another site has its shortcut */
};

/* NULL if memory is short. */
struct tally *tally_for_call(struct thread *thread, const struct probe_set *set, const struct probe *probe,
                             uintptr_t return_address);

bool tally_involves(const struct tally *tally, const struct object *object);

/* THREAD's counters will no longer lead to TALLY, but its site may be called again. */
void tally_keep(struct thread *thread, struct tally *tally);

#endif
