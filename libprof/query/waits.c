#include "libprof/query/waits.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/query/python.h"
#include "libprof/query/stacks.h"
#include "libprof/util/index-map.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct wait_row wait_row_of(const struct profile *p, const struct prof_wait *wait)
{
	uint32_t charged = p->contexts[wait->context].charged;
	struct wait_row row = { .sum = { .context = wait->context, .kind = wait->kind },
		                .function = p->contexts[charged].function,
		                .call = PROF_NONE };

	for (uint32_t at = wait->context; at != charged; at = p->contexts[at].parent)
		row.call = p->contexts[at].function;
	return row;
}

/* Numbers the part of ROW's stack that is compared. */
static uint32_t identify_stack(const struct profile *p, struct index_map *paths, const struct wait_row *row,
                               uint32_t callers)
{
	bool whole = callers == UINT32_MAX;
	uint32_t at = whole ? row->sum.context : p->contexts[row->sum.context].charged;
	uint32_t path = index_map_intern(paths, UINT64_MAX, row->call, (uint32_t)paths->count);

	path = index_map_intern(paths, path, python_user_of(p, at), (uint32_t)paths->count);
	for (uint32_t depth = 0; at != PROF_NONE && depth <= callers; depth++, at = p->contexts[at].parent)
		path = index_map_intern(paths, path, p->contexts[at].function, (uint32_t)paths->count);
	return path;
}

uint64_t wait_ns_per_thread(const struct wait_row *row)
{
	return row->sum.blocked_ns / u64_max(row->sum.threads, 1);
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait_row *a = left, *b = right;

	return (b->sum.at_least - a->sum.at_least) ?: (a->idle - b->idle) ?: descending(wait_ns_per_thread(a), wait_ns_per_thread(b)) ?: u64_compare(a->sum.context, b->sum.context) ?: u64_compare(a->sum.kind, b->sum.kind);
}

struct wait_rows waits_ranked(const struct selection *selection, uint32_t callers)
{
	const struct profile *p = selection->profile;
	struct wait_rows rows = { .at = prof_alloc(p->wait_count, sizeof *rows.at) };
	AUTO_FREE bool *shown = stacks_selected(selection, false);
	AUTO_FREE uint64_t *longest_ns = prof_alloc(p->wait_count, sizeof *longest_ns);
	struct index_map paths = { 0 }, known = { 0 };

	FOR_EACH (const struct prof_wait, wait, p->waits, p->wait_count) {
		if (!shown[wait->context])
			continue;

		struct wait_row like = wait_row_of(p, wait);
		uint32_t index = index_map_intern(&known, identify_stack(p, &paths, &like, callers),
		                                  wait->kind, (uint32_t)rows.count);
		struct wait_row *row = &rows.at[index];

		if (index == rows.count)
			rows.at[rows.count++] = like;

		uint32_t threads = row->sum.threads;

		prof_wait_add(&row->sum, wait);
		/* One thread may have come by several stacks. */
		if (callers != UINT32_MAX && !p->split)
			row->sum.threads = (uint32_t)u64_max(threads, wait->threads);
		row->idle = row->sum.idle_ns > row->sum.blocked_ns / 2;
		if (wait->blocked_ns > longest_ns[index]) {
			longest_ns[index] = wait->blocked_ns;
			row->sum.context = wait->context;
		}
	}
	index_map_free(&paths);
	index_map_free(&known);
	qsort(rows.at, rows.count, sizeof *rows.at, compare_waits);
	return rows;
}

static int compare_parts(const void *left, const void *right)
{
	const struct prof_io *a = left, *b = right;

	return strcmp(a->path, b->path) ?: descending(a->wall_ns, b->wall_ns) ?: u64_compare(a->function, b->function);
}

/* The time at a pipe or a socket is mostly spent waiting for the other end, and would bury the files. */
static int compare_files(const void *left, const void *right)
{
	const struct prof_io *a = &((const struct file_row *)left)->sum,
	                     *b = &((const struct file_row *)right)->sum;

	return ((b->kind == SP_FILE_PATH) - (a->kind == SP_FILE_PATH)) ?: descending(a->wall_ns, b->wall_ns) ?: strcmp(a->path, b->path);
}

static void add_part(struct file_row *row, const struct prof_io *part)
{
	u64_add(&row->sum.reads, part->reads);
	u64_add(&row->sum.writes, part->writes);
	u64_add(&row->sum.bytes_read, part->bytes_read);
	u64_add(&row->sum.bytes_written, part->bytes_written);
	u64_add(&row->sum.wall_ns, part->wall_ns);
	row->part_count++;
}

struct file_rows files_ranked(const struct selection *selection)
{
	const struct profile *p = selection->profile;
	struct file_rows rows = { .at = prof_alloc(p->io_count, sizeof *rows.at),
		                  .parts = prof_alloc(p->io_count, sizeof *rows.parts) };
	size_t count = 0;

	for (uint32_t i = 0; i < p->io_count; i++)
		if (selection_admits(selection, p->ios[i].function))
			rows.parts[count++] = p->ios[i];
	qsort(rows.parts, count, sizeof *rows.parts, compare_parts);
	FOR_EACH (const struct prof_io, part, rows.parts, count) {
		if (part == rows.parts || part->path != part[-1].path)
			rows.at[rows.count++] = (struct file_row){
				{ part->path, part->kind, .function = part->function }, part, 0
			};
		add_part(&rows.at[rows.count - 1], part);
	}
	qsort(rows.at, rows.count, sizeof *rows.at, compare_files);
	return rows;
}

void file_rows_free(struct file_rows *rows)
{
	free(rows->at);
	free(rows->parts);
}
