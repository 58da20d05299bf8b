/* The call graph for Graphviz. Layout takes minutes beyond a few hundred nodes and nobody can read the
 * result, so the graph holds the heaviest part and its title says what is left out. */
#include <inttypes.h>
#include <stdlib.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"
#include "tools/print/units.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"
#include "tools/views/request.h"

enum {
	DEFAULT_NODES = 80,
	NODES_PER_NEIGHBOUR = 4,
	EDGES_PER_NODE = 4,
	LABEL_COLUMNS = 60,
	WIDEST_PEN = 5,
};

/* From cold to hot, all light enough for black text. */
static const char *const fills[] = { "#f4f5f7", "#fff3d1", "#ffdf9e", "#ffbe7d", "#ff9670" };
static const double fill_from_percent[ARRAY_SIZE(fills)] = { 0, 1, 5, 15, 40 };

struct ranked {
	uint32_t index;
	uint64_t weight, calls;
};

struct graph {
	FILE *out;
	const struct profile *profile;
	const struct selection *selection;
	struct weights weights;
	bool *drawn; /* by function */
	size_t limit;
	size_t functions_left_out, arcs_left_out;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	if (a->calls != b->calls)
		return a->calls > b->calls ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static void write_text(FILE *out, const char *text)
{
	AUTO_FREE char *safe = printable(text);
	AUTO_FREE char *short_text = text_elided(safe, LABEL_COLUMNS);

	for (const char *at = short_text; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		if (*at == '&')
			fputs("&amp;", out);
		else
			fputc(*at, out);
	}
}

static struct figure show_wall(struct prof_time time)
{
	if (prof_time_is_bound(time))
		return show_text("<%s", show_duration(time.ns + time.error_ns).text);
	return show_text("%s%s", time.estimated ? "~" : "", show_duration(time.ns).text);
}

static const char *fill_of(const struct graph *g, uint32_t function)
{
	double percent = percent_of(g->weights.self[function], g->weights.whole);
	size_t level = ARRAY_SIZE(fills) - 1;

	while (percent < fill_from_percent[level])
		level--;
	return fills[level];
}

static void write_node(struct graph *g, uint32_t function)
{
	const struct profile *p = g->profile;
	const struct prof_function *f = &p->functions[function];

	g->drawn[function] = true;
	fprintf(g->out, "\tn%" PRIu32 " [label=\"", function);
	write_text(g->out, f->short_name);
	fputs("\\n", g->out);
	write_text(g->out, p->libraries[f->library].name);
	if (f->cpu_total_ns)
		fprintf(g->out, "\\nCPU %s (%s), self %s", show_duration(f->cpu_total_ns).text,
		        show_share(f->cpu_total_ns, p->cpu_ns).text, show_duration(f->cpu_self_ns).text);
	if (f->blocked_total_ns)
		fprintf(g->out, "\\nblocked %s", show_duration(f->blocked_total_ns).text);
	if (f->wall_total.known)
		fprintf(g->out, "\\nwall %s, self %s", show_wall(f->wall_total).text,
		        show_wall(f->wall_self).text);
	if (f->counted != PROF_COUNTED_NONE)
		fprintf(g->out, "\\n%s%s", f->counted == PROF_COUNTED_PARTIAL ? "at least " : "",
		        show_amount(f->calls, "call").text);
	fprintf(g->out, "\", fillcolor=\"%s\"%s];\n", fill_of(g, function),
	        g->selection->kept[function] ? "" : ", style=\"filled,dashed\"");
}

static void write_nodes(struct graph *g)
{
	AUTO_FREE struct ranked *nodes = prof_alloc(g->selection->count, sizeof *nodes);
	size_t count = 0;

	for (uint32_t i = 0; i < g->selection->count; i++) {
		uint32_t index = g->selection->functions[i];
		const struct prof_function *f = &g->profile->functions[index];

		if (f->cpu_total_ns || f->callers.count || f->callees.count)
			nodes[count++] = (struct ranked){ index, g->weights.total[index], f->calls };
	}
	qsort(nodes, count, sizeof *nodes, heaviest_first);
	for (size_t i = 0; i < count && i < g->limit; i++)
		write_node(g, nodes[i].index);
	g->functions_left_out = count > g->limit ? count - g->limit : 0;
}

static void write_edge(const struct graph *g, const struct prof_arc *arc, uint64_t weight)
{
	double share = percent_of(weight, g->weights.whole) / 100;
	const char *separator = "";

	fprintf(g->out, "\tn%" PRIu32 " -> n%" PRIu32 " [label=\"", arc->caller, arc->callee);
	if (arc->calls) {
		fprintf(g->out, " %s%s", show_amount(arc->calls, "call").text,
		        arc->tail_call ? " (tail)" : "");
		separator = "\\n";
	}
	if (weighs_stacks(g->selection) && weight)
		fprintf(g->out, "%s %s", separator, show_duration(weight).text);
	else if (arc->wall.known)
		fprintf(g->out, "%s wall %s", separator, show_wall(arc->wall).text);
	fprintf(g->out, "\", penwidth=%d%s];\n", share < 1 ? 1 + (int)(share * WIDEST_PEN) : WIDEST_PEN,
	        arc->calls ? "" : ", style=dashed");
}

/* Callers and callees that were not selected are drawn for the heaviest arcs that reach them. */
static void write_edges(struct graph *g)
{
	const struct profile *p = g->profile;
	AUTO_FREE struct ranked *edges = prof_alloc(p->arc_count, sizeof *edges);
	size_t count = 0, written = 0, neighbours = 0;

	for (uint32_t i = 0; i < p->arc_count; i++) {
		const struct prof_arc *arc = &p->arcs[i];

		if (selection_has_arc(g->selection, arc))
			edges[count++] = (struct ranked){ i, g->weights.arcs[i], arc->calls };
	}
	qsort(edges, count, sizeof *edges, heaviest_first);
	for (size_t i = 0; i < count && written / EDGES_PER_NODE < g->limit; i++) {
		const struct prof_arc *arc = &p->arcs[edges[i].index];
		uint32_t other = g->drawn[arc->caller] ? arc->callee : arc->caller;

		if (!g->drawn[arc->caller] && !g->drawn[arc->callee])
			continue;
		if (!g->drawn[other]) {
			if (g->selection->kept[other] || neighbours > g->limit / NODES_PER_NEIGHBOUR)
				continue;
			neighbours++;
			write_node(g, other);
		}
		write_edge(g, arc, edges[i].weight);
		written++;
	}
	g->arcs_left_out = count - written;
}

static void write_title(const struct graph *g)
{
	AUTO_FREE char *title = profile_title(g->profile);

	fputs("\tlabel=\"", g->out);
	write_text(g->out, title);
	fprintf(g->out, "\\n%s in all: %s",
	        weights_are_calls(g->selection) ? show_count(g->weights.whole).text
	                                        : show_duration(g->weights.whole).text,
	        weight_phrase(g->selection));
	fputs("\\n~ marks an estimated wall time; a dashed arc was seen by samples only", g->out);
	if (g->functions_left_out || g->arcs_left_out)
		fprintf(g->out, "\\n%s and %s with less weight are left out; --top=N draws more",
		        show_amount(g->functions_left_out, "function").text,
		        show_amount(g->arcs_left_out, "arc").text);
	fputs("\";\n", g->out);
}

bool write_dot(const struct report *report, FILE *out, struct prof_error *err)
{
	AUTO_FREE bool *drawn = prof_alloc(report->profile->function_count, sizeof *drawn);
	size_t top = report->options->rules.top;
	struct graph g = { .out = out,
		           .profile = report->profile,
		           .selection = report->selection,
		           .weights = weights_make(report->selection),
		           .drawn = drawn,
		           .limit = top > DEFAULT_NODES ? top : DEFAULT_NODES };

	(void)err;
	fputs("digraph soprof {\n"
	      "\tgraph [fontname=\"Helvetica\", labelloc=t];\n"
	      "\tnode [fontname=\"Helvetica\", fontsize=11, shape=box, style=filled, color=\"#59636e\"];\n"
	      "\tedge [fontname=\"Helvetica\", fontsize=10, color=\"#59636e\"];\n",
	      out);
	write_nodes(&g);
	write_edges(&g);
	write_title(&g);
	fputs("}\n", out);
	weights_free(&g.weights);
	return true;
}
