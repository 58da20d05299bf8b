#include "src/setup/environment.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/setup/process-tree.h"

#define AUDIT "LD_AUDIT="

bool environment_has_auditor(char *const *environment)
{
	for (; environment && *environment; environment++)
		if (starts_with(*environment, AUDIT) && (*environment)[strlen(AUDIT)])
			return true;
	return false;
}

/* Returns the end of the list's first item. */
static const char *take_auditor(const char *list, bool *is_recorder)
{
	for (*is_recorder = false; *list && *list != ':'; list++)
		*is_recorder = *list != '/' && (*is_recorder || starts_with(list, "soprof"));
	return list;
}

static bool names_recorder(const char *list)
{
	bool found = false;

	while (list && *list && !found) {
		list = take_auditor(list, &found);
		list += *list == ':';
	}
	return found;
}

static bool sets_recorder(const char *variable)
{
	return starts_with(variable, AUDIT) && names_recorder(variable + strlen(AUDIT));
}

static size_t pointers_size(char *const *environment)
{
	size_t count = 0;

	while (environment[count])
		count++;
	return (count + 1) * sizeof *environment;
}

size_t environment_copy_size(char *const *environment)
{
	size_t size = 0;

	for (char *const *variable = environment; variable && *variable; variable++)
		size += sets_recorder(*variable) ? strlen(*variable) + 1 : 0;
	return size ? pointers_size(environment) + size : 0;
}

char **environment_drop_recorder(char *const *environment, void *room)
{
	char **copy = room, *bytes = (char *)room + pointers_size(environment);

	for (; *environment; environment++) {
		if (!sets_recorder(*environment)) {
			*copy++ = *environment;
			continue;
		}
		struct text kept = { .bytes = bytes, .capacity = strlen(*environment) + 1 };

		for (const char *at = *environment + strlen(AUDIT), *end; *at; at = end + (*end == ':')) {
			bool is_recorder;

			end = take_auditor(at, &is_recorder);
			if (!is_recorder) {
				TEXT_ADD(&kept, kept.length ? ":" : AUDIT);
				text_add_bytes(&kept, at, (size_t)(end - at));
			}
		}
		if (kept.length)
			*copy++ = bytes;
		bytes += kept.capacity;
	}
	*copy = NULL;
	return room;
}

/* Runs after the constructor in startup.c. */
__attribute__((constructor)) static void complain_if_preloaded(void)
{
	if (startup.envp && !names_recorder(startup_variable("LD_AUDIT")) &&
	    names_recorder(startup_variable("LD_PRELOAD")))
		COMPLAIN(COMPLAINT_SETTINGS,
		         "libsoprof.so records nothing from LD_PRELOAD; put it in LD_AUDIT instead");
}
