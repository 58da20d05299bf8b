#include "libprof/query/spans.h"

#include "libprof/query/stacks.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	/* Samples and brief waits are this many resolutions apart at most. */
	BRIDGED_GAP = 2,
};

struct frame {
	uint32_t context;
	size_t span;
};

struct chart {
	const struct profile *p;
	uint32_t *depths; /* by context; 1 for an outermost one */
	struct frame *stack;
	uint32_t depth;
	uint32_t thread;
	uint64_t now_ns;
	struct span *spans;
	size_t count;
};

static void close_frames(struct chart *c, uint32_t depth)
{
	while (c->depth > depth)
		c->spans[c->stack[--c->depth].span].end_ns = c->now_ns;
}

static void enter(struct chart *c, uint32_t context, uint64_t start_ns)
{
	const struct prof_context *nodes = c->p->contexts;
	uint32_t common = context;

	while (common != PROF_NONE &&
	       (c->depths[common] > c->depth || c->stack[c->depths[common] - 1].context != common))
		common = nodes[common].parent;
	close_frames(c, common == PROF_NONE ? 0 : c->depths[common]);
	for (uint32_t at = context; at != common; at = nodes[at].parent)
		c->stack[c->depths[at] - 1].context = at;
	for (; c->depth < c->depths[context]; c->depth++) {
		c->stack[c->depth].span = c->count;
		*PROF_APPEND(c->spans, c->count) =
		        (struct span){ c->thread, nodes[c->stack[c->depth].context].function, NULL, start_ns,
			               0 };
	}
}

/* Where samples and waits see all that a thread does, it spent a gap without a core, and its stack stood. */
static bool bridges(const struct chart *c, const struct prof_event *event)
{
	const struct profile *p = c->p;
	uint64_t gap_ns = u64_product(u64_max(p->history.resolution_ns, p->sample_period_ns), BRIDGED_GAP);

	if (event->thread != c->thread)
		return false;
	return (c->depth && p->sample_period_ns && p->has_waits && p->threads[c->thread].threads == 1) ||
	       event->start_ns <= u64_sum(c->now_ns, gap_ns);
}

static void add_event(struct chart *c, const struct prof_event *event)
{
	if (!bridges(c, event)) {
		close_frames(c, 0);
		c->thread = event->thread;
		c->now_ns = event->start_ns;
	}

	uint64_t start_ns = u64_max(event->start_ns, c->now_ns);

	/* A sample of the kernel's work falls inside its system call. */
	if (event->end_ns <= start_ns)
		return;
	enter(c, event->context, start_ns);
	if (event->wait != PROF_NONE)
		*PROF_APPEND(c->spans, c->count) =
		        (struct span){ c->thread, PROF_NONE, event, start_ns, event->end_ns };
	c->now_ns = event->end_ns;
}

struct span *spans_make(const struct selection *selection, size_t *count)
{
	const struct profile *p = selection->profile;
	AUTO_FREE bool *selected = stacks_selected(selection, false);
	AUTO_FREE uint32_t *depths = prof_alloc(p->context_count, sizeof *depths);
	AUTO_FREE struct frame *stack = prof_alloc(p->context_count, sizeof *stack);
	struct chart c = { .p = p, .depths = depths, .stack = stack, .thread = PROF_NONE };

	for (uint32_t i = 0; i < p->context_count; i++)
		depths[i] = 1 + (p->contexts[i].parent == PROF_NONE ? 0 : depths[p->contexts[i].parent]);
	for (uint32_t i = 0; i < p->history.event_count; i++) {
		if (selected[p->history.events[i].context])
			add_event(&c, &p->history.events[i]);
		else
			close_frames(&c, 0);
	}
	close_frames(&c, 0);
	*count = c.count;
	return c.spans;
}
