/* tests/lib/profile-writer.h: makes *.soprof files whose right reading is known. One tick is one nanosecond,
 * one sample period a millisecond, and the process exits after ten seconds unless its header is changed. */
#ifndef TESTS_UNIT_PROFILE_WRITER_H
#define TESTS_UNIT_PROFILE_WRITER_H

#include "libprof/read/load.h"
#include "libprof/util/numbers.h"

#define MS NS_PER_MS
#define WRITER_START_TICKS 5000

/* Records never move, so pointers to them stay good. */
struct writer {
	struct sp_header *header;
	size_t size;
	sp_ref thread;        /* gets the tallies and samples; at first the main thread */
	sp_ref program, main; /* "app" and its main, which are not counted */
	sp_ref library;       /* gets the functions; at first "libfoo.so.1" */
};

struct writer writer_start(uint32_t pid);
void writer_free(struct writer *w);

void *writer_at(const struct writer *w, sp_ref ref);
sp_ref writer_add(struct writer *w, enum sp_type type, unsigned flags, size_t size);
void writer_text(struct writer *w, enum sp_text_kind kind, const char *text);
sp_ref writer_library(struct writer *w, const char *name, unsigned flags);
sp_ref writer_thread(struct writer *w, uint32_t tid, const char *name);

/* NAME may be "" for none. */
sp_ref writer_function(struct writer *w, uint64_t address, const char *name, enum sp_reason reason);

/* CALLS that were all timed and took TOTAL_NS together. */
struct sp_tally *writer_calls(struct writer *w, sp_ref caller, sp_ref callee, uint64_t calls,
                              int64_t total_ns);
struct sp_durations *writer_children(struct writer *w, sp_ref function, int64_t children_ns);

/* SAMPLES with STACK, which is outermost first and ends in 0. Returns the innermost node. */
struct sp_context *writer_samples(struct writer *w, uint64_t samples, const sp_ref *stack);
#define SAMPLES(w, count, ...) writer_samples(w, count, (const sp_ref[]){ __VA_ARGS__, 0 })

void writer_seal(struct writer *w);
void writer_save(const struct writer *w, const char *folder, const char *name);

/* These fail the test rather than return NULL. OPTIONS may be NULL. No library file is opened. */
struct profile *writer_load(const struct writer *w, const struct prof_options *options);
struct profile *load_path(const char *path, const struct prof_options *options);
const struct prof_function *function_named(const struct profile *p, const char *id);
const struct prof_arc *arc_between(const struct profile *p, const char *caller, const char *callee);

bool has_warning(const struct profile *p, const char *part);

/* Fails the test unless P keeps every promise of model.h. */
void check_model(const struct profile *p);

/* cmocka's set-up and tear-down for a test whose state is the path of an empty folder. */
int make_folder(void **state);
int remove_folder(void **state);
#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

#endif
