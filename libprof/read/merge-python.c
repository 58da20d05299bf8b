/* One process's Python frames. The file has a function for each line; the profile has one for each function,
 * and a table of lines. */
#include <stdlib.h>
#include <string.h>

#include "libprof/read/merge.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

uint32_t merge_python_function(struct merge *m, const struct sp_function *record)
{
	const char *name = record->names, *file = name[0] ? name + strlen(name) + 1 : name;

	return prof_add_foreign(m->p, PROF_PYTHON, name[0] ? name : "?", file, record->size);
}

bool merge_is_interpreter(const struct merge *m, const struct sp_function *record)
{
	unsigned flags = recording_library_flags(m->now, record);
	const char *name = record->names + (record->names[0] == '_');

	return flags & SP_LIBRARY_INTERPRETER ||
	       (flags & SP_LIBRARY_HOLDS_INTERPRETER && strncmp(name, "Py", 2) == 0);
}

static uint32_t line_of(struct merge *m, uint32_t node)
{
	struct profile *p = m->p;
	const struct sp_context *context = recording_item(m->now, SP_CONTEXT, node);
	const struct sp_function *record = recording_at(m->now, context->function);
	struct prof_python_line like = { .function = m->nodes[node].function,
		                         .line = (uint32_t)record->address };
	uint32_t index =
	        index_map_intern(&p->store->python_lines, like.function, like.line, p->python_line_count);

	if (index == p->python_line_count)
		*PROF_APPEND(p->python_lines, p->python_line_count) = like;
	return index;
}

static void add_times(uint64_t *sums, const struct prof_context *node,
                      uint64_t (*time)(const struct prof_context *, enum prof_measure))
{
	for (int measure = 0; measure < PROF_MEASURES; measure++)
		u64_add(&sums[measure], time(node, measure));
}

static void add_lines(struct merge *m)
{
	struct profile *p = m->p;
	AUTO_FREE uint32_t *lines = prof_alloc(m->tree.count, sizeof *lines);
	AUTO_FREE uint32_t *charged = prof_alloc(m->tree.count, sizeof *charged);

	for (uint32_t i = 0; i < m->tree.count; i++) {
		const struct prof_context *node = &m->nodes[i];
		const struct prof_function *f = &p->functions[node->function];
		uint32_t above = node->parent == PROF_NONE ? PROF_NONE : charged[node->parent];
		bool wanted =
		        f->language == PROF_PYTHON && f->file && prof_context_total(node, PROF_MEASURE_WALL);

		lines[i] = wanted ? line_of(m, i) : PROF_NONE;
		if (!wanted || (f->installed && above != PROF_NONE &&
		                !p->functions[p->python_lines[above].function].installed))
			charged[i] = above;
		else
			charged[i] = lines[i];
		if (charged[i] != PROF_NONE)
			add_times(p->python_lines[charged[i]].charged_ns, node, prof_context_self);
	}
	tree_keep_outermost(&m->tree, lines, p->python_line_count);
	for (uint32_t i = 0; i < m->tree.count; i++)
		if (lines[i] != PROF_NONE)
			add_times(p->python_lines[lines[i]].total_ns, &m->nodes[i], prof_context_total);
}

static bool folds(const struct merge *m)
{
	return m->options->fold_interpreter && recording_header(m->now)->sample_period_ns;
}

/* Only a function with counted calls needs to be told from the rest. */
void merge_join_interpreter(struct merge *m)
{
	const struct record_list *lists = m->now->lists;
	AUTO_FREE bool *counted = prof_alloc(lists[SP_FUNCTION].count, sizeof *counted);

	for (uint32_t i = 0; folds(m) && i < lists[SP_SITE].count; i++)
		counted[recording_ordinal(
		        m->now, ((const struct sp_site *)recording_item(m->now, SP_SITE, i))->callee)] = true;
	for (uint32_t i = 0; folds(m) && i < lists[SP_FUNCTION].count; i++) {
		if (!m->p->functions[m->functions[i]].interpreter)
			continue;
		m->p->interpreter_folded = true;
		if (!counted[i])
			m->functions[i] = prof_add_interpreter(m->p);
	}
}

/* A node that takes another's function and parent becomes one with it in the profile. */
static void fold_nodes(struct merge *m)
{
	uint32_t interpreter = prof_add_interpreter(m->p);
	const struct prof_function *functions = m->p->functions;
	AUTO_FREE uint32_t *stands_for = prof_alloc(m->tree.count, sizeof *stands_for);

	for (uint32_t i = 0; i < m->tree.count; i++) {
		struct prof_context *node = &m->nodes[i];
		uint32_t above = node->parent == PROF_NONE ? PROF_NONE : stands_for[node->parent];
		const struct prof_context *outer = above == PROF_NONE ? NULL : &m->nodes[above];
		bool under_interpreter = outer && outer->function == interpreter;

		stands_for[i] = i;
		node->parent = above;
		node->total_ns = node->blocked_total_ns = node->no_core_total_ns = 0;
		if (functions[node->function].interpreter)
			node->function = interpreter;
		if (node->function == interpreter &&
		    (under_interpreter || (outer && functions[outer->function].language == PROF_PYTHON))) {
			stands_for[i] = above;
			node->function = outer->function;
			node->parent = outer->parent;
		} else if (under_interpreter && functions[node->function].language == PROF_PYTHON) {
			node->parent = outer->parent;
		}
	}

	uint32_t count = m->tree.count;

	tree_free(&m->tree);
	tree_build(&m->tree, m->nodes, count);
}

void merge_python(struct merge *m)
{
	if (m->p->has_python)
		add_lines(m);
	if (folds(m) && m->p->interpreter_folded)
		fold_nodes(m);
}
