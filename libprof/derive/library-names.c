/* Libraries that share a name, as plug-ins and Python's modules often do, get one each. */
#include <string.h>

#include "libprof/derive/steps.h"
#include "libprof/util/memory.h"

enum {
	BUILD_ID_DIGITS = 8,
};

static bool ends_in_parts(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);

	return length >= tail_length && strcmp(path + length - tail_length, tail) == 0 &&
	       (length == tail_length || path[length - tail_length - 1] == '/');
}

static bool is_shared(const struct profile *p, const struct prof_library *library, const char *tail)
{
	FOR_EACH (const struct prof_library, other, p->libraries, p->library_count)
		if (other->path != library->path && ends_in_parts(other->path, tail))
			return true;
	return false;
}

/* As few of its path's last parts as no other path ends in. */
static const char *own_tail(const struct profile *p, const struct prof_library *library)
{
	const char *path = library->path;

	for (const char *slash = strrchr(path, '/'); slash;
	     slash = memrchr(path, '/', (size_t)(slash - path)))
		if (!is_shared(p, library, slash + 1))
			return slash + 1;
	return *path ? path : library->soname;
}

static const char *unique_name(struct profile *p, const struct prof_library *library)
{
	uint32_t elsewhere = 0, builds = 0, place = 0;

	FOR_EACH (const struct prof_library, other, p->libraries, p->library_count) {
		elsewhere += other->soname == library->soname && other->path != library->path;
		builds += other->soname == library->soname && other->path == library->path;
		if (other == library)
			place = builds;
	}

	const char *name = elsewhere ? own_tail(p, library) : library->soname;

	if (builds == 1)
		return name;
	return *library->build_id ? prof_intern_format(p, "%s@%.*s", name, BUILD_ID_DIGITS, library->build_id)
	                          : prof_intern_format(p, "%s@%u", name, place);
}

void library_names_finish(struct profile *p)
{
	for (uint32_t i = 0; i < p->library_count; i++)
		p->libraries[i].name = prof_intern(p, unique_name(p, &p->libraries[i]));
}
