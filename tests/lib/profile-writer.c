#include "tests/lib/profile-writer.h"

#include <elf.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libprof/read/file.h"
#include "tests/lib/unit.h"

enum {
	CAPACITY = 16 << 20,
};

void *writer_at(const struct writer *w, sp_ref ref)
{
	return (char *)w->header + (size_t)ref * SP_ALIGN;
}

sp_ref writer_add(struct writer *w, enum sp_type type, unsigned flags, size_t size)
{
	sp_ref ref = (sp_ref)(w->size / SP_ALIGN);

	size = (size + SP_ALIGN - 1) / SP_ALIGN * SP_ALIGN;
	assert_true(w->size + size <= CAPACITY);
	memset(writer_at(w, ref), 0, size);
	*(struct sp_record *)writer_at(w, ref) = (struct sp_record){ (uint32_t)size, type, (uint16_t)flags };
	w->size += size;
	return ref;
}

void writer_text(struct writer *w, enum sp_text_kind kind, const char *text)
{
	struct sp_text *record =
	        writer_at(w, writer_add(w, SP_TEXT, kind, sizeof *record + strlen(text) + 1));

	stpcpy(record->text, text);
}

sp_ref writer_library(struct writer *w, const char *name, unsigned flags)
{
	static const char folder[] = "/nowhere/";
	sp_ref ref = writer_add(w, SP_LIBRARY, flags,
	                        sizeof(struct sp_library) + 2 * strlen(name) + sizeof folder + 1);
	struct sp_library *library = writer_at(w, ref);

	library->build_id_size = 2;
	library->build_id[0] = 0xab;
	library->build_id[1] = 0x01;
	stpcpy(stpcpy(stpcpy(library->names, name) + 1, folder), name);
	return w->library = ref;
}

sp_ref writer_thread(struct writer *w, uint32_t tid, const char *name)
{
	struct sp_thread *thread = writer_at(w, w->thread = writer_add(w, SP_THREAD, 0, sizeof *thread));

	thread->tid = tid;
	thread->threads = 1;
	memcpy(thread->name, name, strnlen(name, sizeof thread->name));
	return w->thread;
}

sp_ref writer_function(struct writer *w, uint64_t address, const char *name, enum sp_reason reason)
{
	sp_ref ref = writer_add(w, SP_FUNCTION, reason == SP_NOT_EXPORTED ? 0 : SP_FUNCTION_EXPORTED,
	                        offsetof(struct sp_function, names) + strlen(name) + 2);
	struct sp_function *function = writer_at(w, ref);

	function->address = address;
	function->size = 16;
	function->library = w->library;
	function->reason = reason;
	stpcpy(function->names, name);
	return ref;
}

struct writer writer_start(uint32_t pid)
{
	struct writer w = { .header = prof_resize(NULL, CAPACITY, 1), .size = sizeof *w.header };

	*w.header = (struct sp_header){
		.version = SP_VERSION,
		.header_size = sizeof *w.header,
		.machine = EM_AARCH64,
		.scope = SP_SCOPE_EXPORTED,
		.timing = SP_TIMING_AUTO,
		.end = SP_END_EXIT,
		.rank = SP_NO_RANK,
		.pid = pid,
		.start_unix_ns = 1000000 * NS_PER_SECOND + pid,
		.start_ticks = WRITER_START_TICKS,
		.elapsed_ns = 10 * NS_PER_SECOND,
		.ns_per_tick = 1ULL << 32,
		.sample_period_ns = MS,
	};
	memcpy(w.header->magic, SP_MAGIC, sizeof w.header->magic);
	writer_text(&w, SP_TEXT_COMMAND, "./app --fast");
	writer_thread(&w, pid, "app");
	w.program = writer_library(&w, "app", SP_LIBRARY_PROGRAM);
	w.main = writer_function(&w, 0x1000, "main", SP_LIBRARY_NOT_CHOSEN);
	writer_library(&w, "libfoo.so.1", SP_LIBRARY_CHOSEN);
	return w;
}

void writer_free(struct writer *w)
{
	free(w->header);
}

struct sp_tally *writer_calls(struct writer *w, sp_ref caller, sp_ref callee, uint64_t calls,
                              int64_t total_ns)
{
	sp_ref site_ref = writer_add(w, SP_SITE, 0, sizeof(struct sp_site));
	struct sp_site *site = writer_at(w, site_ref);
	struct sp_tally *tally = writer_at(w, writer_add(w, SP_TALLY, 0, sizeof *tally));

	site->caller = caller;
	site->callee = callee;
	tally->thread = w->thread;
	tally->site = site_ref;
	tally->calls = tally->timed = tally->weight = calls;
	tally->total = total_ns;
	return tally;
}

struct sp_durations *writer_children(struct writer *w, sp_ref function, int64_t children_ns)
{
	struct sp_durations *durations = writer_at(w, writer_add(w, SP_DURATIONS, 0, sizeof *durations));

	durations->thread = w->thread;
	durations->function = function;
	durations->children = children_ns;
	return durations;
}

struct sp_context *writer_samples(struct writer *w, uint64_t samples, const sp_ref *stack)
{
	sp_ref parent = w->thread;

	for (; *stack; stack++) {
		sp_ref ref = writer_add(w, SP_CONTEXT, 0, sizeof(struct sp_context));
		struct sp_context *node = writer_at(w, ref);

		node->parent = parent;
		node->function = *stack;
		parent = ref;
	}

	struct sp_context *leaf = writer_at(w, parent);
	const struct sp_function *function = writer_at(w, leaf->function);
	struct sp_hotspot *hotspot = writer_at(w, writer_add(w, SP_HOTSPOT, 0, sizeof *hotspot));
	struct sp_timeline *timeline = writer_at(w, writer_add(w, SP_TIMELINE, 0, sizeof *timeline));

	hotspot->thread = timeline->thread = w->thread;
	hotspot->function = leaf->function;
	hotspot->address = function->address + 4;
	leaf->periods = hotspot->periods = hotspot->samples = samples;
	timeline->library = function->library;
	timeline->shift = 28;
	timeline->periods[0][3] = (uint32_t)samples;
	return leaf;
}

void writer_seal(struct writer *w)
{
	w->header->checksum = 0;
	w->header->sealed_size = w->size;
	w->header->checksum = sp_checksum(sp_checksum_add(0, writer_at(w, 0), w->size / sizeof(uint64_t)));
}

void writer_save(const struct writer *w, const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);

	mkdir(folder, S_IRWXU);

	FILE *file = fopen(path, "w");

	assert_non_null(file);
	assert_int_equal(fwrite(w->header, 1, w->size, file), w->size);
	assert_int_equal(fclose(file), 0);
}

static struct prof_options without_files(const struct prof_options *options)
{
	struct prof_options chosen = options ? *options : (struct prof_options){ 0 };

	chosen.profile_only = true;
	return chosen;
}

static struct profile *checked(struct profile *p, const struct prof_error *err)
{
	if (!p) {
		fail_msg("%s", err->message);
		abort();
	}
	check_model(p);
	return p;
}

struct profile *writer_load(const struct writer *w, const struct prof_options *options)
{
	struct prof_options chosen = without_files(options);
	struct prof_error err;

	return checked(prof_load_bytes("made.soprof", w->header, w->size, &chosen, &err), &err);
}

struct profile *load_path(const char *path, const struct prof_options *options)
{
	struct prof_options chosen = without_files(options);
	struct prof_error err;

	return checked(prof_load((struct prof_strings){ &path, 1 }, &chosen, &err), &err);
}

const struct prof_function *function_named(const struct profile *p, const char *id)
{
	for (uint32_t i = 0; i < p->function_count; i++)
		if (strcmp(p->functions[i].id, id) == 0)
			return &p->functions[i];
	fail_msg("no function %s", id);
	abort();
}

const struct prof_arc *arc_between(const struct profile *p, const char *caller, const char *callee)
{
	const struct prof_indexes *arcs = &function_named(p, caller)->callees;

	for (uint32_t i = 0; i < arcs->count; i++)
		if (strcmp(p->functions[p->arcs[arcs->at[i]].callee].id, callee) == 0)
			return &p->arcs[arcs->at[i]];
	fail_msg("no arc from %s to %s", caller, callee);
	abort();
}

bool has_warning(const struct profile *p, const char *part)
{
	for (uint32_t i = 0; i < p->warning_count; i++)
		if (strstr(p->warnings[i], part))
			return true;
	return false;
}

static void check_function(const struct profile *p, uint32_t index)
{
	const struct prof_function *f = &p->functions[index];
	uint64_t calls = 0;

	assert_true(f->library < p->library_count);
	assert_true(f->id && f->name && f->short_name && f->scope && f->reason);
	assert_int_equal(f->counted == PROF_COUNTED_EXACT, f->reason[0] == '\0');
	assert_false(f->counted == PROF_COUNTED_NONE && f->calls);
	assert_true(f->wall_self.ns <= f->wall_total.ns);
	assert_true(f->waiting.ns <= f->wall_total.ns);
	assert_true(f->cpu_self_ns <= f->cpu_total_ns && f->cpu_total_ns <= p->cpu_ns);
	assert_true(f->cycle == PROF_NONE || f->cycle < p->cycle_count);
	for (uint32_t i = 0; i < f->callers.count; i++) {
		assert_int_equal(p->arcs[f->callers.at[i]].callee, index);
		u64_add(&calls, p->arcs[f->callers.at[i]].calls);
	}
	assert_true(calls == f->calls || (p->callers_sampled && calls < f->calls));
	for (uint32_t i = 0; i < f->callees.count; i++)
		assert_int_equal(p->arcs[f->callees.at[i]].caller, index);
}

static void check_context(const struct profile *p, uint32_t index)
{
	const struct prof_context *node = &p->contexts[index];
	uint64_t total_ns = node->self_ns;

	assert_true(node->function < p->function_count);
	assert_true(node->parent == PROF_NONE || node->parent < index);
	assert_true(p->split ? node->thread < p->thread_count : node->thread == PROF_NONE);
	for (uint32_t child = node->first_child; child != PROF_NONE; child = p->contexts[child].next_sibling)
		u64_add(&total_ns, p->contexts[child].total_ns);
	assert_int_equal(total_ns, node->total_ns);
}

void check_model(const struct profile *p)
{
	for (uint32_t i = 0; i < p->function_count; i++)
		check_function(p, i);
	for (uint32_t i = 0; i < p->context_count; i++)
		check_context(p, i);
	for (uint32_t i = 0; i < p->thread_count; i++) {
		assert_true(p->threads[i].process < p->process_count);
		assert_true(p->threads[i].start_ns <= p->threads[i].end_ns);
	}
	assert_true(p->bucket_count <= PROF_TIMELINE_BUCKETS);
	assert_int_equal(p->empty == PROF_NOT_EMPTY, p->empty_message[0] == '\0');
}

int make_folder(void **state)
{
	*state = path_join(getenv("TMPDIR") ?: "/tmp", "soprof test-XXXXXX");
	return mkdtemp(*state) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	return remove(path);
}

int remove_folder(void **state)
{
	AUTO_FREE char *path = *state;

	return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
