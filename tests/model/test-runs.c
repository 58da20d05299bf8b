/* Several processes: what stays exact, ranks, filters, windows, empty reports, and runs on disk. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/read/file.h"
#include "libprof/read/runs.h"
#include "libprof/shared/staging.h"
#include "tests/lib/profile-writer.h"
#include "tests/lib/unit.h"

static struct writer working(uint32_t pid, uint64_t calls, enum sp_reason reason)
{
	struct writer w = writer_start(pid);
	sp_ref work = writer_function(&w, 16, "work", reason);

	if (calls)
		writer_calls(&w, w.main, work, calls, (int64_t)(calls * MS));
	SAMPLES(&w, calls + 1, w.main, work, work);
	return w;
}

static void save(struct writer w, const char *folder)
{
	AUTO_FREE char *name = prof_format("host-%u" SP_SUFFIX, w.header->pid);

	writer_save(&w, folder, name);
	writer_free(&w);
}

static void write_text(const char *folder, const char *name, char *text)
{
	writer_save(&(struct writer){ .header = (void *)text, .size = strlen(text) }, folder, name);
}

static void assert_work(const char *path, const struct prof_options *options, uint64_t calls,
                        enum prof_counted counted)
{
	struct profile *p = load_path(path, options);

	assert_int_equal(function_named(p, "work")->calls, calls);
	assert_int_equal(function_named(p, "work")->counted, counted);
	prof_free(p);
}

static void assert_refused(const char *path, const char *part)
{
	struct prof_error err;

	assert_null(prof_load((struct prof_strings){ &path, 1 }, &(struct prof_options){ 0 }, &err));
	assert_non_null(strstr(err.message, part));
}

static void test_one_failed_patch_spoils_the_sum(void **state)
{
	save(working(1, 0, SP_TOO_SHORT), *state);
	assert_work(*state, NULL, 0, PROF_COUNTED_NONE);
	save(working(2, 5, SP_EXACT), *state);
	assert_work(*state, NULL, 5, PROF_COUNTED_PARTIAL);
}

static void test_a_narrower_scope_spoils_the_sum(void **state)
{
	struct writer bound = writer_start(3);

	save(working(1, 5, SP_EXACT), *state);
	save(writer_start(2), *state);
	assert_work(*state, NULL, 5, PROF_COUNTED_EXACT);
	bound.header->scope = SP_SCOPE_BOUND;
	save(bound, *state);
	assert_work(*state, NULL, 5, PROF_COUNTED_PARTIAL);
}

static void test_losses_are_told(void **state)
{
	for (int kind = 0; kind < SP_LOSS_KINDS; kind++) {
		struct writer w = working(1, 5, SP_EXACT);
		bool spoils = kind == SP_LOST_CALL_SITES || kind == SP_LOST_CHILDREN ||
		              kind == SP_LOST_RECORDS || kind == SP_LOST_OWN_THREAD;

		w.header->lost[kind] = 4711;
		save(w, *state);

		struct profile *p = load_path(*state, NULL);

		assert_true(has_warning(p, "4711 "));
		assert_int_equal(function_named(p, "work")->counted,
		                 spoils ? PROF_COUNTED_PARTIAL : PROF_COUNTED_EXACT);
		prof_free(p);
	}
}

static void test_an_unreadable_process_spoils_the_sum(void **state)
{
	AUTO_FREE char *fifo = path_join(*state, "fifo.soprof");

	write_text(*state, "empty.soprof", "");
	assert_refused(*state, "its profiles are empty");
	save(working(1, 5, SP_EXACT), *state);
	assert_work(*state, NULL, 5, PROF_COUNTED_EXACT);
	assert_int_equal(mkfifo(fifo, S_IRWXU), 0);
	assert_work(*state, NULL, 5, PROF_COUNTED_PARTIAL);
}

static void test_builds_are_kept_apart_and_copies_merged(void **state)
{
	struct writer w = working(1, 5, SP_EXACT);

	for (uint8_t build = 0; build < 3; build++) {
		struct sp_library *copy = writer_at(&w, writer_library(&w, "libbar.so", SP_LIBRARY_CHOSEN));

		copy->build_id[0] = build / 2;
		writer_calls(&w, w.main, writer_function(&w, 16, build / 2 ? "new" : "old", SP_EXACT), 10,
		             10);
	}
	save(w, *state);

	struct profile *p = load_path(*state, NULL);

	assert_int_equal(function_named(p, "old")->calls, 20);
	assert_int_equal(function_named(p, "new")->calls, 10);
	assert_string_equal(p->libraries[function_named(p, "new")->library].build_id, "0101");
	prof_free(p);
}

static void test_ranks(void **state)
{
	static const struct {
		int32_t rank;
		uint64_t calls;
	} processes[] = { { 2, 30 }, { 0, 10 }, { SP_NO_RANK, 900 }, { 1, 40 }, { 2, 20 }, { 3, 20 } };

	for (uint32_t i = 0; i < ARRAY_SIZE(processes); i++) {
		struct writer w = working(i + 1, processes[i].calls, SP_EXACT);

		w.header->rank = processes[i].rank;
		if (processes[i].rank != 1)
			writer_calls(&w, w.main, writer_function(&w, 32, "barrier", SP_EXACT), 4, 10);
		save(w, *state);
	}

	struct profile *p = load_path(*state, NULL);
	const struct prof_rank_spread *work = function_named(p, "work")->ranks;

	assert_int_equal(p->ranks, 4);
	assert_memory_equal(&work->calls, (&(struct prof_spread){ 10, 30, 50, 0, 2 }), sizeof work->calls);
	assert_int_equal(work->wall_total_ns.max, 50 * MS);
	assert_int_equal(work->cpu_total_ns.max, 52 * MS);
	assert_memory_equal(&function_named(p, "barrier")->ranks->calls,
	                    (&(struct prof_spread){ 0, 4, 8, 1, 2 }), sizeof work->calls);
	prof_free(p);
	assert_work(*state, &(struct prof_options){ .ranks = { (long[]){ 2, 3 }, 2 } }, 70,
	            PROF_COUNTED_EXACT);
	assert_work(*state, &(struct prof_options){ .pids = { (long[]){ 4 }, 1 } }, 40, PROF_COUNTED_EXACT);
}

static void test_threads(void **state)
{
	struct writer w = working(1, 5, SP_EXACT);

	writer_thread(&w, 77, "sixteen-letters!");
	writer_calls(&w, w.main, writer_function(&w, 16, "work", SP_EXACT), 8, 10);
	save(w, *state);
	assert_work(*state, &(struct prof_options){ .threads = { (const char *[]){ "77" }, 1 } }, 8,
	            PROF_COUNTED_EXACT);
	assert_work(*state, &(struct prof_options){ .threads = { (const char *[]){ "a*" }, 1 } }, 5,
	            PROF_COUNTED_EXACT);

	struct profile *p = load_path(*state, &(struct prof_options){ .split = true });

	assert_string_equal(p->threads[1].name, "sixteen-letters!");
	assert_int_equal(p->function_share_count, 2);
	assert_int_equal(p->function_shares[1].thread, 1);
	assert_int_equal(p->function_shares[1].calls, 8);
	assert_int_equal(p->arc_shares[0].wall.ns, 5 * MS);
	prof_free(p);
}

static void assert_empty(const char *path, struct prof_options options, enum prof_empty cause,
                         const char *part)
{
	struct profile *p = load_path(path, &options);

	assert_int_equal(p->empty, cause);
	assert_non_null(strstr(p->empty_message, part));
	prof_free(p);
}

static void test_an_empty_report_names_its_cause(void **state)
{
	struct writer w = working(1, 5, SP_EXACT);

	writer_library(&w, "libidle.so.2", SP_LIBRARY_CHOSEN);
	writer_library(&w, "libshunned.so", 0);
	writer_text(&w, SP_TEXT_LIBS, "-shunned");
	save(w, *state);
	assert_empty(*state, (struct prof_options){ .library = "foo" }, PROF_NOT_EMPTY, "");
	assert_empty(*state, (struct prof_options){ .library = "libfooo.so" }, PROF_EMPTY_NOT_LOADED,
	             "closest: libfoo.so.1");
	assert_empty(*state, (struct prof_options){ .library = "idle" }, PROF_EMPTY_NOT_CALLED,
	             "libidle.so.2 was loaded but never called");
	assert_empty(*state, (struct prof_options){ .library = "shunned" }, PROF_EMPTY_EXCLUDED,
	             "SOPROF_LIBS=-shunned");
	assert_empty(*state, (struct prof_options){ .pids = { (long[]){ 9 }, 1 } }, PROF_EMPTY_FILTERED,
	             "no process");
}

static int lock_as_running(const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	int fd = open(path, O_RDONLY);

	assert_int_equal(flock(fd, LOCK_EX), 0);
	return fd;
}

static void test_a_window_leaves_out_what_came_before(void **state)
{
	const char *folder = *state;
	struct writer w = writer_start(1), child = working(3, 4, SP_EXACT);
	sp_ref work = writer_function(&w, 16, "work", SP_EXACT),
	       serve = writer_function(&w, 32, "serve", SP_EXACT);
	struct sp_tally *calls = writer_calls(&w, serve, work, 100, 500 * MS),
	                *open = writer_calls(&w, w.main, serve, 0, 0);
	struct sp_context *stack = SAMPLES(&w, 400, w.main, serve, work);
	struct prof_error err;

	/* It starts in the future, so that its own clock and not the present says how long it has run. */
	w.header->start_unix_ns = unix_now_ns() + 1000 * NS_PER_SECOND;
	w.header->end = SP_END_UNKNOWN;
	open->calls = 1;
	open->open_since = WRITER_START_TICKS;
	writer_save(&w, folder, "server.soprof");
	save(working(2, 1000, SP_EXACT), folder);

	int lock = lock_as_running(folder, "server.soprof");
	struct prof_snapshot *snapshot = prof_snapshot_take((struct prof_strings){ &folder, 1 }, &err);

	assert_empty(folder, (struct prof_options){ .since = snapshot }, PROF_EMPTY_IDLE, "in this span");
	calls->calls = calls->timed = calls->weight = 130;
	calls->total += 60 * MS;
	stack->periods += 50;
	w.header->elapsed_ns += 2000 * MS;
	writer_save(&w, folder, "server.soprof");
	child.header->start_unix_ns = w.header->start_unix_ns;
	save(child, folder);

	struct profile *p = load_path(folder, &(struct prof_options){ .since = snapshot });

	assert_int_equal(p->process_count, 2);
	assert_int_equal(p->running, 1);
	assert_int_equal(function_named(p, "work")->calls, 34);
	assert_int_equal(function_named(p, "work")->wall_total.ns, 64 * MS);
	assert_int_equal(function_named(p, "work")->cpu_self_ns, 55 * MS);
	assert_int_equal(function_named(p, "serve")->calls, 0);
	assert_int_equal(function_named(p, "serve")->wall_total.ns, 2000 * MS);
	prof_free(p);
	prof_snapshot_free(snapshot);
	writer_free(&w);
	close(lock);
}

static void test_the_newest_run_is_read(void **state)
{
	AUTO_FREE char *newer = path_join(*state, "a"), *older = path_join(*state, "b");
	AUTO_FREE char *other_user = path_join(*state, "a+uid65534"), *refused = path_join(*state, "c");
	struct prof_runs runs;
	struct prof_error err;

	assert_refused(*state, "holds no profile");
	assert_refused(newer, "does not exist");
	save(working(20, 2, SP_EXACT), newer);
	save(working(21, 3, SP_EXACT), other_user);
	save(working(10, 100, SP_EXACT), older);
	assert_work(*state, NULL, 5, PROF_COUNTED_EXACT);
	write_text(refused, "not-recorded.txt", "./app is linked statically\n");
	assert_refused(*state, "nothing was recorded: ./app is linked statically");

	assert_true(prof_list_runs(*state, &runs, &err));
	assert_int_equal(runs.count, 3);
	assert_string_equal(runs.at[0].path, older);
	assert_string_equal(runs.at[0].command, "./app --fast");
	assert_string_equal(runs.at[0].ending, "exited with status 0");
	assert_int_equal(runs.at[1].processes, 2);
	assert_string_equal(runs.at[2].ending, "not recorded");
	prof_runs_free(&runs);
}

static void test_a_run_killed_as_it_started_is_still_the_newest(void **state)
{
	AUTO_FREE char *older = path_join(*state, "a"), *killed = path_join(*state, "b");

	save(working(10, 100, SP_EXACT), older);
	write_text(killed, "host-11.soprof", "");
	assert_refused(*state, "killed as it started");
}

static void test_runs_are_laid_end_to_end(void **state)
{
	AUTO_FREE char *first = path_join(*state, "a"), *second = path_join(*state, "b");
	struct writer late = working(2, 3, SP_EXACT);
	struct prof_error err;

	late.header->start_unix_ns += 86400 * NS_PER_SECOND;
	save(working(1, 2, SP_EXACT), first);
	save(late, second);

	struct profile *p = prof_load((struct prof_strings){ (const char *[]){ first, second }, 2 },
	                              &(struct prof_options){ 0 }, &err);

	assert_int_equal(p->runs, 2);
	assert_int_equal(p->elapsed_ns, 20 * NS_PER_SECOND);
	assert_int_equal(function_named(p, "work")->calls, 5);
	prof_free(p);
}

static void test_collect_takes_only_what_has_ended(void **state)
{
	AUTO_FREE char *run = path_join(*state, "job");
	AUTO_FREE char *own = prof_format("%s/soprof-%u", (char *)*state, (unsigned)geteuid());
	struct prof_collected result;
	struct prof_error err;
	struct stat status;

	assert_int_equal(mkdir(run, S_IRWXU) | mkdir(own, S_IRWXU) | stat(run, &status), 0);

	AUTO_FREE char *place = prof_format("%s/%jx-job", own, (uintmax_t)status.st_ino);

	setenv(STAGING_VARIABLE, *state, true);
	save(working(1, 2, SP_EXACT), place);
	save(working(2, 3, SP_EXACT), place);

	int lock = lock_as_running(place, "host-2.soprof");

	assert_true(prof_collect(*state, &result, &err));
	assert_true(result.copied == 1 && result.running == 1);
	assert_work(run, NULL, 2, PROF_COUNTED_EXACT);
	close(lock);
	assert_true(prof_collect(run, &result, &err));
	assert_true(result.copied == 1 && result.running == 0);
	assert_work(run, NULL, 5, PROF_COUNTED_EXACT);
	assert_int_not_equal(access(place, F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FOLDER_TEST(test_one_failed_patch_spoils_the_sum),
		FOLDER_TEST(test_a_narrower_scope_spoils_the_sum),
		FOLDER_TEST(test_losses_are_told),
		FOLDER_TEST(test_an_unreadable_process_spoils_the_sum),
		FOLDER_TEST(test_builds_are_kept_apart_and_copies_merged),
		FOLDER_TEST(test_ranks),
		FOLDER_TEST(test_threads),
		FOLDER_TEST(test_an_empty_report_names_its_cause),
		FOLDER_TEST(test_a_window_leaves_out_what_came_before),
		FOLDER_TEST(test_the_newest_run_is_read),
		FOLDER_TEST(test_a_run_killed_as_it_started_is_still_the_newest),
		FOLDER_TEST(test_runs_are_laid_end_to_end),
		FOLDER_TEST(test_collect_takes_only_what_has_ended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
