/* src/gmon-exit.c: sums the sealed profile by function and call site in one pass, threading each on a list
 * of its library, then writes each library from its lists. */
#include "src/gmon-exit.h"

#include "libprof/shared/gmon-write.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/setup/process-tree.h"

#include <linux/limits.h>

enum {
	/* Libraries, functions, sites and calls are at least this long, so each has a node to itself. */
	BYTES_PER_NODE = 32,
	SONAME_MAX = 128,
	BUFFER_SIZE = 32 << 10,
	HELD_ARC_BITS = 7,
};

struct node {
	int64_t amount; /* a function's self time in periods or ticks, or a site's calls */
	sp_ref record;
	sp_ref next; /* in the list that starts at the library's node */
};

struct arc {
	uint64_t caller, callee, calls;
};

struct exit_work {
	const struct sealed_profile *image;
	struct gmon_library library;
	int fd;
	long error;
	size_t buffered;
	uint64_t written;
	struct arc held[1 << HELD_ARC_BITS];
	char path[PATH_MAX];
	uint8_t buffer[BUFFER_SIZE];
	struct node nodes[];
};

static const void *record_at(const struct sealed_profile *image, sp_ref ref)
{
	return (const uint8_t *)image->header + (size_t)ref * SP_ALIGN;
}

/* Steps *REF, which starts as 0, to the next whole record. The program could have damaged any of them. */
static const struct sp_record *next_record(const struct sealed_profile *image, sp_ref *ref)
{
	const struct sp_record *record = record_at(image, *ref);
	size_t at = *ref ? (size_t)*ref * SP_ALIGN + record->size : sizeof *image->header;

	if (at + sizeof *record > image->size)
		return NULL;
	*ref = (sp_ref)(at / SP_ALIGN);
	record = record_at(image, *ref);
	return record->size && record->size % SP_ALIGN == 0 && record->size <= image->size - at ? record
	                                                                                        : NULL;
}

static bool is_terminated(const struct sp_record *record, size_t names_at)
{
	return record->size > names_at && ((const char *)record)[record->size - 1] == '\0';
}

static bool is_chosen_library(const struct sp_record *record)
{
	return record->type == SP_LIBRARY && record->flags & SP_LIBRARY_CHOSEN &&
	       is_terminated(record, offsetof(struct sp_library, names));
}

static struct node *place_of(struct exit_work *work, sp_ref ref)
{
	return &work->nodes[(size_t)ref * SP_ALIGN / BYTES_PER_NODE];
}

/* NULL unless REF is a record of TYPE that belongs to a chosen library. */
static struct node *node_of(struct exit_work *work, sp_ref ref, enum sp_type type)
{
	if (!ref || (size_t)ref * SP_ALIGN >= work->image->size || place_of(work, ref)->record != ref)
		return NULL;
	return ((const struct sp_record *)record_at(work->image, ref))->type == type ? place_of(work, ref)
	                                                                             : NULL;
}

static const struct sp_function *function_at(struct exit_work *work, sp_ref ref)
{
	return node_of(work, ref, SP_FUNCTION) ? record_at(work->image, ref) : NULL;
}

static void enlist(struct exit_work *work, sp_ref ref, sp_ref library_ref)
{
	struct node *library = node_of(work, library_ref, SP_LIBRARY);

	if (!library)
		return;
	*place_of(work, ref) = (struct node){ .record = ref, .next = library->next };
	library->next = ref;
}

static void add_to(struct node *node, uint64_t amount)
{
	if (node)
		node->amount = (int64_t)((uint64_t)node->amount + amount);
}

static void sum_calls(struct exit_work *work, sp_ref ref, const struct sp_calls *calls)
{
	struct node *site = node_of(work, calls->site, SP_SITE);

	add_to(site, calls->calls);
	place_of(work, ref)->record = site ? ref : 0;
}

/* Untimed calls are taken to be like those that were picked. Their time is in no `children`, so it is taken
 * from their caller here. */
static void sum_timed_calls(struct exit_work *work, const struct sp_timed_calls *timed)
{
	if (!node_of(work, timed->calls, SP_CALLS))
		return;
	const struct sp_calls *calls = record_at(work->image, timed->calls);
	const struct sp_site *site = record_at(work->image, calls->site);
	int64_t measured = timed->total + timed->recursive,
	        sum = timed->picked ? timed->picked_total : measured;
	uint64_t weight = timed->picked ? timed->picked_weight : timed->timed;
	uint64_t untimed = sum > 0 && weight
	                           ? (uint64_t)sum / weight *
	                                     excess(calls->calls, timed->timed + (timed->open_since != 0))
	                           : 0;

	add_to(node_of(work, site->callee, SP_FUNCTION), (uint64_t)measured + untimed);
	add_to(node_of(work, site->via ? site->via : site->caller, SP_FUNCTION), -untimed);
}

static void sum_record(struct exit_work *work, sp_ref ref, const struct sp_record *record)
{
	bool sampled = gmon_times_are_sampled(work->image->header->sample_period_ns);
	const struct sp_function *function = (const void *)record;
	const struct sp_site *site = (const void *)record;
	const struct sp_context *context = (const void *)record;
	const struct sp_durations *durations = (const void *)record;

	if (is_chosen_library(record))
		place_of(work, ref)->record = ref;
	else if (record->type == SP_FUNCTION && is_terminated(record, offsetof(struct sp_function, names)))
		enlist(work, ref, function->library);
	else if (record->type == SP_SITE && record->size >= sizeof *site && function_at(work, site->callee))
		enlist(work, ref, function_at(work, site->callee)->library);
	else if (record->type == SP_CALLS && record->size >= sizeof(struct sp_calls))
		sum_calls(work, ref, (const void *)record);
	else if (record->type == SP_TIMED_CALLS && record->size >= sizeof(struct sp_timed_calls) && !sampled)
		sum_timed_calls(work, (const void *)record);
	else if (record->type == SP_CONTEXT && record->size >= sizeof *context && sampled)
		add_to(node_of(work, context->function, SP_FUNCTION), context->periods);
	else if (record->type == SP_DURATIONS && record->size >= sizeof *durations && !sampled)
		add_to(node_of(work, durations->function, SP_FUNCTION), -(uint64_t)durations->children);
}

static uint64_t self_ns(const struct exit_work *work, const struct node *node)
{
	const struct sp_header *header = work->image->header;

	if (node->amount <= 0)
		return 0;
	if (gmon_times_are_sampled(header->sample_period_ns))
		return (uint64_t)node->amount * header->sample_period_ns;
	return (uint64_t)((unsigned __int128)node->amount * header->ns_per_tick >> 32);
}

static void flush(struct exit_work *work)
{
	work->written += work->buffered;
	if (!work->error && !sys_file_size_allowed(work->written))
		work->error = -EFBIG;
	for (size_t done = 0; done < work->buffered && !work->error;) {
		long result = SYS(write, work->fd, work->buffer + done, work->buffered - done);

		if (result <= 0)
			work->error = result ? result : -ENOSPC;
		done += (size_t)result;
	}
	work->buffered = 0;
}

static bool write_buffered(void *context, const void *bytes, size_t size)
{
	struct exit_work *work = context;

	for (size_t i = 0; i < size; i++) {
		if (work->buffered == BUFFER_SIZE)
			flush(work);
		work->buffer[work->buffered++] = ((const uint8_t *)bytes)[i];
	}
	return !work->error;
}

static void release_arc(struct gmon_writer *writer, struct arc *arc)
{
	gmon_arc(writer, arc->caller, arc->callee, arc->calls);
	arc->calls = 0;
}

/* The sites of one caller and callee are mostly found one soon after the other, and then share a record. */
static void write_arc(struct exit_work *work, struct gmon_writer *writer, const struct node *node)
{
	const struct sp_site *site = record_at(work->image, node->record);
	const struct sp_function *caller = function_at(work, site->via ? site->via : site->caller);
	const struct sp_function *callee = function_at(work, site->callee);
	uint64_t from =
	        caller && caller->library == callee->library && !(site->record.flags & SP_SITE_ANY_CALLER)
	                ? caller->address
	                : 0;
	struct arc *arc =
	        &work->held[(from * 31 + callee->address) * 0x9e3779b97f4a7c15ULL >> (64 - HELD_ARC_BITS)];

	if (arc->caller != from || arc->callee != callee->address)
		release_arc(writer, arc);
	*arc = (struct arc){ from, callee->address, arc->calls + (uint64_t)node->amount };
}

static void write_gmon(struct exit_work *work, struct gmon_writer *writer, sp_ref list)
{
	uint64_t total_ns = 0;

	for (sp_ref ref = list; ref; ref = place_of(work, ref)->next)
		if (function_at(work, ref))
			total_ns += self_ns(work, place_of(work, ref));
	gmon_begin(writer, total_ns);
	for (sp_ref ref = list; ref; ref = place_of(work, ref)->next) {
		const struct sp_function *function = function_at(work, ref);

		if (function)
			gmon_time(writer, function->address, self_ns(work, place_of(work, ref)));
		else
			write_arc(work, writer, place_of(work, ref));
	}
	for (size_t i = 0; i < ARRAY_SIZE(work->held); i++)
		release_arc(writer, &work->held[i]);
}

static void write_syms(struct exit_work *work, struct gmon_writer *writer, sp_ref list)
{
	gmon_syms_begin(writer);
	for (sp_ref ref = list; ref; ref = place_of(work, ref)->next) {
		const struct sp_function *function = function_at(work, ref);

		if (function)
			gmon_symbol(writer, function->address, function->names);
	}
}

/* SONAME.STEM.SUFFIX, beside STEM.soprof. Two libraries with one soname are told apart by a number. */
static int create(struct exit_work *work, const char *suffix, sp_ref number)
{
	const char *profile = file_name_of(work->image->path), *soname = file_name_of(work->library.name);
	struct text path = TEXT_IN(work->path);

	text_add_bytes(&path, work->image->path, (size_t)(profile - work->image->path));
	text_add_bytes(&path, soname, smaller(strlen(soname), SONAME_MAX));
	TEXT_ADD(&path, ".");
	text_add_bytes(&path, profile, strlen(profile) - strlen(SP_SUFFIX));
	if (number) {
		TEXT_ADD(&path, ".");
		text_add_number(&path, number, 10, 0);
	}
	TEXT_ADD(&path, suffix);
	return path.cut ? -ENAMETOOLONG : sys_open(work->path, O_WRONLY | O_CREAT | O_EXCL, 0666);
}

static long write_file(struct exit_work *work, const char *suffix, sp_ref number, sp_ref list,
                       void (*write_content)(struct exit_work *, struct gmon_writer *, sp_ref))
{
	struct gmon_writer writer = { .library = &work->library, .write = write_buffered, .context = work };

	work->fd = create(work, suffix, number);
	if (work->fd < 0)
		return work->fd;
	work->error = 0;
	work->written = 0;
	write_content(work, &writer, list);
	flush(work);
	SYS(close, work->fd);
	if (!work->error && !writer.failed)
		return 0;
	/* gprof would show half a file as if it were whole. */
	SYS(unlinkat, AT_FDCWD, work->path, 0);
	return work->error ? work->error : -EFBIG;
}

static uint64_t init_of(const struct sp_library *library, const struct object *loaded)
{
	size_t path_at = strlen(library->names) + 1;

	if (offsetof(struct sp_library, names) + path_at >= library->record.size)
		return 0;
	for (const struct object *object = loaded; object; object = object->next)
		if (strcmp(object->path, library->names + path_at) == 0)
			return object->init;
	return 0;
}

static bool was_used(struct exit_work *work, sp_ref list)
{
	for (sp_ref ref = list; ref; ref = place_of(work, ref)->next)
		if (place_of(work, ref)->amount > 0)
			return true;
	return false;
}

static long write_library(struct exit_work *work, sp_ref ref, const struct object *loaded)
{
	const struct sp_library *library = record_at(work->image, ref);
	sp_ref list = place_of(work, ref)->next, number = 0;

	if (!was_used(work, list))
		return 0;
	work->library = (struct gmon_library){
		.name = library->names,
		.init = init_of(library, loaded),
		.code_end = library->code_end,
		.address_size = sizeof(void *),
	};

	long result = write_file(work, ".gmon", number, list, write_gmon);

	if (result == -EEXIST)
		result = write_file(work, ".gmon", number = ref, list, write_gmon);
	return result ? result : write_file(work, ".syms", number, list, write_syms);
}

static bool has_chosen_library(const struct sealed_profile *image)
{
	const struct sp_record *record;

	for (sp_ref ref = 0; (record = next_record(image, &ref));)
		if (is_chosen_library(record))
			return true;
	return false;
}

void gmon_write_at_exit(const struct sealed_profile *image, const struct object *loaded)
{
	size_t size = sizeof(struct exit_work) + (image->size / BYTES_PER_NODE + 1) * sizeof(struct node);
	struct exit_work *work = has_chosen_library(image) ? memory_map(size) : NULL;
	const struct sp_record *record;
	long result = 0;

	if (!work)
		return;
	work->image = image;
	for (sp_ref ref = 0; (record = next_record(image, &ref));)
		sum_record(work, ref, record);
	for (sp_ref ref = 0; result == 0 && (record = next_record(image, &ref));)
		if (is_chosen_library(record))
			result = write_library(work, ref, loaded);
	/* A process that has left its folder or its uid behind can do no better, and loses nothing. */
	if (result == -ENOSPC || result == -EDQUOT || result == -EFBIG || result == -EIO)
		COMPLAIN(COMPLAINT_FOLDER, "cannot write ", work->path, ": ", sys_error_text(result),
		         "; soprof-report --format=gmon can make it from the profile");
}
