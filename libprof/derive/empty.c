/* An empty report names its cause. */
#include "libprof/derive/steps.h"
#include "libprof/shared/match.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static void explain(struct profile *p, enum prof_empty cause, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

static void explain(struct profile *p, enum prof_empty cause, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = prof_vformat(format, arguments);
	va_end(arguments);
	p->empty = cause;
	p->empty_message = prof_intern(p, message);
}

static void explain_not_loaded(struct profile *p, const char *wanted)
{
	struct match_closest closest = { .pattern = match_pattern_of(wanted) };
	const char *names = "";

	for (uint32_t i = 0; i < p->library_count; i++)
		if (!(p->libraries[i].flags & (SP_LIBRARY_RECORDER | SP_LIBRARY_ANONYMOUS)))
			match_offer(&closest, p->libraries[i].name);
	for (size_t i = 0; i < closest.count; i++)
		names = prof_intern_format(p, "%s%s%s", names, i ? ", " : " (closest: ", closest.names[i]);
	if (p->store->unrecorded)
		explain(p, PROF_EMPTY_NOT_LOADED, "%s was not loaded by a recorded process%s%s, and %s",
		        wanted, names, closest.count ? ")" : "", p->store->unrecorded);
	else
		explain(p, PROF_EMPTY_NOT_LOADED,
		        "%s was not loaded%s%s%s; leave the name out to see the libraries that were", wanted,
		        p->store->filtered_out ? " by the chosen processes" : "", names,
		        closest.count ? ")" : "");
}

static void explain_excluded(struct profile *p, const struct prof_library *library)
{
	if (p->libs_setting[0])
		explain(p, PROF_EMPTY_EXCLUDED,
		        "%s was loaded but excluded by SOPROF_LIBS=%s, and no sample fell in "
		        "it; record again with SOPROF_LIBS=%s",
		        library->name, p->libs_setting, library->name);
	else
		explain(p, PROF_EMPTY_EXCLUDED,
		        "%s was loaded but is excluded by default%s, and no sample fell in it; "
		        "record again with SOPROF_LIBS=%s",
		        library->name,
		        library->flags & SP_LIBRARY_PROGRAM   ? " as the main program"
		        : library->flags & SP_LIBRARY_RUNTIME ? " as part of the C or C++ runtime"
		                                              : "",
		        library->name);
}

static void explain_not_called(struct profile *p, const char *name)
{
	if (p->store->inexact_reason)
		explain(p, PROF_EMPTY_NOT_CALLED,
		        "%s was loaded but no call of it is recorded, and %s; record a new run", name,
		        p->store->inexact_reason);
	else if (p->functions_setting[0])
		explain(p, PROF_EMPTY_EXCLUDED,
		        "%s was loaded but no function that SOPROF_FUNCTIONS=%s chooses was "
		        "called, and the others were excluded; widen that setting",
		        name, p->functions_setting);
	else if (p->scope == SP_SCOPE_BOUND)
		explain(p, PROF_EMPTY_NOT_CALLED,
		        "%s was loaded but never called through a PLT slot, which is all that "
		        "SOPROF_SCOPE=bound sees; record with SOPROF_SCOPE=exported",
		        name);
	else
		explain(p, PROF_EMPTY_NOT_CALLED,
		        "%s was loaded but never called%s; give the program work that uses it%s", name,
		        p->running ? " so far" : "",
		        p->scope == SP_SCOPE_ALL ? ""
		                                 : ", or count its hidden functions with SOPROF_SCOPE=all");
}

static void explain_nothing_chosen(struct profile *p)
{
	if (p->libs_setting[0])
		explain(p, PROF_EMPTY_EXCLUDED,
		        "every library that was loaded is excluded by SOPROF_LIBS=%s, and no "
		        "sample was taken; correct that setting",
		        p->libs_setting);
	else if (p->store->unrecorded)
		explain(p, PROF_EMPTY_EXCLUDED,
		        "the recorded processes loaded only the C or C++ runtime, and %s",
		        p->store->unrecorded);
	else
		explain(p, PROF_EMPTY_EXCLUDED,
		        "the program loaded only the C or C++ runtime, which is excluded by "
		        "default, and no sample was taken; name what to count in SOPROF_LIBS, such as libc");
}

void empty_explain(struct profile *p, const struct prof_options *options)
{
	const struct prof_library *selected = NULL, *chosen = NULL;

	for (uint32_t i = 0; i < p->library_count; i++) {
		const struct prof_library *library = &p->libraries[i];

		if (!library->selected)
			continue;
		if (library->calls || library->cpu_total_ns || library->blocked_total_ns ||
		    library->wall_self.ns)
			return;
		selected = library;
		if (library->flags & SP_LIBRARY_CHOSEN)
			chosen = library;
	}
	if (p->history.ranged && p->history.since_ns >= p->store->run_ns)
		explain(p, PROF_EMPTY_IDLE,
		        "the run is recorded for only %.3f s, and the range begins later; give a smaller "
		        "--since",
		        (double)p->store->run_ns / NS_PER_SECOND);
	else if (options->library && !selected && p->library_count)
		explain_not_loaded(p, options->library);
	else if (p->store->filtered_out && (chosen || !options->library || !selected))
		explain(p, PROF_EMPTY_FILTERED, "%s; list them with --processes or --threads",
		        p->process_count ? "the chosen processes and threads have no call or sample to show"
		                         : "no process or thread matches the filter");
	else if (p->history.ranged)
		explain(p, PROF_EMPTY_IDLE,
		        "no sample and no wait of %s lies in this range; widen it with --since and --until",
		        options->library ? options->library : "the program");
	else if (p->windowed && (chosen || !options->library || !selected))
		explain(p, PROF_EMPTY_IDLE,
		        "nothing was called or sampled in this span; choose a longer one, or give "
		        "the program work");
	else if (!(p->sources & PROF_SOURCE_SOPROF))
		explain(p, PROF_EMPTY_NOT_CALLED,
		        "the file holds no call and no sample: %s was loaded but never called "
		        "in a way that it records; profile with soprof instead",
		        selected ? selected->name : "the library");
	else if (!selected)
		explain(p, PROF_EMPTY_NOT_LOADED,
		        "no library was loaded before the profile ends; record a new run");
	else if (chosen)
		explain_not_called(p, options->library ? chosen->name : "each chosen library");
	else if (options->library)
		explain_excluded(p, selected);
	else
		explain_nothing_chosen(p);
}
