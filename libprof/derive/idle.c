#include "libprof/derive/idle.h"

#include <string.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	FRAMES_READ = 5,
	MOST_PERCENT = 50,
	NEARLY_ALL_PERCENT = 90,
};

/* Parts of names in glibc, libstdc++, libgomp, Rust's std and the like. The first that fits counts. */
static const struct {
	enum sp_wait_kind kind;
	const char *part;
	enum wait_cause cause;
} known_names[] = {
	{ SP_WAIT_LOCK, "cond", CAUSE_EVENT },          { SP_WAIT_LOCK, "cnd_", CAUSE_EVENT },
	{ SP_WAIT_LOCK, "sem_", CAUSE_EVENT },          { SP_WAIT_LOCK, "barrier", CAUSE_EVENT },
	{ SP_WAIT_LOCK, "mutex", CAUSE_MUTEX },         { SP_WAIT_LOCK, "mtx_", CAUSE_MUTEX },
	{ SP_WAIT_LOCK, "rwlock", CAUSE_MUTEX },        { SP_WAIT_LOCK, "_lock", CAUSE_MUTEX },
	{ SP_WAIT_LOCK, "flock", CAUSE_MUTEX },         { SP_WAIT_LOCK, "fcntl", CAUSE_MUTEX },
	{ SP_WAIT_LOCK, "GOMP_critical", CAUSE_MUTEX }, { SP_WAIT_LOCK, "join", CAUSE_JOIN },
	{ SP_WAIT_READ, "accept", CAUSE_EVENT },        { SP_WAIT_OTHER, "accept", CAUSE_EVENT },
	{ SP_WAIT_SLEEP, "pause", CAUSE_EVENT },        { SP_WAIT_SLEEP, "sigsuspend", CAUSE_EVENT },
	{ SP_WAIT_SLEEP, "sigtimedwait", CAUSE_EVENT }, { SP_WAIT_OTHER, "sigtimedwait", CAUSE_EVENT },
};

/* It is a lock, though it is made of a condition variable. */
static bool waits_for_gil(const struct profile *p, const struct prof_context *nodes, uint32_t node)
{
	while (nodes[node].parent != PROF_NONE && prof_in_runtime(p, nodes[node].function))
		node = nodes[node].parent;
	return prof_is_gil(&p->functions[nodes[node].function]);
}

/* Python joins a thread by taking a lock, in one of these functions of threading.py. */
static bool joins_python_thread(const struct profile *p, const struct prof_context *nodes, uint32_t node)
{
	static const char *const names[] = { "join", "_wait_for_tstate_lock", "_shutdown" };

	while (nodes[node].parent != PROF_NONE && p->functions[nodes[node].function].language != PROF_PYTHON)
		node = nodes[node].parent;

	const struct prof_function *f = &p->functions[nodes[node].function];

	if (!f->installed || !f->file || strcmp(prof_module_file(f->file), "threading.py") != 0)
		return false;

	const char *dot = strrchr(f->symbol, '.');

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(dot ? dot + 1 : f->symbol, names[i]) == 0)
			return true;
	return false;
}

enum wait_cause wait_cause_of(const struct profile *p, const struct prof_context *nodes, uint32_t node,
                              const struct prof_wait *wait, uint64_t threads)
{
	bool unnamed_call = prof_in_runtime(p, nodes[node].function);

	if (waits_for_gil(p, nodes, node))
		return CAUSE_MUTEX;
	if (p->has_python && wait->kind == SP_WAIT_LOCK && joins_python_thread(p, nodes, node))
		return CAUSE_JOIN;
	for (int depth = 0; depth < FRAMES_READ && node != PROF_NONE; depth++, node = nodes[node].parent) {
		const char *symbol = p->functions[nodes[node].function].symbol;
		bool in_runtime = prof_in_runtime(p, nodes[node].function);

		for (size_t i = 0; symbol && i < ARRAY_SIZE(known_names); i++)
			if (known_names[i].kind == wait->kind && strcasestr(symbol, known_names[i].part) &&
			    (in_runtime || !unnamed_call))
				return known_names[i].cause;
		if (!in_runtime && (unnamed_call || wait->kind != SP_WAIT_LOCK))
			break;
		unnamed_call &= !symbol || strncmp(symbol, "__", 2) == 0;
	}
	/* pthread_join jumps to a function that has no name in a stripped libc. A thread is joined only once.
	 */
	if (wait->kind == SP_WAIT_LOCK)
		return unnamed_call && wait->count < threads ? CAUSE_JOIN : CAUSE_EVENT;
	return wait->kind == SP_WAIT_POLL ? CAUSE_EVENT : CAUSE_OWN;
}

bool wait_is_idle(enum wait_cause cause, uint64_t blocked_ns, uint64_t life_ns, bool main_waits)
{
	double percent = percent_of(blocked_ns, life_ns);

	if (cause == CAUSE_EVENT)
		return percent >= MOST_PERCENT;
	/* A thread that only ever sleeps or reads holds nothing up while the main thread goes on without it.
	 */
	return cause == CAUSE_OWN && percent >= NEARLY_ALL_PERCENT && !main_waits;
}
