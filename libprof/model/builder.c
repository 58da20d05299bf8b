#include "libprof/model/builder.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/model/store.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	WARNINGS_MAX = 100, /* a job of many ranks may have one to give for each */
};

struct profile *prof_new(void)
{
	struct profile *p = prof_alloc(1, sizeof *p);

	p->store = prof_alloc(1, sizeof *p->store);
	p->path = p->command = p->libs_setting = p->functions_setting = p->empty_message = "";
	p->no_waits_reason = "this kind of file holds none; record with soprof";
	p->first_context = PROF_NONE;
	return p;
}

const char *prof_intern(struct profile *p, const char *text)
{
	return pool_intern(&p->store->pool, text ? text : "", text ? strlen(text) : 0);
}

const char *prof_intern_format(struct profile *p, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = prof_vformat(format, arguments);
	va_end(arguments);
	return prof_intern(p, text);
}

void prof_warn(struct profile *p, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = prof_vformat(format, arguments);
	va_end(arguments);

	const char *warning = prof_intern(p, text);
	uint32_t known = (uint32_t)p->store->warnings.count;

	if (index_map_intern(&p->store->warnings, (uintptr_t)warning, 0, known) != known)
		return;
	if (p->warning_count < WARNINGS_MAX)
		*PROF_APPEND(p->warnings, p->warning_count) = warning;
	else
		p->store->warnings_left_out++;
}

/* A build is one library wherever it lies: containers and hosts may give it different paths. */
static const char *identity_of(struct profile *p, const struct prof_library *like)
{
	if (like->build_id && like->build_id[0])
		return prof_intern_format(p, "%s\n%s", like->name, like->build_id);
	return prof_intern_format(p, "%s\n%s\n%ju\n%jd", like->name, like->path ? like->path : "",
	                          (uintmax_t)like->file_size, (intmax_t)like->file_mtime);
}

uint32_t prof_add_library(struct profile *p, const struct prof_library *like)
{
	struct prof_store *store = p->store;
	uint32_t index =
	        index_map_intern(&store->libraries, (uintptr_t)identity_of(p, like), 0, p->library_count);

	if (index == p->library_count) {
		store->library_sums = prof_grow(store->library_sums, index, sizeof *store->library_sums);
		store->library_sums[index].scope = SP_SCOPE_ALL;
		*PROF_APPEND(p->libraries, p->library_count) = (struct prof_library){
			.name = prof_intern(p, like->name),
			.soname = prof_intern(p, like->name),
			.path = prof_intern(p, like->path),
			.build_id = prof_intern(p, like->build_id),
			.code_start = like->code_start,
			.code_end = like->code_end,
			.file_size = like->file_size,
			.file_mtime = like->file_mtime,
		};
	}
	p->libraries[index].flags |= like->flags;
	return index;
}

uint32_t prof_add_function(struct profile *p, uint32_t library, uint64_t address, uint32_t size,
                           unsigned flags)
{
	struct prof_store *store = p->store;
	uint32_t owner = library << 1 | ((flags & SP_FUNCTION_UNBOUNDED) != 0);
	uint32_t index = index_map_intern(&store->functions, address, owner, p->function_count);

	if (index == p->function_count) {
		store->function_sums = prof_grow(store->function_sums, index, sizeof *store->function_sums);
		store->function_sums[index].watched_scope = SP_SCOPE_ALL;
		*PROF_APPEND(p->functions, p->function_count) =
		        (struct prof_function){ .library = library, .address = address, .cycle = PROF_NONE };
	}

	struct prof_function *f = &p->functions[index];

	f->flags |= flags;
	if (size > f->size)
		f->size = size;
	return index;
}

uint32_t prof_find_function(struct profile *p, const struct prof_library *library, uint64_t address)
{
	uint32_t index = index_map_find(&p->store->libraries, (uintptr_t)identity_of(p, library), 0);

	return index == PROF_NONE ? PROF_NONE : index_map_find(&p->store->functions, address, index << 1);
}

void prof_add_name(struct profile *p, uint32_t function, const char *symbol)
{
	struct prof_function *f = &p->functions[function];

	if (!symbol[0] || (f->symbol && strcmp(f->symbol, symbol) == 0))
		return;
	symbol = prof_intern(p, symbol);
	if (!f->symbol)
		f->symbol = symbol;
	else if (index_map_intern(&p->store->names, (uintptr_t)symbol, function, f->alias_count) ==
	         f->alias_count)
		*PROF_APPEND(f->aliases, f->alias_count) = symbol;
}

uint32_t prof_add_outside(struct profile *p)
{
	static const char name[] = "<outside>";
	uint32_t library =
	        prof_add_library(p, &(struct prof_library){ .name = name, .flags = SP_LIBRARY_ANONYMOUS });
	uint32_t function = prof_add_function(p, library, 0, 0, SP_FUNCTION_UNBOUNDED);

	prof_add_name(p, function, name);
	prof_set_watched(p, function, "it stands for the callers that the file does not name");
	return function;
}

void prof_set_watched(struct profile *p, uint32_t function, const char *reason)
{
	if (!reason)
		p->store->function_sums[function].watched = true;
	else if (!p->functions[function].reason)
		p->functions[function].reason = prof_intern(p, reason);
}

uint32_t prof_find_arc(const struct profile *p, uint32_t caller, uint32_t callee, bool tail_call)
{
	return index_map_find(&p->store->arcs, index_pair(caller, callee), tail_call);
}

uint32_t prof_arc_into(const struct profile *p, const struct prof_context *node)
{
	if (node->parent == PROF_NONE)
		return PROF_NONE;

	uint32_t caller = p->contexts[node->parent].function;
	uint32_t arc = prof_find_arc(p, caller, node->function, false);

	return arc != PROF_NONE ? arc : prof_find_arc(p, caller, node->function, true);
}

uint32_t prof_add_arc(struct profile *p, uint32_t caller, uint32_t callee, bool tail_call)
{
	struct prof_store *store = p->store;
	uint32_t index = index_map_intern(&store->arcs, index_pair(caller, callee), tail_call, p->arc_count);

	if (index == p->arc_count) {
		store->arc_sums = prof_grow(store->arc_sums, index, sizeof *store->arc_sums);
		*PROF_APPEND(p->arcs, p->arc_count) =
		        (struct prof_arc){ .caller = caller, .callee = callee, .tail_call = tail_call };
	}
	return index;
}

uint32_t prof_add_calls(struct profile *p, uint32_t caller, uint32_t callee, bool tail_call, uint64_t calls)
{
	uint32_t arc = prof_add_arc(p, caller, callee, tail_call);

	u64_add(&p->arcs[arc].calls, calls);
	u64_add(&p->functions[callee].calls, calls);
	return arc;
}

uint32_t prof_find_context(const struct profile *p, uint32_t thread, uint32_t parent, uint32_t function,
                           bool cut)
{
	return index_map_find(&p->store->contexts, index_pair(thread, parent), function << 1 | cut);
}

uint32_t prof_add_context(struct profile *p, uint32_t thread, uint32_t parent, uint32_t function, bool cut)
{
	uint32_t index = index_map_intern(&p->store->contexts, index_pair(thread, parent),
	                                  function << 1 | cut, p->context_count);

	if (index == p->context_count)
		*PROF_APPEND(p->contexts, p->context_count) = (struct prof_context){
			.function = function,
			.parent = parent,
			.first_child = PROF_NONE,
			.next_sibling = PROF_NONE,
			.thread = thread,
			.cut = cut,
		};
	return index;
}

uint32_t prof_add_hotspot(struct profile *p, uint32_t function, uint64_t address)
{
	uint32_t index = index_map_intern(&p->store->hotspots, address, function, p->hotspot_count);

	if (index == p->hotspot_count)
		*PROF_APPEND(p->hotspots, p->hotspot_count) =
		        (struct prof_hotspot){ .function = function, .line = PROF_NONE, .address = address };
	return index;
}

uint32_t prof_add_wait(struct profile *p, uint32_t context, enum sp_wait_kind kind)
{
	uint32_t index = index_map_intern(&p->store->waits, context, kind, p->wait_count);

	if (index == p->wait_count)
		*PROF_APPEND(p->waits, p->wait_count) =
		        (struct prof_wait){ .context = context, .kind = kind };
	return index;
}

uint32_t prof_add_io(struct profile *p, const char *path, enum sp_file_kind kind, uint32_t function)
{
	path = prof_intern(p, path);

	uint32_t index = index_map_intern(&p->store->ios, (uintptr_t)path, function, p->io_count);

	if (index == p->io_count)
		*PROF_APPEND(p->ios, p->io_count) =
		        (struct prof_io){ .path = path, .kind = kind, .function = function };
	return index;
}

void prof_add_flat_samples(struct profile *p, uint32_t function, uint64_t address, uint64_t samples,
                           uint64_t cpu_ns)
{
	uint32_t hotspot = prof_add_hotspot(p, function, address);
	uint32_t context = prof_add_context(p, PROF_NONE, PROF_NONE, function, false);

	u64_add(&p->hotspots[hotspot].samples, samples);
	u64_add(&p->hotspots[hotspot].cpu_ns, cpu_ns);
	u64_add(&p->contexts[context].self_ns, cpu_ns);
}
