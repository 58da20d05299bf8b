/* Chromium's Trace Event JSON, for Perfetto: a track for each thread, with its stacks and waits over time. */
#include "libprof/query/spans.h"
#include "libprof/util/index-map.h"
#include "libprof/util/memory.h"
#include "tools/print/json-writer.h"
#include "tools/print/page.h"
#include "tools/print/units.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"

enum {
	NS_PER_US = 1000,
	BEYOND_PIDS = 1 << 22,
};

struct trace {
	struct json json;
	const struct profile *p;
	char **labels;
	struct index_map pid_owners;
	uint32_t process, thread; /* the latest to be named */
	uint64_t pid;
};

static void begin_event(struct trace *t, const char *phase, const char *category, const char *name,
                        uint64_t us)
{
	json_begin_object(&t->json, NULL);
	json_string(&t->json, "ph", phase);
	json_string(&t->json, "cat", category);
	json_string(&t->json, "name", name);
	json_uint(&t->json, "pid", t->pid);
	json_uint(&t->json, "tid", t->p->threads[t->thread].tid);
	json_uint(&t->json, "ts", us);
}

static void write_name(struct trace *t, const char *what, const char *name)
{
	begin_event(t, "M", "__metadata", what, 0);
	json_begin_object(&t->json, "args");
	json_string(&t->json, "name", name);
	json_end_object(&t->json);
	json_end_object(&t->json);
}

/* A viewer knows a process by its pid alone, which another host or an exec may have used too. */
static void name_process(struct trace *t, uint32_t index)
{
	const struct prof_process *process = &t->p->processes[index];
	bool own_pid = index_map_intern(&t->pid_owners, process->pid, 0, index) == index;
	AUTO_FREE char *name = prof_format(
	        "%s%s%s", process->rank == SP_NO_RANK ? "" : show_text("rank %d: ", process->rank).text,
	        process->command, own_pid ? "" : show_text(" (pid %u)", process->pid).text);

	t->process = index;
	t->pid = own_pid ? process->pid : (uint64_t)BEYOND_PIDS + index;
	write_name(t, "process_name", name);
}

static void name_thread(struct trace *t, uint32_t index)
{
	const struct prof_thread *thread = &t->p->threads[index];
	AUTO_FREE char *name = prof_format(
	        "%s%s", thread->name,
	        thread->threads > 1 ? show_text(" (%u threads in turn)", thread->threads).text : "");

	t->thread = index;
	if (thread->process != t->process)
		name_process(t, thread->process);
	write_name(t, "thread_name", name);
}

/* Whole microseconds add up exactly, so spans that end together still nest. */
static void write_span(struct trace *t, const struct span *span)
{
	const struct profile *p = t->p;
	uint64_t start_us = span->start_ns / NS_PER_US, end_us = span->end_ns / NS_PER_US;

	if (start_us == end_us)
		return;
	if (span->thread != t->thread)
		name_thread(t, span->thread);
	if (span->wait)
		begin_event(
		        t, "X", "wait",
		        show_text("blocked: %s", prof_wait_kind_name(p->waits[span->wait->wait].kind)).text,
		        start_us);
	else
		begin_event(t, "X", p->libraries[p->functions[span->function].library].name,
		            t->labels[span->function], start_us);
	json_uint(&t->json, "dur", end_us - start_us);
	if (span->wait) {
		json_begin_object(&t->json, "args");
		json_uint(&t->json, "blocked_ns", span->wait->ns);
		json_bool(&t->json, "estimated", span->wait->estimated);
		json_bool(&t->json, "open", span->wait->open);
		json_end_object(&t->json);
	}
	json_end_object(&t->json);
}

bool write_trace(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct profile *p = report->profile;
	struct trace t = { .json = { .out = out }, .p = p, .process = PROF_NONE, .thread = PROF_NONE };
	size_t count;
	AUTO_FREE struct span *spans = spans_make(report->selection, &count);

	if (!count && p->history.missing)
		return prof_fail(err, p->path, "has no history to draw: %s", p->history.missing);
	if (!count && !p->empty)
		complain("the trace is empty: no sample and no wait has the chosen functions on its stack");
	t.labels = labels_new(p);
	json_begin_object(&t.json, NULL);
	json_begin_array(&t.json, "traceEvents");
	for (size_t i = 0; i < count; i++)
		write_span(&t, &spans[i]);
	json_end_array(&t.json);
	json_string(&t.json, "displayTimeUnit", "ms");
	json_begin_object(&t.json, "otherData");
	json_string(&t.json, "exporter", "soprof " PACKAGE_VERSION);
	json_string(&t.json, "command", p->command);
	json_uint(&t.json, "resolution_ns", p->history.resolution_ns);
	json_uint(&t.json, "sample_period_ns", p->sample_period_ns);
	json_end_object(&t.json);
	json_end_object(&t.json);
	labels_free(t.labels);
	index_map_free(&t.pid_owners);
	return true;
}
