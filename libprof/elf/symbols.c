#include "libprof/elf/symbols.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libprof/elf/demangle.h"
#include "libprof/elf/elf-parts.h"
#include "libprof/elf/lines.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "libprof/util/system.h"

enum {
	LINKS_MAX = 8,
};

/* The functions and hotspots of one library. */
struct share {
	uint32_t *functions, *hotspots, *unbounded;
	uint32_t function_count, hotspot_count, unbounded_count;
	bool lacks_names;
};

struct file_lookup {
	const struct prof_library *library;
	const struct prof_search *search;
	struct elf_file *file;
	bool other_build, before_selection;
};

/* Frees PATH. Returns whether it is another build. */
static bool try_file(struct file_lookup *lookup, char *path)
{
	struct prof_error ignored;
	struct elf_file *file = lookup->file || !path ? NULL : elf_file_open(path, lookup->search, &ignored);

	free(path);
	if (!file)
		return false;
	if (elf_file_is_build_of(file, lookup->library)) {
		lookup->file = file;
		return false;
	}
	elf_file_close(file);
	return true;
}

/* An absolute link inside an image points into that image. */
static char *path_in_root(const char *root, const char *path)
{
	char *full = prof_format("%s/%s", root, path + (path[0] == '/'));
	char target[PATH_MAX];

	for (int i = 0; i < LINKS_MAX; i++) {
		ssize_t length = readlink(full, target, sizeof target);

		if (length <= 0 || target[0] != '/')
			break;
		free(full);
		full = prof_format("%s%.*s", root, (int)length, target);
	}
	return full;
}

static void find_file(struct file_lookup *lookup, const struct prof_options *options)
{
	const struct prof_library *library = lookup->library;
	const struct prof_search *search = lookup->search;

	if (search->sysroot)
		lookup->other_build |= try_file(lookup, path_in_root(search->sysroot, library->path));
	if (options->library && (library->selected || lookup->before_selection))
		try_file(lookup, prof_format("%s", options->library));
	lookup->other_build |= try_file(lookup, prof_format("%s", library->path));
	for (size_t i = 0; i < search->debug_dirs.count; i++) {
		try_file(lookup, path_join(search->debug_dirs.at[i], path_name(library->path)));
		try_file(lookup, path_join(search->debug_dirs.at[i], library->soname));
	}
	if (!lookup->file)
		try_file(lookup, debug_file_find(library, NULL, 0, search));
}

uint32_t symbols_function_at(struct open_files *files, struct profile *p, const struct prof_options *options,
                             uint32_t library, uint64_t address)
{
	uint32_t place = index_map_intern(&files->places, library, 0, files->count);

	if (place == files->count) {
		struct file_lookup lookup = { &p->libraries[library], &options->search,
			                      .before_selection = true };

		find_file(&lookup, options);
		*PROF_APPEND(files->at, files->count) = lookup.file;
	}
	if (!files->at[place] || !elf_file_function_at(files->at[place], address))
		return PROF_NONE;
	return elf_file_add_function(files->at[place], p, library, address);
}

void open_files_close(struct open_files *files)
{
	for (uint32_t i = 0; i < files->count; i++)
		elf_file_close(files->at[i]);
	free(files->at);
	index_map_free(&files->places);
}

static void name_function(struct profile *p, struct elf_file *file, uint32_t index)
{
	struct prof_function *f = &p->functions[index];
	const struct elf_function *found = elf_file_function_at(file, f->address);

	if (f->symbol || (f->flags & SP_FUNCTION_UNBOUNDED) || !found || !found->name_count)
		return;
	/* The recorder takes PLT entries to be of one size; where they are not, its bounds may span two. */
	if (found->address != f->address || ((f->flags & SP_FUNCTION_PLT) && found->size < f->size))
		return;
	f->flags |= found->flags & SP_FUNCTION_PLT;
	for (uint32_t i = 0; i < found->name_count; i++)
		prof_add_name(p, index, found->names[i]);
}

static uint32_t cut_root(const struct profile *p, uint32_t thread, uint32_t function)
{
	return prof_find_context(p, thread, PROF_NONE, function, true);
}

/* A thread's hottest function may be the one that is being divided. */
static void pass_on_hottest(struct profile *p, uint32_t thread, uint32_t context)
{
	uint32_t hottest = cut_root(p, thread, p->threads[thread].hottest);

	if (hottest != PROF_NONE && p->contexts[context].self_ns > p->contexts[hottest].self_ns)
		p->threads[thread].hottest = p->contexts[context].function;
}

/* In version 1, samples in code with no unwind data are one function, and their stacks end there. With
 * symbols they can be given to the functions that their hotspots lie in. */
static void place_unbounded(struct profile *p, struct elf_file *file, uint32_t library,
                            const struct unbounded_samples *samples)
{
	struct prof_hotspot *hotspot = &p->hotspots[samples->hotspot];
	uint32_t root =
	        cut_root(p, samples->thread, prof_add_function(p, library, 0, 0, SP_FUNCTION_UNBOUNDED));

	if (root == PROF_NONE || samples->cpu_ns > p->contexts[root].self_ns ||
	    !elf_file_function_at(file, hotspot->address))
		return;
	hotspot->function = elf_file_add_function(file, p, library, hotspot->address);

	uint32_t context = prof_add_context(p, samples->thread, PROF_NONE, hotspot->function, true);

	u64_add(&p->contexts[context].self_ns, samples->cpu_ns);
	p->contexts[root].self_ns -= samples->cpu_ns;
	if (samples->thread != PROF_NONE)
		pass_on_hottest(p, samples->thread, context);
}

static void add_names(struct profile *p, struct elf_file *file, uint32_t library, const struct share *share)
{
	for (uint32_t i = 0; i < share->function_count; i++)
		name_function(p, file, share->functions[i]);
	for (uint32_t i = 0; i < share->unbounded_count; i++)
		place_unbounded(p, file, library, &p->store->unbounded[share->unbounded[i]]);
}

static void add_hotspot_line(struct profile *p, struct line_reader *reader, struct index_map *known,
                             uint32_t index)
{
	struct prof_hotspot *hotspot = &p->hotspots[index];
	struct prof_line line = { .function = hotspot->function };

	if (reader)
		lines_find(reader, p, hotspot->address, &line);
	if (line.file)
		lines_find_inlined(reader, p, hotspot->address, &line);

	/* The key is too wide for one look-up, so its parts are numbered first. */
	uint32_t place = index_map_intern(&known[0], (uintptr_t)line.file, line.line, index);
	uint32_t frames = index_map_intern(&known[1], (uintptr_t)line.inlined, line.function, index);

	hotspot->line = index_map_intern(&known[2], place, frames, p->line_count);
	if (hotspot->line == p->line_count)
		*PROF_APPEND(p->lines, p->line_count) = line;
	u64_add(&p->lines[hotspot->line].samples, hotspot->samples);
	u64_add(&p->lines[hotspot->line].cpu_ns, hotspot->cpu_ns);
	u64_add(&p->lines[hotspot->line].runtime_samples, hotspot->runtime_samples);
	u64_add(&p->lines[hotspot->line].runtime_ns, hotspot->runtime_ns);
}

/* A function's first instruction may belong to something that was inlined into it. */
static void add_function_line(struct profile *p, struct line_reader *reader, struct prof_function *f)
{
	struct prof_line line = { 0 };

	if (f->flags & SP_FUNCTION_UNBOUNDED)
		return;
	lines_find(reader, p, f->address, &line);
	lines_find_inlined(reader, p, f->address, &line);
	f->file = line.inlined_count ? line.inlined[line.inlined_count - 1].call_file : line.file;
	f->line = line.inlined_count ? line.inlined[line.inlined_count - 1].call_line : line.line;
}

/* FILE may be NULL: every hotspot still gets a line, if only the unknown one. */
static bool add_lines(struct profile *p, struct elf_file *file, const struct share *share)
{
	struct line_reader *reader = file ? lines_open(file) : NULL;
	struct index_map known[3] = { 0 };
	bool found = reader != NULL;

	for (uint32_t i = 0; i < share->hotspot_count; i++)
		add_hotspot_line(p, reader, known, share->hotspots[i]);
	for (uint32_t i = 0; reader && i < share->function_count; i++)
		add_function_line(p, reader, &p->functions[share->functions[i]]);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		index_map_free(&known[i]);
	lines_close(reader);
	return found;
}

static void list_unwatched(struct profile *p, struct elf_file *file, uint32_t index)
{
	struct prof_library *library = &p->libraries[index];
	struct prof_library recorded = *library;
	size_t count;
	const struct elf_function *functions = elf_file_functions(file, &count);

	recorded.name = library->soname;
	FOR_EACH (const struct elf_function, f, functions, count) {
		bool in_scope = (f->flags & SP_FUNCTION_EXPORTED) ||
		                p->store->library_sums[index].scope == SP_SCOPE_ALL;

		if (!f->name_count || (f->flags & SP_FUNCTION_PLT) || symbol_is_part(f->names[0]) ||
		    (in_scope && !p->functions_setting[0]))
			continue;
		if (prof_find_function(p, &recorded, f->address) == PROF_NONE)
			*PROF_APPEND(library->unwatched_symbols, library->unwatched_count) =
			        prof_intern(p, f->names[0]);
	}
}

static void resolve_library(struct profile *p, const struct prof_options *options, uint32_t index,
                            const struct share *share)
{
	struct prof_library *library = &p->libraries[index];
	struct file_lookup lookup = { library, &options->search, .file = NULL };
	bool has_file = !(library->flags & (SP_LIBRARY_RECORDER | SP_LIBRARY_ANONYMOUS));
	bool lists_unwatched =
	        options->unwatched && (library->flags & SP_LIBRARY_CHOSEN) && share->function_count;
	bool wanted = share->lacks_names || lists_unwatched || (options->lines && share->function_count);

	if (has_file && wanted) {
		find_file(&lookup, options);
		library->symbols = lookup.other_build ? PROF_SYMBOLS_OTHER_BUILD : PROF_SYMBOLS_MISSING;
	}
	if (lookup.file) {
		library->symbols =
		        elf_file_has_symbol_table(lookup.file) ? PROF_SYMBOLS_FULL : PROF_SYMBOLS_STRIPPED;
		add_names(p, lookup.file, index, share);
		if (lists_unwatched)
			list_unwatched(p, lookup.file, index);
	}
	if (library->flags & SP_LIBRARY_PYTHON)
		library->has_lines = true;
	if (options->lines)
		library->has_lines |= add_lines(p, lookup.file, share);
	elf_file_close(lookup.file);
}

static struct share *divide_by_library(const struct profile *p)
{
	struct share *shares = prof_alloc(p->library_count, sizeof *shares);

	for (uint32_t i = 0; i < p->function_count; i++) {
		struct share *share = &shares[p->functions[i].library];

		*PROF_APPEND(share->functions, share->function_count) = i;
		share->lacks_names |= !p->functions[i].symbol;
	}
	for (uint32_t i = 0; i < p->hotspot_count; i++) {
		struct share *share = &shares[p->functions[p->hotspots[i].function].library];

		*PROF_APPEND(share->hotspots, share->hotspot_count) = i;
	}
	for (uint32_t i = 0; i < p->store->unbounded_count; i++) {
		const struct prof_hotspot *hotspot = &p->hotspots[p->store->unbounded[i].hotspot];
		struct share *share = &shares[p->functions[hotspot->function].library];

		*PROF_APPEND(share->unbounded, share->unbounded_count) = i;
	}
	return shares;
}

/* After a run in a container, every library here may be another build: say so once. */
static void warn_of_other_builds(struct profile *p)
{
	const struct prof_library *first = NULL;
	uint32_t count = 0;

	for (uint32_t i = 0; i < p->library_count; i++)
		if (p->libraries[i].selected && p->libraries[i].symbols == PROF_SYMBOLS_OTHER_BUILD &&
		    count++ == 0)
			first = &p->libraries[i];
	if (!first)
		return;

	AUTO_FREE char *others = prof_format(" (one of %u such files)", count);

	prof_warn(p,
	          "%s is another build than the one that was profiled%s, so no names or lines are taken from "
	          "it; "
	          "point --sysroot or --debug-dir at the original",
	          first->path, count > 1 ? others : "");
}

void symbols_resolve(struct profile *p, const struct prof_options *options)
{
	AUTO_FREE struct share *shares = divide_by_library(p);
	const char *servers = getenv("DEBUGINFOD_URLS");

	if (options->search.debuginfod && !(servers && servers[0]))
		prof_warn(p, "debuginfod has no server to ask; set DEBUGINFOD_URLS");
	for (uint32_t i = 0; i < p->library_count; i++) {
		prof_progress(options, "Reading symbols", i, p->library_count);
		resolve_library(p, options, i, &shares[i]);
		free(shares[i].functions);
		free(shares[i].hotspots);
		free(shares[i].unbounded);
	}
	warn_of_other_builds(p);
}
