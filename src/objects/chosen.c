#include "src/objects/chosen.h"

#include "libprof/shared/hash.h"
#include "libprof/shared/match.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/process-tree.h"
#include "src/setup/run.h"
#include "src/setup/settings.h"

#include <linux/limits.h>

enum {
	MESSAGE_SIZE = 1024
};

struct request {
	struct match_pattern pattern;
	uint64_t device, inode; /* of the file that the pattern names as a path, through any links; else 0 */
	bool matched;
};

static struct {
	struct request *at;
	size_t count;
	bool names_some; /* not every pattern excludes */
	bool reported;
} requests;

static void identify(const char *path, uint64_t *device, uint64_t *inode)
{
	struct stat status = { 0 };

	SYS(newfstatat, AT_FDCWD, path, &status, 0);
	*device = status.st_dev;
	*inode = status.st_ino;
}

static void add_request(struct match_pattern pattern)
{
	struct request *request = &requests.at[requests.count++];
	char *path = memory_inherited(pattern.length + 1);

	request->pattern = pattern;
	requests.names_some |= !pattern.excludes;
	if (path && strchr(memcpy(path, pattern.text, pattern.length), '/'))
		identify(path, &request->device, &request->inode);
}

static void read_requests(void)
{
	struct match_pattern pattern;
	size_t count = 0;

	for (const char *list = settings.libs; match_next(&list, &pattern);)
		count++;
	requests.at = memory_inherited(count * sizeof *requests.at);
	for (const char *list = settings.libs; requests.at && match_next(&list, &pattern);)
		add_request(pattern);
}

static bool is_requested(const struct request *request, const struct object *object)
{
	uint64_t device, inode;

	if (match_library(&request->pattern, object->name, object->path) ||
	    (object->map && match_library(&request->pattern, NULL, object->map->l_name)))
		return true;
	if (!request->inode || !object->path)
		return false;
	identify(object->path, &device, &inode);
	return device == request->device && inode == request->inode;
}

static uint32_t mark_of(const struct request *request)
{
	return hash_text(request->pattern.text, request->pattern.length);
}

/* One process speaks for the run, since a shell need not load what its commands do. */
static bool speaks_for_run(void)
{
	return run.first && run.rank <= 0;
}

static bool is_chosen(const struct object *object, bool by_default)
{
	bool named = false, excluded = false;

	if (settings.libs && !requests.at)
		read_requests();
	for (struct request *request = requests.at; request && request < requests.at + requests.count;
	     request++) {
		if (!is_requested(request, object))
			continue;
		named |= !request->pattern.excludes;
		excluded |= request->pattern.excludes;
		/* Even the speaker leaves a mark: it may yet become another program. */
		if (!request->matched && !request->pattern.excludes)
			run_set_mark(mark_of(request));
		request->matched = true;
	}
	return !excluded && (requests.names_some ? named : by_default);
}

unsigned chosen_classify(const struct object *object)
{
	bool is_program = object->flags & SP_LIBRARY_PROGRAM;
	unsigned flags = !is_program && match_is_runtime(object->name, object->path) ? SP_LIBRARY_RUNTIME : 0;

	/* The recorder runs inside the loader and reads the clock through the vDSO. */
	if (flags && match_is_loader(object->name))
		return flags;
	return is_chosen(object, !is_program && !flags) ? flags | SP_LIBRARY_CHOSEN : flags;
}

static void report_request(const struct request *request, const struct object *objects, struct text *message)
{
	struct match_closest closest = { .pattern = request->pattern };

	for (const struct object *object = objects; object; object = object->next)
		if (!(object->flags & (SP_LIBRARY_RECORDER | SP_LIBRARY_ANONYMOUS | SP_LIBRARY_PROGRAM)) &&
		    object->name && !match_is_loader(object->name))
			match_offer(&closest, object->name);
	TEXT_ADD(message, "SOPROF_LIBS: '");
	text_add_bytes(message, request->pattern.text, smaller(request->pattern.length, NAME_MAX));
	TEXT_ADD(message, "' matched no library that was loaded");
	for (size_t i = 0; i < closest.count; i++)
		TEXT_ADD(message, i ? ", " : "; the closest names are ", closest.names[i]);
	SAY(message->bytes);
}

/* The report works this out for itself from the whole run, so nothing is stored. */
void chosen_report_unmatched(const struct object *objects)
{
	if (!requests.count || requests.reported || !speaks_for_run())
		return;
	requests.reported = true;

	char *bytes = memory_per_process(MESSAGE_SIZE);

	for (const struct request *request = requests.at; bytes && request < requests.at + requests.count;
	     request++)
		if (!request->pattern.excludes && !request->matched && !run_has_mark(mark_of(request)))
			report_request(request, objects,
			               &(struct text){ .bytes = bytes, .capacity = MESSAGE_SIZE });
}
