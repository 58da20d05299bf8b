#include "libprof/read/snapshot.h"

#include <stdlib.h>

#include "libprof/read/file.h"
#include "libprof/read/walk.h"
#include "libprof/util/memory.h"

struct prof_snapshot *snapshot_new(void)
{
	struct prof_snapshot *snapshot = prof_alloc(1, sizeof *snapshot);

	snapshot->unix_ns = unix_now_ns();
	return snapshot;
}

void snapshot_add(struct prof_snapshot *snapshot, struct recording *r)
{
	const struct sp_header *h = recording_header(r);

	if (index_map_intern(&snapshot->index, h->start_unix_ns, h->pid, snapshot->count) != snapshot->count)
		return;

	struct recording *kept = PROF_APPEND(snapshot->recordings, snapshot->count);

	/* Where locks do not reach, as from another host, a process may be running unnoticed. */
	if (!h->checksum) {
		*kept = *r;
		*r = (struct recording){ 0 };
	}
}

const struct recording *snapshot_find(const struct prof_snapshot *snapshot, const struct recording *now)
{
	const struct sp_header *h = recording_header(now);
	uint32_t index = snapshot ? index_map_find(&snapshot->index, h->start_unix_ns, h->pid) : PROF_NONE;

	return index == PROF_NONE ? NULL : &snapshot->recordings[index];
}

void prof_snapshot_free(struct prof_snapshot *snapshot)
{
	if (!snapshot)
		return;
	for (uint32_t i = 0; i < snapshot->count; i++)
		recording_free(&snapshot->recordings[i]);
	free(snapshot->recordings);
	index_map_free(&snapshot->index);
	free(snapshot);
}

struct taker {
	struct walk walk;
	struct prof_snapshot *snapshot;
};

static void take_process(struct walk *w, const char *path, struct recording *r)
{
	(void)path;
	snapshot_add(((struct taker *)w)->snapshot, r);
}

struct prof_snapshot *prof_snapshot_take(struct prof_strings paths, struct prof_error *err)
{
	static const struct prof_options plain;
	struct taker taker = { { .options = &plain, .err = err, .process = take_process }, snapshot_new() };

	if (walk_paths(&taker.walk, paths))
		return taker.snapshot;
	prof_snapshot_free(taker.snapshot);
	return NULL;
}
