#include "libprof/derive/finish.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/derive/steps.h"
#include "libprof/elf/elf-file.h"
#include "libprof/elf/symbols.h"
#include "libprof/model/ranks.h"
#include "libprof/model/reasons.h"
#include "libprof/model/timeline.h"
#include "libprof/shared/match.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static bool select_by_name(struct profile *p, const char *name)
{
	struct match_pattern pattern = match_pattern_of(name);
	bool found = false;

	for (uint32_t i = 0; i < p->library_count; i++) {
		struct prof_library *library = &p->libraries[i];

		if (library->name != library->soname && strcmp(name, library->name) == 0)
			return library->selected = true;
	}
	for (uint32_t i = 0; i < p->library_count; i++) {
		struct prof_library *library = &p->libraries[i];

		library->selected = strcmp(name, library->soname) == 0 || strcmp(name, library->path) == 0 ||
		                    match_library(&pattern, library->soname, library->path);
		found |= library->selected;
	}
	return found;
}

/* A path may lead to a link, a copy or a later build of the file that was loaded. */
static void select_by_file(struct profile *p, const struct prof_options *options, bool found)
{
	struct prof_error ignored;
	struct elf_file *file = elf_file_open(options->library, &options->search, &ignored);

	if (!file)
		return;

	const struct elf_facts *facts = elf_file_facts(file);

	for (uint32_t i = 0; i < p->library_count; i++) {
		struct prof_library *library = &p->libraries[i];
		bool same = elf_file_is_build_of(file, library);

		library->selected |= !found && (same || strcmp(facts->name, library->soname) == 0);
		if (library->selected && !same && strcmp(facts->name, library->soname) == 0)
			prof_warn(
			        p,
			        "%s is another build than the %s that was profiled, so no names or lines are "
			        "taken from it; record again to profile this build",
			        options->library, library->name);
	}
	elf_file_close(file);
}

static void select_libraries(struct profile *p, const struct prof_options *options)
{
	if (!options->library) {
		for (uint32_t i = 0; i < p->library_count; i++)
			p->libraries[i].selected = true;
		return;
	}

	bool found = select_by_name(p, options->library);

	if (!options->profile_only && (!found || (p->sources & PROF_SOURCE_SOPROF)))
		select_by_file(p, options, found);
}

/* What keeps a function that some process counted exactly from being exact in the sum, or NULL. */
static const char *inexact_reason_of(const struct profile *p, uint32_t index)
{
	const struct prof_function *f = &p->functions[index];
	const struct library_sums *library = &p->store->library_sums[f->library];

	if (!p->store->function_sums[index].watched)
		return "its calls were not watched";
	if (library->scope < p->store->function_sums[index].watched_scope) {
		if (library->scope == SP_SCOPE_BOUND)
			return reason_text(SP_SCOPE_IS_BOUND);
		if (!(f->flags & SP_FUNCTION_EXPORTED))
			return reason_text(SP_NOT_EXPORTED);
	}
	if (p->history.ranged)
		return "calls are counted only for the whole run";
	return library->inexact_reason ? library->inexact_reason : p->store->inexact_reason;
}

static void label_counts(struct profile *p)
{
	for (uint32_t i = 0; i < p->function_count; i++) {
		struct prof_function *f = &p->functions[i];

		if (!f->reason)
			f->reason = prof_intern(p, inexact_reason_of(p, i));
		f->counted = !f->reason[0] ? PROF_COUNTED_EXACT
		             : f->calls    ? PROF_COUNTED_PARTIAL
		                           : PROF_COUNTED_NONE;
	}
}

static void sum_libraries(struct profile *p)
{
	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct prof_function *f = &p->functions[i];
		struct prof_library *library = &p->libraries[f->library];

		u64_add(&p->calls, f->calls);
		u64_add(&library->calls, f->calls);
		library->nameless += !f->symbol && !(f->flags & SP_FUNCTION_PLT);
		library->unpatched += f->patch_failed;
		if (f->counted == PROF_COUNTED_EXACT)
			u64_add(&library->cpu_exact_ns, f->cpu_self_ns);
	}
	for (uint32_t i = 0; i < p->arc_count; i++) {
		const struct prof_arc *arc = &p->arcs[i];
		struct prof_function *callee = &p->functions[arc->callee];

		if (arc->caller == arc->callee)
			u64_add(&callee->self_calls, arc->calls);
		if (p->functions[arc->caller].library != callee->library)
			u64_add(&p->libraries[callee->library].entries, arc->calls);
	}
}

void prof_finish(struct profile *p, const struct prof_options *options)
{
	library_names_finish(p);
	select_libraries(p, options);
	if (!options->profile_only)
		symbols_resolve(p, options);
	prof_progress(options, "Adding up", 0, 0);
	label_counts(p);
	ranks_finish(p);
	timeline_finish(p);
	cpu_finish(p);

	AUTO_FREE uint32_t *callees_first = graph_finish(p);

	if (!p->has_stacks)
		cpu_infer_totals(p, callees_first);
	wall_finish(p, callees_first);
	cycles_finish(p);
	sum_libraries(p);
	names_finish(p);
	titles_finish(p);
	warnings_finish(p);
	languages_finish(p);
	empty_explain(p, options);
}
