/* One library for stock gprof: the *.gmon, and the *.syms beside it. */
#include <string.h>

#include "libprof/elf/elf-file.h"
#include "libprof/read/legacy/syms.h"
#include "libprof/shared/gmon-write.h"
#include "libprof/util/memory.h"
#include "tools/print/output.h"
#include "tools/print/page.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"

static bool write_bytes(void *stream, const void *bytes, size_t size)
{
	return fwrite(bytes, 1, size, stream) == size;
}

/* Of several selected libraries, those that were never used do not count. */
static bool choose_library(const struct report *report, uint32_t *chosen, struct prof_error *err)
{
	const struct profile *p = report->profile;
	const struct prof_library *used = NULL;

	*chosen = PROF_NONE;
	for (uint32_t i = 0; i < p->library_count; i++) {
		const struct prof_library *library = &p->libraries[i];

		if (!library->selected || (*chosen != PROF_NONE && !library->calls && !library->cpu_self_ns))
			continue;
		if (used)
			return prof_fail(
			        err, p->path,
			        "a gmon file holds one build of one library, but %s matches both %s and %s; "
			        "give one path, or one run",
			        report->library, used->path, library->path);
		*chosen = i;
		used = library->calls || library->cpu_self_ns ? library : NULL;
	}
	return *chosen != PROF_NONE || prof_fail(err, NULL, "%s", p->empty_message);
}

static uint64_t find_init(struct elf_file *file)
{
	size_t count;
	const struct elf_function *functions = elf_file_functions(file, &count);

	for (size_t i = 0; i < count; i++)
		if (functions[i].name_count && strcmp(functions[i].names[0], "_init") == 0)
			return functions[i].address;
	return 0;
}

/* Without the file at hand, the layout is that of every CPU that the recorder runs on. */
static struct gmon_library describe(const struct prof_library *library)
{
	static const struct prof_search nowhere_else;
	struct gmon_library result = { .name = library->soname,
		                       .code_end = library->code_end,
		                       .address_size = 8 };
	struct prof_error ignored;
	struct elf_file *file = elf_file_open(library->path, &nowhere_else, &ignored);

	if (!file)
		return result;
	const struct elf_facts *facts = elf_file_facts(file);

	if (strcmp(facts->build_id, library->build_id) == 0) {
		result.address_size = facts->address_size;
		result.big_endian = facts->big_endian;
		result.init = find_init(file);
	}
	elf_file_close(file);
	return result;
}

static void write_times(struct gmon_writer *w, const struct selection *selection, uint32_t library)
{
	const struct profile *p = selection->profile;
	enum sort_key measure = gmon_times_are_sampled(p->sample_period_ns) ? SORT_CPU_SELF : SORT_WALL_SELF;

	gmon_begin(w, measure == SORT_WALL_SELF ? p->libraries[library].wall_self.ns
	                                        : p->libraries[library].cpu_self_ns);
	for (uint32_t i = 0; i < selection->count; i++) {
		const struct prof_function *f = &p->functions[selection->functions[i]];

		if (f->library == library)
			gmon_time(w, f->address, sort_value(f, measure));
	}
	/* gprof says "seconds" whatever they are. */
	if (measure == SORT_WALL_SELF && p->libraries[library].wall_self.known)
		complain("the profile has no samples, so gprof's seconds are the wall time of timed calls%s",
		         p->libraries[library].wall_self.estimated ? ", in part estimated" : "");
}

static void write_arcs(struct gmon_writer *w, const struct selection *selection, uint32_t library)
{
	const struct profile *p = selection->profile;

	for (uint32_t i = 0; i < p->arc_count; i++) {
		const struct prof_arc *arc = &p->arcs[i];
		const struct prof_function *caller = &p->functions[arc->caller],
		                           *callee = &p->functions[arc->callee];

		if (callee->library == library && selection->kept[arc->callee])
			gmon_arc(w, caller->library == library ? caller->address : 0, callee->address,
			         arc->calls);
	}
}

static bool write_syms(const struct report *report, const struct gmon_library *layout, uint32_t library,
                       struct prof_error *err)
{
	const struct profile *p = report->profile;
	AUTO_FREE char *path = syms_path(report->output_path);
	struct output *output = output_open(path, err);

	if (!output)
		return false;
	struct gmon_writer w = { .library = layout, .write = write_bytes, .context = output_stream(output) };

	gmon_syms_begin(&w);
	for (uint32_t i = 0; i < p->function_count; i++)
		if (p->functions[i].library == library)
			gmon_symbol(&w, p->functions[i].address, p->functions[i].symbol);
	return output_finish(output, err);
}

bool write_gmon(const struct report *report, FILE *out, struct prof_error *err)
{
	uint32_t library;

	if (!choose_library(report, &library, err))
		return false;
	const struct gmon_library layout = describe(&report->profile->libraries[library]);
	struct gmon_writer w = { .library = &layout, .write = write_bytes, .context = out };

	write_times(&w, report->selection, library);
	write_arcs(&w, report->selection, library);
	if (report->profile->history.ranged)
		complain("the file has CPU time alone, since calls are counted only for the whole run");
	if (w.failed)
		return prof_fail(
		        err, report->profile->path,
		        "has a count too large for a gmon file, and may be damaged; try --format=json");
	return write_syms(report, &layout, library, err);
}
