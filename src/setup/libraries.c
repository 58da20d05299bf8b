/* src/setup/libraries.c: applies SOPROF_LIBS, and tells the user of patterns that matched nothing. */
#include "src/setup/settings.h"

#include "libprof/shared/hash.h"
#include "libprof/shared/match.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/lineage.h"
#include "src/setup/run.h"

#include <linux/limits.h>

enum {
	MESSAGE_SIZE = 1024
};

struct wish {
	struct match_pattern pattern;
	uint64_t device, inode; /* of the file that the pattern names as a path, through any links; else 0 */
	bool matched;
};

static struct {
	struct wish *at;
	size_t count;
	bool names_some; /* not every pattern excludes */
	bool reported;
} wishes;

static void identify(const char *path, uint64_t *device, uint64_t *inode)
{
	struct stat status = { 0 };

	SYS(newfstatat, AT_FDCWD, path, &status, 0);
	*device = status.st_dev;
	*inode = status.st_ino;
}

static void add_wish(struct match_pattern pattern)
{
	struct wish *wish = &wishes.at[wishes.count++];
	char *path = memory_inherited(pattern.length + 1);

	wish->pattern = pattern;
	wishes.names_some |= !pattern.excludes;
	if (path && strchr(memcpy(path, pattern.text, pattern.length), '/'))
		identify(path, &wish->device, &wish->inode);
}

static void read_wishes(void)
{
	struct match_pattern pattern;
	size_t count = 0;

	for (const char *list = settings.libs; match_next(&list, &pattern);)
		count++;
	wishes.at = memory_inherited(count * sizeof *wishes.at);
	for (const char *list = settings.libs; wishes.at && match_next(&list, &pattern);)
		add_wish(pattern);
}

static bool is_wished(const struct wish *wish, const struct object *object)
{
	uint64_t device, inode;

	if (match_library(&wish->pattern, object->name, object->path) ||
	    (object->map && match_library(&wish->pattern, NULL, object->map->l_name)))
		return true;
	if (!wish->inode || !object->path)
		return false;
	identify(object->path, &device, &inode);
	return device == wish->device && inode == wish->inode;
}

static uint32_t mark_of(const struct wish *wish)
{
	return hash_text(wish->pattern.text, wish->pattern.length);
}

/* One process speaks for the run, since a shell need not load what its commands do. */
static bool speaks_for_run(void)
{
	return run.first && run.rank <= 0;
}

static bool is_chosen(const struct object *object, bool by_default)
{
	bool named = false, excluded = false;

	if (settings.libs && !wishes.at)
		read_wishes();
	for (struct wish *wish = wishes.at; wish && wish < wishes.at + wishes.count; wish++) {
		if (!is_wished(wish, object))
			continue;
		named |= !wish->pattern.excludes;
		excluded |= wish->pattern.excludes;
		/* Even the speaker leaves a mark: it may yet become another program. */
		if (!wish->matched && !wish->pattern.excludes)
			run_set_mark(mark_of(wish));
		wish->matched = true;
	}
	return !excluded && (wishes.names_some ? named : by_default);
}

unsigned settings_classify(const struct object *object)
{
	bool is_program = object->flags & SP_LIBRARY_PROGRAM;
	unsigned flags = !is_program && match_is_runtime(object->name, object->path) ? SP_LIBRARY_RUNTIME : 0;

	/* The recorder runs inside the loader and reads the clock through the vDSO. */
	if (flags && match_is_loader(object->name))
		return flags;
	return is_chosen(object, !is_program && !flags) ? flags | SP_LIBRARY_CHOSEN : flags;
}

static void report_wish(const struct wish *wish, const struct object *objects, struct text *message)
{
	struct match_closest closest = { .pattern = wish->pattern };

	for (const struct object *object = objects; object; object = object->next)
		if (!(object->flags & (SP_LIBRARY_RECORDER | SP_LIBRARY_ANONYMOUS | SP_LIBRARY_PROGRAM)) &&
		    object->name && !match_is_loader(object->name))
			match_offer(&closest, object->name);
	TEXT_ADD(message, "SOPROF_LIBS: '");
	text_add_bytes(message, wish->pattern.text, smaller(wish->pattern.length, NAME_MAX));
	TEXT_ADD(message, "' matched no library that was loaded");
	for (size_t i = 0; i < closest.count; i++)
		TEXT_ADD(message, i ? ", " : "; the closest names are ", closest.names[i]);
	if (lineage_has_stderr())
		SAY(message->bytes);
}

/* The report works this out for itself from the whole run, so nothing is stored. */
void settings_report_unmatched(const struct object *objects)
{
	if (!wishes.count || wishes.reported || !speaks_for_run())
		return;
	wishes.reported = true;

	char *bytes = memory_per_process(MESSAGE_SIZE);

	for (const struct wish *wish = wishes.at; bytes && wish < wishes.at + wishes.count; wish++)
		if (!wish->pattern.excludes && !wish->matched && !run_has_mark(mark_of(wish)))
			report_wish(wish, objects,
			            &(struct text){ .bytes = bytes, .capacity = MESSAGE_SIZE });
}
