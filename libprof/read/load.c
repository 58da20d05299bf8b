#include "libprof/read/load.h"

#include <string.h>

#include "libprof/derive/finish.h"
#include "libprof/model/ranks.h"
#include "libprof/read/history/range.h"
#include "libprof/read/legacy/legacy.h"
#include "libprof/read/merge.h"
#include "libprof/read/snapshot.h"
#include "libprof/read/walk.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct loader {
	struct walk walk;
	struct profile *p;
	struct open_files files;
	struct prof_snapshot *snapshot;     /* being taken, or NULL */
	uint64_t origin_unix_ns, offset_ns; /* see struct merge */
	uint64_t run_unix_ns, until_unix_ns;
	bool whole_runs;             /* some were not cut to a range */
	const char *without_history; /* a file that could not be */
	uint64_t command_start_ns;   /* of the process that gave p->command */
};

static void count_run(struct profile *p, const char *path, uint64_t start_unix_ns)
{
	if (p->runs++ == 0) {
		p->path = prof_intern(p, path);
		p->start_unix_ns = start_unix_ns;
	}
}

static void load_run(struct walk *w, const char *path, uint64_t start_unix_ns)
{
	struct loader *l = (struct loader *)w;
	struct run_part part = walk_part(w, NULL);

	l->run_unix_ns = start_unix_ns;
	l->origin_unix_ns = u64_max(u64_sum(start_unix_ns, part.range.since_ns), part.window_unix_ns);
	l->until_unix_ns = part.range.set ? u64_sum(start_unix_ns, part.range.until_ns) : UINT64_MAX;
	l->offset_ns = w->options->since ? 0 : l->p->elapsed_ns;
	l->p->windowed |= part.range.set || part.window_unix_ns;
	l->p->history.ranged |= part.range.set;
	l->whole_runs |= !part.range.set;
	if (!l->p->runs)
		l->p->history.since_ns = l->origin_unix_ns - start_unix_ns;
	count_run(l->p, path, l->origin_unix_ns);
	ranks_enter(l->p, SP_NO_RANK);
}

/* A run is known by the command that began it, which need not be its first rank's. */
static void note_command(struct loader *l, const struct recording *r)
{
	uint64_t start_ns = recording_header(r)->start_unix_ns;

	if (l->p->runs == 1 && start_ns <= l->command_start_ns) {
		l->command_start_ns = start_ns;
		l->p->command = prof_intern(l->p, recording_text(r, SP_TEXT_COMMAND));
	}
}

/* A range is cut by the history. A window is the difference of two states, which is exact. */
static void merge_part(struct loader *l, const char *path, const struct recording *r,
                       const struct run_part *part)
{
	uint64_t start_unix_ns = recording_header(r)->start_unix_ns;
	struct recording cut = { 0 };
	struct merge m = {
		.p = l->p,
		.options = l->walk.options,
		.path = path,
		.files = &l->files,
		.now = part->range.set ? &cut : r,
		.before = part->range.set ? NULL : part->before,
		.whole = r,
		.since_ns = u64_sub(l->origin_unix_ns, start_unix_ns),
		.until_ns = u64_sub(l->until_unix_ns, start_unix_ns),
		.origin_unix_ns = l->origin_unix_ns,
		.offset_ns = l->offset_ns,
	};

	if (part->range.set) {
		if (!recording_has_history(r)) {
			l->without_history = prof_intern(l->p, path);
			return;
		}
		if (m.since_ns >= u64_min(m.until_ns, u64_max(r->seen_ns, 1)))
			return;
		recording_cut(r, m.since_ns, m.until_ns, &cut);
	}
	merge_process(&m);
	recording_free(&cut);
}

static void load_process(struct walk *w, const char *path, struct recording *r)
{
	struct loader *l = (struct loader *)w;
	struct run_part part = walk_part(w, r);
	uint64_t end_unix_ns = u64_sum(recording_header(r)->start_unix_ns, r->seen_ns);

	l->p->store->run_ns = u64_max(l->p->store->run_ns, u64_sub(end_unix_ns, l->run_unix_ns));
	if (!merge_wants(w->options, recording_header(r))) {
		l->p->store->filtered_out++;
	} else {
		note_command(l, r);
		if (!walk_had_ended(&part, r))
			merge_part(l, path, r, &part);
	}
	if (l->snapshot)
		snapshot_add(l->snapshot, r);
}

static void load_unreadable(struct walk *w, const char *message)
{
	struct profile *p = ((struct loader *)w)->p;

	prof_warn(p, "one process is left out: %s", message);
	p->store->inexact_reason = "the profile of one process cannot be read";
}

static void load_name(struct walk *w, const struct prof_library *library, uint64_t address,
                      const char *symbol)
{
	struct profile *p = ((struct loader *)w)->p;
	uint32_t function = prof_find_function(p, library, address);

	if (function != PROF_NONE)
		prof_add_name(p, function, symbol);
}

static bool load_legacy(struct walk *w, const char *path, const void *bytes, size_t size)
{
	struct profile *p = ((struct loader *)w)->p;
	const struct prof_options *options = w->options;

	if (options->threads.count || options->pids.count || options->ranks.count)
		return prof_fail(w->err, path,
		                 "does not say which thread or process made a call; leave out the filter");
	if (options->range.set)
		return prof_fail(w->err, path,
		                 "does not say when anything happened; leave out --since and --until");
	p->history.missing = "this kind of file does not say when anything happened; record with soprof";
	((struct loader *)w)->whole_runs = true;
	count_run(p, path, 0);
	return legacy_read(p, path, bytes, size, options, w->err);
}

static struct loader start_loading(const struct prof_options *options, struct prof_error *err)
{
	struct loader l = {
		.walk = { .options = options,
		          .err = err,
		          .run = load_run,
		          .process = load_process,
		          .unreadable = load_unreadable,
		          .name = load_name,
		          .legacy = load_legacy },
		.p = prof_new(),
		.snapshot = options->snapshot ? snapshot_new() : NULL,
		.command_start_ns = UINT64_MAX,
	};

	l.p->split = options->split;
	return l;
}

static struct profile *finish_loading(struct loader *l, bool done)
{
	const struct prof_options *options = l->walk.options;

	open_files_close(&l->files);
	if (done && l->without_history)
		done = prof_fail(l->walk.err, l->without_history,
		                 "was recorded by an older soprof, which kept no history; record again, or "
		                 "leave out --since and --until");
	if (done && l->p->history.ranged && l->whole_runs)
		done = prof_fail(l->walk.err, NULL,
		                 "a pack of a range has no counts to add to the others'; give --since=0 to "
		                 "leave out all counts");
	if (!done) {
		prof_snapshot_free(l->snapshot);
		prof_free(l->p);
		return NULL;
	}
	if ((l->p->sources & PROF_SOURCE_SOPROF) && l->p->sources != PROF_SOURCE_SOPROF)
		prof_warn(l->p, "gmon or LD_PROFILE files are summed with a run of soprof's; if they come "
		                "from that same "
		                "run, its calls count twice: name the run's folder alone");
	l->p->history.until_ns = u64_sum(l->p->history.since_ns, l->p->elapsed_ns);
	history_sort_calls(&l->p->history);
	prof_finish(l->p, options);
	if (options->snapshot)
		*options->snapshot = l->snapshot;
	return l->p;
}

struct profile *prof_load(struct prof_strings paths, const struct prof_options *options,
                          struct prof_error *err)
{
	struct loader l = start_loading(options, err);

	return finish_loading(&l, walk_paths(&l.walk, paths));
}

struct profile *prof_load_bytes(const char *name, const void *bytes, size_t size,
                                const struct prof_options *options, struct prof_error *err)
{
	struct loader l = start_loading(options, err);
	struct recording r = { .bytes = prof_alloc(size, 1), .size = size };

	if (size)
		memcpy(r.bytes, bytes, size);

	bool done = walk_file(&l.walk, name, &r);

	recording_free(&r);
	return finish_loading(&l, done);
}
