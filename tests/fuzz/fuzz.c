#include "tests/fuzz/fuzz.h"

#include "libprof/util/numbers.h"
#include "tools/report/options.h"

static void check_indexes(const struct profile *p)
{
	for (uint32_t i = 0; i < p->function_count; i++)
		REQUIRE(p->functions[i].library < p->library_count && p->functions[i].name);
	for (uint32_t i = 0; i < p->arc_count; i++)
		REQUIRE(p->arcs[i].caller < p->function_count && p->arcs[i].callee < p->function_count);
	for (uint32_t i = 0; i < p->context_count; i++)
		REQUIRE(p->contexts[i].function < p->function_count &&
		        (p->contexts[i].parent == PROF_NONE || p->contexts[i].parent < i));
	for (uint32_t i = 0; i < p->history.event_count; i++)
		REQUIRE(p->history.events[i].thread < p->thread_count &&
		        p->history.events[i].context < p->context_count);
	for (uint32_t i = 0; i < p->history.call_count; i++)
		REQUIRE(p->history.calls[i].thread < p->thread_count &&
		        p->history.calls[i].function < p->function_count);
}

/* One view for each input keeps the fuzzer fast; the input decides which, so that a finding repeats. */
static const struct view *view_for(const uint8_t *data, size_t size)
{
	size_t count = 1, sum = size;

	while (views[count].name)
		count++;
	for (size_t i = 0; i < size; i += 8)
		sum += data[i];
	return views[sum % count].flags & VIEW_NEEDS_FILE ? views : &views[sum % count];
}

static void show(const struct profile *p, const struct options *options)
{
	static FILE *sink;
	struct selection *selection = selection_new(p, &options->rules);
	const struct report report = { .profile = p, .selection = selection, .options = options };
	struct prof_error err;

	if (!sink)
		sink = fopen("/dev/null", "we");
	/* A trace of a profile with no history is refused. */
	REQUIRE(sink && (options->view->write(&report, sink, &err) || p->history.missing));
	selection_free(selection);
}

void fuzz_load(const char *name, const uint8_t *data, size_t size, struct prof_options options)
{
	const struct view *view = view_for(data, size);
	struct prof_error err = { "" };
	bool slowest = size % 5 < 2;

	options.split = view->flags & VIEW_WANTS_SPLIT;
	options.events = options.calls = slowest || (view->flags & VIEW_WANTS_HISTORY);
	if (size % 3 == 0)
		options.range = (struct prof_range){ true, size % 7 * NS_PER_MS,
			                             size % 11 * 50 * NS_PER_MS + 7 * NS_PER_MS };
	struct profile *p = prof_load_bytes(name, data, size, &options, &err);

	if (!p) {
		REQUIRE(*err.message);
		return;
	}
	check_indexes(p);
	show(p, &(struct options){ .view = view,
	                           .sections = slowest ? SECTION_SLOWEST : 0,
	                           .load = options,
	                           .fail_above = -1 });
	prof_free(p);
}
