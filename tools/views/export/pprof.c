/* The gzipped protocol buffer of pprof. Function i of the profile is pprof's function and location i + 1. */
#define ZLIB_CONST
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "libprof/query/stacks.h"
#include "libprof/util/memory.h"
#include "tools/print/escape.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"
#include "tools/views/export/protobuf.h"

/* The field numbers of profile.proto, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,

	TYPE_NAME = 1,
	TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME = 3,
	FUNCTION_FILE = 4,
	FUNCTION_FIRST_LINE = 5,
};

enum {
	GZIP_WINDOW_BITS = 15 + 16,
	GZIP_MEMORY_LEVEL = 8,
};

/* CPU time is last, which older viewers take for the default. The first two have no stacks. */
enum sample_kind {
	CALLS,
	WALL_SELF,
	BLOCKED,
	WALL_STACKS,
	CPU,
	SAMPLE_KINDS
};

static const struct sample_type {
	const char *name, *unit;
	enum sort_key column; /* or SORT_DEFAULT for stacks */
	enum prof_measure measure;
} types[SAMPLE_KINDS] = {
	[CALLS] = { "calls", "count", .column = SORT_CALLS },
	[WALL_SELF] = { "wall", "nanoseconds", .column = SORT_WALL_SELF },
	[BLOCKED] = { "blocked", "nanoseconds", .measure = PROF_MEASURE_BLOCKED },
	[WALL_STACKS] = { "wall", "nanoseconds", .measure = PROF_MEASURE_WALL },
	[CPU] = { "cpu", "nanoseconds", .measure = PROF_MEASURE_CPU },
};

struct pprof {
	const struct profile *profile;
	struct message top;
	uint64_t string_count;
	bool has[SAMPLE_KINDS];
	enum sample_kind kind; /* of the samples that are being added */
};

/* Adds TEXT to the table of strings, and its index to M. */
static void add_text(struct pprof *pprof, struct message *m, unsigned field, const char *text)
{
	AUTO_FREE char *safe = printable(text);

	message_bytes(&pprof->top, PROFILE_STRING, safe, strlen(safe));
	message_number(m, field, pprof->string_count++);
}

static void add_type(struct pprof *pprof, unsigned field, const struct sample_type *type)
{
	struct message m = { 0 };

	add_text(pprof, &m, TYPE_NAME, type->name);
	add_text(pprof, &m, TYPE_UNIT, type->unit);
	message_nest(&pprof->top, field, &m);
}

static void add_sample(const struct stack *stack, void *context)
{
	struct pprof *pprof = context;
	const struct prof_function *innermost =
	        &pprof->profile->functions[stack->functions[stack->depth - 1]];
	struct message sample = { 0 }, part = { 0 };

	for (uint32_t i = stack->depth; i-- > 0;)
		message_varint(&part, stack->functions[i] + 1);
	message_nest(&sample, SAMPLE_LOCATIONS, &part);
	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
		if (pprof->has[kind])
			message_varint(&part, kind == pprof->kind ? stack->weight : 0);
	message_nest(&sample, SAMPLE_VALUES, &part);
	if (pprof->kind == WALL_SELF) {
		add_text(pprof, &part, LABEL_KEY, "wall");
		add_text(pprof, &part, LABEL_TEXT, innermost->wall_self.estimated ? "estimated" : "measured");
		message_nest(&sample, SAMPLE_LABEL, &part);
	}
	message_nest(&pprof->top, PROFILE_SAMPLE, &sample);
}

static void add_mapping(struct pprof *pprof, uint32_t library)
{
	struct message m = { 0 };

	message_number(&m, MAPPING_ID, library + 1);
	add_text(pprof, &m, MAPPING_FILE, pprof->profile->libraries[library].path);
	add_text(pprof, &m, MAPPING_BUILD_ID, pprof->profile->libraries[library].build_id);
	/* Or pprof would look for the file, and might find another build. */
	message_number(&m, MAPPING_HAS_FUNCTIONS, true);
	message_nest(&pprof->top, PROFILE_MAPPING, &m);
}

/* pprof takes the first mapping for the program. */
static void add_mappings(struct pprof *pprof)
{
	const struct profile *p = pprof->profile;

	for (uint32_t i = 0; i < p->library_count; i++)
		if (p->libraries[i].flags & SP_LIBRARY_PROGRAM)
			add_mapping(pprof, i);
	for (uint32_t i = 0; i < p->library_count; i++)
		if (!(p->libraries[i].flags & SP_LIBRARY_PROGRAM))
			add_mapping(pprof, i);
}

static void add_function(struct pprof *pprof, uint32_t index, const char *label)
{
	const struct prof_function *f = &pprof->profile->functions[index];
	struct message m = { 0 }, line = { 0 };

	message_number(&m, FUNCTION_ID, index + 1);
	add_text(pprof, &m, FUNCTION_NAME, label);
	/* pprof strips what looks like C++ from a name that equals its symbol: all of "<soprof>". */
	if (f->symbol && strcmp(f->symbol, label) != 0)
		add_text(pprof, &m, FUNCTION_SYSTEM_NAME, f->symbol);
	if (f->source_place) {
		add_text(pprof, &m, FUNCTION_FILE, f->file);
		message_number(&m, FUNCTION_FIRST_LINE, f->line);
		message_number(&line, LINE_NUMBER, f->line);
	}
	message_nest(&pprof->top, PROFILE_FUNCTION, &m);

	message_number(&line, LINE_FUNCTION, index + 1);
	message_number(&m, LOCATION_ID, index + 1);
	message_number(&m, LOCATION_MAPPING, f->library + 1);
	message_nest(&m, LOCATION_LINE, &line);
	message_nest(&pprof->top, PROFILE_LOCATION, &m);
}

static void add_description(struct pprof *pprof)
{
	const struct profile *p = pprof->profile;
	struct message *top = &pprof->top;

	message_number(top, PROFILE_TIME, p->start_unix_ns);
	message_number(top, PROFILE_DURATION, p->elapsed_ns);
	add_type(pprof, PROFILE_PERIOD_TYPE, &types[CPU]);
	message_number(top, PROFILE_PERIOD, p->sample_period_ns);
	add_text(pprof, top, PROFILE_COMMENT,
	         pprof->has[WALL_STACKS] ? "cpu is estimated from samples, and wall from samples and waits"
	                                 : "cpu is estimated from samples; wall is self time, estimated "
	                                   "where tagged wall:estimated");
	for (uint32_t i = 0; i < p->warning_count; i++)
		add_text(pprof, top, PROFILE_COMMENT, p->warnings[i]);
}

static void write_gzip(FILE *out, const struct message *m)
{
	z_stream stream = { .next_in = m->bytes };
	uint8_t chunk[1 << 16];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
	                          GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	if (status != Z_OK)
		prof_out_of_memory();
	while (status == Z_OK) {
		size_t left = m->size - (size_t)(stream.next_in - m->bytes);

		stream.avail_in = left < UINT_MAX ? (uInt)left : UINT_MAX;
		stream.next_out = chunk;
		stream.avail_out = sizeof chunk;
		status = deflate(&stream, stream.avail_in == left ? Z_FINISH : Z_NO_FLUSH);
		fwrite(chunk, 1, sizeof chunk - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

/* Without --measure the columns are calls, wall and cpu, which scripts may know by number. */
static void add_samples(struct pprof *pprof, const struct selection *selection)
{
	pprof->has[CALLS] = pprof->has[CPU] = true;
	pprof->has[BLOCKED] = selection->measure == PROF_MEASURE_BLOCKED;
	pprof->has[selection->measure == PROF_MEASURE_WALL ? WALL_STACKS : WALL_SELF] = true;
	for (pprof->kind = 0; pprof->kind < SAMPLE_KINDS; pprof->kind++) {
		const struct sample_type *type = &types[pprof->kind];

		if (!pprof->has[pprof->kind])
			continue;
		add_type(pprof, PROFILE_SAMPLE_TYPE, type);
		if (type->column)
			functions_visit(selection, type->column, add_sample, pprof);
		else
			stacks_visit(selection, type->measure, add_sample, pprof);
		if (weighs_stacks(selection) ? !type->column && type->measure == selection->measure
		                             : type->column == selection->basis)
			add_text(pprof, &pprof->top, PROFILE_DEFAULT_TYPE, type->name);
	}
}

bool write_pprof(const struct report *report, FILE *out, struct prof_error *err)
{
	struct pprof pprof = { .profile = report->profile, .string_count = 1 };
	char **labels = labels_new(report->profile);

	(void)err;
	message_bytes(&pprof.top, PROFILE_STRING, "", 0);
	add_samples(&pprof, report->selection);
	add_mappings(&pprof);
	for (uint32_t i = 0; labels[i]; i++)
		add_function(&pprof, i, labels[i]);
	add_description(&pprof);
	write_gzip(out, &pprof.top);
	free(pprof.top.bytes);
	labels_free(labels);
	return true;
}
