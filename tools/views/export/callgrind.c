/* The format of callgrind, for KCachegrind, callgrind_annotate and gprof2dot. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"

#define NO_FILE "???"

struct callgrind {
	FILE *out;
	const struct profile *profile;
	const struct selection *selection;
	struct weights weights;
	char **labels;
	bool *introduced;    /* by function: its number has been given a name */
	uint64_t *arc_costs; /* by arc */
	uint64_t *unplaced;  /* by function: self cost that has not been written at a source line */
};

static uint64_t self_cost(const struct callgrind *c, uint32_t function)
{
	return c->selection->kept[function] ? c->weights.self[function] : 0;
}

/* The format has no arc without a count: after calls=0 viewers take the cost for the caller's own. So an arc
 * that only samples saw shows the one call that it must have had, unless that would spoil an exact count. */
static uint64_t calls_to_show(const struct profile *p, const struct prof_arc *arc)
{
	const struct prof_function *callee = &p->functions[arc->callee];

	return arc->calls ? arc->calls
	                  : callee->counted != PROF_COUNTED_EXACT || callee->calls == callee->self_calls;
}

static bool is_shown(const struct callgrind *c, const struct prof_arc *arc)
{
	return selection_has_arc(c->selection, arc) && calls_to_show(c->profile, arc);
}

/* Samples miss a caller that left by a tail call, so they see another arc than the one that was counted.
 * Returns the counted arc into CALLEE with the most time that samples do not explain. */
static uint32_t likeliest_arc_into(const struct profile *p, const struct prof_function *callee)
{
	uint32_t best = PROF_NONE;
	uint64_t most = 0;

	for (uint32_t i = 0; i < callee->callers.count; i++) {
		const struct prof_arc *arc = &p->arcs[callee->callers.at[i]];
		uint64_t unexplained = u64_sub(arc->wall.ns, arc->cpu_ns);

		if (arc->calls && arc->caller != arc->callee && (best == PROF_NONE || unexplained > most)) {
			best = callee->callers.at[i];
			most = unexplained;
		}
	}
	return best;
}

/* Viewers take a function's inclusive cost to be the sum of the arcs into it, so with recursion the arcs must
 * share out its total: first those from outside its cycle, then the others get what is left. */
static void cost_arcs_into(struct callgrind *c, const struct prof_function *callee)
{
	const struct profile *p = c->profile;
	uint64_t left = weights_are_calls(c->selection) ? 0 : c->weights.total[callee - p->functions];
	uint32_t likeliest = likeliest_arc_into(p, callee);

	for (int inside = 0; inside <= 1; inside++) {
		for (uint32_t i = 0; i < callee->callers.count; i++) {
			uint32_t index = callee->callers.at[i];
			const struct prof_arc *arc = &p->arcs[index];
			bool in_cycle = callee->cycle != PROF_NONE &&
			                p->functions[arc->caller].cycle == callee->cycle;
			uint64_t cost = c->weights.arcs[index];

			if (arc->caller == arc->callee || in_cycle != inside)
				continue;
			if (!calls_to_show(p, arc) && likeliest != PROF_NONE)
				index = likeliest;
			cost = u64_min(cost, left);
			c->arc_costs[index] += cost;
			left -= cost;
		}
	}
}

static void write_field(FILE *out, const char *key, const char *text)
{
	AUTO_FREE char *safe = printable(*text ? text : NO_FILE);

	/* "(12)" would be a reference to an earlier name. */
	fprintf(out, "%s%s%s\n", key, *safe == '(' ? "./" : "", safe);
}

/* PREFIX is "" for the function whose costs follow and "c" for a callee. */
static void write_place(struct callgrind *c, const char *prefix, uint32_t function)
{
	const struct prof_function *f = &c->profile->functions[function];
	const struct prof_library *library = &c->profile->libraries[f->library];

	write_field(c->out, *prefix ? "cob=" : "ob=", *library->path ? library->path : library->name);
	write_field(c->out, *prefix ? "cfi=" : "fl=", f->file ? f->file : NO_FILE);
	fprintf(c->out, "%sfn=(%" PRIu32 ")", prefix, function + 1);
	if (!c->introduced[function])
		fprintf(c->out, " %s", c->labels[function]);
	fputc('\n', c->out);
	c->introduced[function] = true;
}

/* Viewers make a function of each file, so inlined code counts at the line that called it. */
static uint32_t line_in_own_file(const struct prof_function *f, const struct prof_line *line)
{
	const struct prof_inlined *outermost =
	        line->inlined_count ? &line->inlined[line->inlined_count - 1] : NULL;
	const char *file = outermost ? outermost->call_file : line->file;

	if (!file || !f->file || strcmp(file, f->file) != 0)
		return 0;
	return outermost ? outermost->call_line : line->line;
}

static void write_lines(struct callgrind *c)
{
	const struct profile *p = c->profile;
	uint32_t current = PROF_NONE;

	for (uint32_t i = 0; i < p->line_count; i++) {
		const struct prof_line *line = &p->lines[i];
		uint32_t number = line_in_own_file(&p->functions[line->function], line);

		if (!number || !line->cpu_ns || line->cpu_ns > c->unplaced[line->function])
			continue;
		if (line->function != current) {
			fputc('\n', c->out);
			write_place(c, "", current = line->function);
		}
		fprintf(c->out, "%" PRIu32 " %" PRIu64 "\n", number, line->cpu_ns);
		c->unplaced[current] -= line->cpu_ns;
	}
}

static bool has_something(const struct callgrind *c, uint32_t function)
{
	const struct prof_function *f = &c->profile->functions[function];

	for (uint32_t i = 0; i < f->callees.count; i++)
		if (is_shown(c, &c->profile->arcs[f->callees.at[i]]))
			return true;
	return c->selection->kept[function] && (f->calls || self_cost(c, function));
}

static void write_function(struct callgrind *c, uint32_t function)
{
	const struct profile *p = c->profile;
	const struct prof_function *f = &p->functions[function];

	fputc('\n', c->out);
	write_place(c, "", function);
	fprintf(c->out, "%" PRIu32 " %" PRIu64 "\n", f->line, c->unplaced[function]);
	for (uint32_t i = 0; i < f->callees.count; i++) {
		const struct prof_arc *arc = &p->arcs[f->callees.at[i]];

		if (!is_shown(c, arc))
			continue;
		write_place(c, "c", arc->callee);
		fprintf(c->out, "calls=%" PRIu64 " %" PRIu32 "\n", calls_to_show(p, arc),
		        p->functions[arc->callee].line);
		fprintf(c->out, "%" PRIu32 " %" PRIu64 "\n", f->line, c->arc_costs[f->callees.at[i]]);
	}
}

static void write_header(const struct callgrind *c, uint64_t total)
{
	const struct profile *p = c->profile;
	const char *event = weights_are_calls(c->selection) ? "calls" : "ns";
	AUTO_FREE char *title = profile_title(p);

	fputs("# callgrind format\nversion: 1\ncreator: soprof " PACKAGE_VERSION "\n", c->out);
	write_field(c->out, "cmd: ", title);
	fprintf(c->out, "desc: Cost: %s\n", weight_phrase(c->selection));
	if (p->has_stacks && p->samples)
		fputs("desc: Calls: where calls were not counted, 1 stands for at least 1\n", c->out);
	for (uint32_t i = 0; i < p->warning_count; i++)
		write_field(c->out, "desc: Warning: ", p->warnings[i]);
	fprintf(c->out, "positions: line\nevents: %s\nsummary: %" PRIu64 "\n", event, total);
}

bool write_callgrind(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct profile *p = report->profile;
	struct callgrind c = {
		.out = out,
		.profile = p,
		.selection = report->selection,
		.weights = weights_make(report->selection),
		.labels = stack_labels_new(report->selection),
		.introduced = prof_alloc(p->function_count, sizeof *c.introduced),
		.arc_costs = prof_alloc(p->arc_count, sizeof *c.arc_costs),
		.unplaced = prof_alloc(p->function_count, sizeof *c.unplaced),
	};
	uint64_t total = 0;

	(void)err;
	for (uint32_t i = 0; i < p->function_count; i++) {
		c.unplaced[i] = self_cost(&c, i);
		total += c.unplaced[i];
		cost_arcs_into(&c, &p->functions[i]);
	}
	write_header(&c, total);
	if (weighs_stacks(c.selection) && c.selection->measure == PROF_MEASURE_CPU)
		write_lines(&c);
	for (uint32_t i = 0; i < p->function_count; i++)
		if (has_something(&c, i))
			write_function(&c, i);
	weights_free(&c.weights);
	labels_free(c.labels);
	free(c.introduced);
	free(c.arc_costs);
	free(c.unplaced);
	return true;
}
