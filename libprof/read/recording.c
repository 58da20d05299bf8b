#include "libprof/read/recording.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

#define RECORD_AGAIN "copy it again or record a new run"

enum {
	MAGIC_SIZE = sizeof SP_MAGIC - 1,
	HEADER_SIZE_MAX = 4096,
	TIMELINE_SHIFT_MAX = 56,
	DEPTH_MAX = 2 * SP_STACK_DEPTH_MAX,
};

bool recording_has_magic(const void *bytes, size_t size)
{
	return size >= MAGIC_SIZE && memcmp(bytes, SP_MAGIC, MAGIC_SIZE) == 0;
}

static bool is_zeros(const void *bytes, size_t size)
{
	const uint8_t *first = bytes;

	return size == 0 || (*first == 0 && memcmp(first, first + 1, size - 1) == 0);
}

static bool is_sound_header(const struct sp_header *h)
{
	return h->version != 0 && h->header_size >= sizeof *h && h->header_size <= HEADER_SIZE_MAX &&
	       h->header_size % SP_ALIGN == 0 && h->scope <= SP_SCOPE_ALL && h->timing <= SP_TIMING_EVERY &&
	       h->rank >= SP_NO_RANK;
}

bool recording_check_header(const char *path, const void *bytes, size_t size, struct prof_error *err)
{
	struct sp_header h = { 0 };

	if (size == 0)
		return prof_fail(err, path,
		                 "is empty: its process was killed as it started, the disk was full, or a "
		                 "copy failed; record a new run");
	memcpy(&h, bytes, u64_min(size, sizeof h));
	if (is_zeros(h.magic, MAGIC_SIZE))
		return prof_fail(err, path,
		                 "has no header: it is not a profile, or its process was killed as it "
		                 "started; record a new run");
	if (memcmp(h.magic, SP_MAGIC, u64_min(size, MAGIC_SIZE)) != 0)
		return prof_fail(err, path,
		                 "is not a profile; name a folder or *" SP_SUFFIX " file that soprof "
		                 "wrote, a pack, a gmon file or an LD_PROFILE file");
	if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return prof_fail(err, path,
		                 "cannot be read on a big-endian machine; make the report on another");
	if (h.version > SP_VERSION)
		return prof_fail(err, path,
		                 "has format version %u, and this soprof reads up to version %d; use a "
		                 "newer soprof-report",
		                 h.version, SP_VERSION);
	if (size < sizeof h || (is_sound_header(&h) && size < h.header_size))
		return prof_fail(err, path, "is cut short inside its header; " RECORD_AGAIN);
	if (!is_sound_header(&h))
		return prof_fail(err, path, "has a damaged header; " RECORD_AGAIN);
	return true;
}

/* Why a walk over the records stopped. */
enum stop {
	GOING,
	AT_END_MARK,
	AT_LAST_BYTE,
	INSIDE_RECORD,
	AT_BAD_SIZE,
};

static enum stop stop_at(const uint8_t *bytes, size_t size, size_t offset)
{
	if (offset >= size)
		return AT_LAST_BYTE;
	if (size - offset < sizeof(struct sp_record))
		return INSIDE_RECORD;

	const struct sp_record *record = (const struct sp_record *)(bytes + offset);

	if (record->size == 0)
		return AT_END_MARK;
	if (record->size % SP_ALIGN != 0)
		return AT_BAD_SIZE;
	return record->size > size - offset ? INSIDE_RECORD : GOING;
}

bool recording_is_whole(const uint8_t *bytes, size_t size, size_t *resume)
{
	const struct sp_header *h = (const struct sp_header *)bytes;
	enum stop stop;

	if (h->checksum)
		return size >= h->sealed_size && size >= h->header_size;
	*resume = u64_max(*resume, h->header_size);
	while ((stop = stop_at(bytes, size, *resume)) == GOING)
		*resume += ((const struct sp_record *)(bytes + *resume))->size;
	return stop == AT_END_MARK || stop == AT_BAD_SIZE;
}

const void *recording_find(const struct recording *r, sp_ref ref, enum sp_type type)
{
	if (!r || ref >= r->size / SP_ALIGN || !r->ordinals[ref])
		return NULL;

	const struct sp_record *record = recording_at(r, ref);

	return record->type == type ? record : NULL;
}

/* The byte after the string at TEXT, or NULL if TEXT is or the string does not end inside RECORD. */
static const char *after_string(const struct sp_record *record, const char *text)
{
	const char *nul = text ? memchr(text, 0, (size_t)((const char *)record + record->size - text)) : NULL;

	return nul ? nul + 1 : NULL;
}

/* Records are listed as they pass, so recording_find accepts only references that point backwards. */
struct checker {
	struct recording *r;
	uint16_t *depths; /* of the listed contexts */
};

static bool check_text(struct checker *c, const void *record)
{
	(void)c;
	return after_string(record, ((const struct sp_text *)record)->text);
}

static bool check_library(struct checker *c, const void *record)
{
	const struct sp_library *library = record;

	(void)c;
	return library->build_id_size <= SP_BUILD_ID_MAX &&
	       after_string(record, after_string(record, library->names));
}

static bool check_function(struct checker *c, const void *record)
{
	const struct sp_function *function = record;
	const char *name = function->names, *next;

	while ((next = after_string(record, name)) && name[0])
		name = next;
	return next && recording_find(c->r, function->library, SP_LIBRARY);
}

static bool check_site(struct checker *c, const void *record)
{
	const struct sp_site *site = record;

	return recording_find(c->r, site->caller, SP_FUNCTION) &&
	       recording_find(c->r, site->callee, SP_FUNCTION) &&
	       (!site->via || recording_find(c->r, site->via, SP_FUNCTION));
}

static bool check_tally(struct checker *c, const void *record)
{
	const struct sp_tally *tally = record;

	return recording_find(c->r, tally->thread, SP_THREAD) && recording_find(c->r, tally->site, SP_SITE) &&
	       tally->calls <= INT64_MAX;
}

static bool check_calls(struct checker *c, const void *record)
{
	const struct sp_calls *calls = record;

	return recording_find(c->r, calls->thread, SP_THREAD) && recording_find(c->r, calls->site, SP_SITE) &&
	       calls->calls <= INT64_MAX;
}

static bool check_timed_calls(struct checker *c, const void *record)
{
	return recording_find(c->r, ((const struct sp_timed_calls *)record)->calls, SP_CALLS);
}

static bool check_wait(struct checker *c, const void *record)
{
	return recording_find(c->r, ((const struct sp_wait *)record)->context, SP_CONTEXT);
}

static bool check_file(struct checker *c, const void *record)
{
	(void)c;
	return after_string(record, ((const struct sp_file *)record)->name);
}

static bool check_io(struct checker *c, const void *record)
{
	const struct sp_io *io = record;

	return recording_find(c->r, io->thread, SP_THREAD) && recording_find(c->r, io->file, SP_FILE) &&
	       recording_find(c->r, io->function, SP_FUNCTION);
}

static bool check_durations(struct checker *c, const void *record)
{
	const struct sp_durations *durations = record;

	return recording_find(c->r, durations->thread, SP_THREAD) &&
	       recording_find(c->r, durations->function, SP_FUNCTION);
}

static bool check_context(struct checker *c, const void *record)
{
	const struct sp_context *context = record;
	uint32_t count = c->r->lists[SP_CONTEXT].count;
	uint16_t depth = 0;

	if (recording_find(c->r, context->parent, SP_CONTEXT))
		depth = c->depths[recording_ordinal(c->r, context->parent)] + 1;
	else if (!recording_find(c->r, context->parent, SP_THREAD))
		return false;
	if (depth >= DEPTH_MAX || !recording_find(c->r, context->function, SP_FUNCTION))
		return false;
	*PROF_APPEND(c->depths, count) = depth;
	return true;
}

static bool check_hotspot(struct checker *c, const void *record)
{
	const struct sp_hotspot *hotspot = record;

	return recording_find(c->r, hotspot->thread, SP_THREAD) &&
	       recording_find(c->r, hotspot->function, SP_FUNCTION);
}

static bool check_timeline(struct checker *c, const void *record)
{
	const struct sp_timeline *timeline = record;

	return recording_find(c->r, timeline->thread, SP_THREAD) &&
	       recording_find(c->r, timeline->library, SP_LIBRARY) && timeline->shift <= TIMELINE_SHIFT_MAX;
}

static const struct record_kind {
	size_t least_size;
	bool (*check)(struct checker *, const void *record);
} kinds[RECORDING_TYPES] = {
	[SP_TEXT] = { offsetof(struct sp_text, text), check_text },
	[SP_LIBRARY] = { offsetof(struct sp_library, names), check_library },
	[SP_FUNCTION] = { offsetof(struct sp_function, names), check_function },
	[SP_SITE] = { sizeof(struct sp_site), check_site },
	[SP_THREAD] = { sizeof(struct sp_thread), NULL },
	[SP_TALLY] = { sizeof(struct sp_tally), check_tally },
	[SP_DURATIONS] = { sizeof(struct sp_durations), check_durations },
	[SP_CONTEXT] = { sizeof(struct sp_context), check_context },
	[SP_HOTSPOT] = { sizeof(struct sp_hotspot), check_hotspot },
	[SP_TIMELINE] = { sizeof(struct sp_timeline), check_timeline },
	[SP_CALLS] = { sizeof(struct sp_calls), check_calls },
	[SP_TIMED_CALLS] = { sizeof(struct sp_timed_calls), check_timed_calls },
	[SP_WAIT] = { sizeof(struct sp_wait), check_wait },
	[SP_FILE] = { offsetof(struct sp_file, name), check_file },
	[SP_IO] = { sizeof(struct sp_io), check_io },
	[SP_EVENTS] = { sizeof(struct sp_record), NULL },
	[SP_LONG_CALLS] = { sizeof(struct sp_record), NULL },
};

static void list_record(struct checker *c, sp_ref ref)
{
	const struct sp_record *record = recording_at(c->r, ref);

	if (record->type == SP_UNFINISHED || record->type >= RECORDING_TYPES)
		return;
	/* Those of a part of the run would pass for all. */
	if ((record->type == SP_WAIT || record->type == SP_IO) &&
	    recording_header(c->r)->waits == SP_WAITS_GIVEN_UP)
		return;

	const struct record_kind *kind = &kinds[record->type];
	struct record_list *list = &c->r->lists[record->type];

	if (record->size < kind->least_size || (kind->check && !kind->check(c, record))) {
		c->r->dropped++;
		return;
	}
	*PROF_APPEND(list->refs, list->count) = ref;
	c->r->ordinals[ref] = list->count;
}

static enum stop list_records(struct recording *r)
{
	struct checker checker = { .r = r };
	size_t offset = recording_header(r)->header_size;
	enum stop stop;

	r->ordinals = prof_alloc(r->size / SP_ALIGN, sizeof *r->ordinals);
	while ((stop = stop_at(r->bytes, r->size, offset)) == GOING) {
		list_record(&checker, (sp_ref)(offset / SP_ALIGN));
		offset += ((const struct sp_record *)(r->bytes + offset))->size;
	}
	free(checker.depths);
	if (stop != AT_END_MARK)
		return stop;
	/* Nothing follows the end mark, unless it is a size that was wiped or is yet to be seen. */
	if (!r->running && !is_zeros(r->bytes + offset, r->size - offset))
		return AT_BAD_SIZE;
	if (!recording_header(r)->checksum)
		r->size = offset;
	return stop;
}

static uint64_t checksum_of(const struct recording *r, size_t size)
{
	const uint64_t *words = (const uint64_t *)r->bytes;
	size_t own = offsetof(struct sp_header, checksum) / sizeof *words;
	uint64_t sum = sp_checksum_step(sp_checksum_add(0, words, own), 0);

	return sp_checksum(sp_checksum_add(sum, words + own + 1, size / sizeof *words - own - 1));
}

/* Returns what is wrong, or NULL. */
static const char *check_seal(struct recording *r)
{
	const struct sp_header *h = recording_header(r);

	if (!h->checksum)
		return h->sealed_size && h->end == SP_END_EXIT ? "its checksum is missing" : NULL;
	if (h->sealed_size < h->header_size || h->sealed_size % SP_ALIGN != 0)
		return "its header is damaged";
	if (h->sealed_size > r->size)
		return "it is cut short";
	if (checksum_of(r, h->sealed_size) != h->checksum)
		return "its checksum is wrong, so any of its figures may be";
	r->size = h->sealed_size;
	return NULL;
}

double recording_ns_per_tick(const struct recording *r)
{
	return ldexp((double)recording_header(r)->ns_per_tick, -32);
}

uint64_t recording_time(const struct recording *r, uint64_t clock)
{
	return u64_round((double)u64_sub(clock, recording_header(r)->start_ticks) * recording_ns_per_tick(r));
}

uint64_t recording_thread_end(const struct recording *r, const struct sp_thread *thread)
{
	return u64_max(thread->start_ns, thread->end_ns ? thread->end_ns : r->seen_ns);
}

sp_ref *recording_threads_of_contexts(const struct recording *r)
{
	sp_ref *threads = prof_alloc(r->lists[SP_CONTEXT].count, sizeof *threads);

	for (uint32_t i = 0; i < r->lists[SP_CONTEXT].count; i++) {
		const struct sp_context *context = recording_item(r, SP_CONTEXT, i);

		threads[i] = recording_find(r, context->parent, SP_CONTEXT)
		                     ? threads[recording_ordinal(r, context->parent)]
		                     : context->parent;
	}
	return threads;
}

bool recording_wait_usually_sleeps(const struct sp_wait *wait, bool lengthy)
{
	unsigned kind = wait->record.flags;
	bool may_work = kind == SP_WAIT_READ || kind == SP_WAIT_WRITE || kind >= SP_WAIT_OTHER;

	return !may_work || (lengthy && (wait->brief.slept_calls || wait->lengthy.slept_calls));
}

bool recording_has_history(const struct recording *r)
{
	return recording_header(r)->version > 1;
}

/* The start of a wait is a sign of life too. */
static void note_open_waits(struct recording *r)
{
	for (uint32_t i = 0; i < r->lists[SP_WAIT].count; i++) {
		const struct sp_wait *wait = recording_item(r, SP_WAIT, i);

		r->seen_ns = u64_max(r->seen_ns, recording_time(r, wait->open_since));
	}
}

bool recording_index(struct recording *r, const char *path, struct prof_error *err)
{
	if (!recording_check_header(path, r->bytes, r->size, err))
		return false;
	r->seen_ns = u64_max(r->seen_ns, recording_header(r)->elapsed_ns);
	r->damage = check_seal(r);

	enum stop stop = list_records(r);

	if (!recording_end_is_known(r))
		note_open_waits(r);
	if (r->damage)
		return true;
	/* A live file grows, and its records are finished, while it is being read. */
	if (stop == AT_BAD_SIZE || (r->dropped && !r->running))
		r->damage = "some of its records make no sense and were left out";
	else if (stop == INSIDE_RECORD && !r->running)
		r->damage = "it is cut short";
	return true;
}

void recording_free(struct recording *r)
{
	for (int type = 0; type < RECORDING_TYPES; type++)
		free(r->lists[type].refs);
	free(r->ordinals);
	free(r->bytes);
	*r = (struct recording){ 0 };
}

const char *recording_text(const struct recording *r, enum sp_text_kind kind)
{
	for (uint32_t i = r->lists[SP_TEXT].count; i-- > 0;) {
		const struct sp_text *text = recording_item(r, SP_TEXT, i);

		if (text->record.flags == kind)
			return text->text;
	}
	return "";
}

bool recording_end_is_known(const struct recording *r)
{
	enum sp_end end = recording_header(r)->end;

	if (end == SP_END_SIGNAL)
		return recording_header(r)->version > 1;
	return r->running || end == SP_END_EXIT || end == SP_END_EXEC || end == SP_END_ABORT;
}

void recording_ending(const struct recording *r, char *text, size_t size)
{
	const struct sp_header *h = recording_header(r);

	if (r->running)
		snprintf(text, size, "still running");
	else if (h->end == SP_END_EXIT && h->end_code >= 0)
		snprintf(text, size, "exited with status %d", h->end_code);
	else if (h->end == SP_END_EXIT)
		snprintf(text, size, "exited");
	else if (h->end == SP_END_EXEC)
		snprintf(text, size, "replaced by exec");
	else if (h->end == SP_END_ABORT)
		snprintf(text, size, "aborted");
	else if (h->end == SP_END_SIGNAL)
		snprintf(text, size, "killed by signal %d (%s)", h->end_code, strsignal(h->end_code));
	else
		snprintf(text, size, "killed, crashed or ended without libc");
}
