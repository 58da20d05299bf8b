/* Finds separate debug files, in the places that gdb knows and those that the user names. libdw's own search
 * would ask debuginfod servers unbidden, and knows no sysroot. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "libprof/elf/elf-parts.h"
#include "libprof/util/memory.h"
#include "libprof/util/system.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct debug_lookup {
	const char *build_id;
	const char *link;
	uint32_t crc;
	const char *folder, *name; /* of the library, without any sysroot */
	char *found;
};

static bool is_wanted(const struct debug_lookup *lookup, Elf *elf)
{
	struct pool pool = { 0 };
	GElf_Shdr header;
	size_t size;

	if (!elf_section_named(elf, ".symtab", &header) && !elf_section_named(elf, ".debug_info", &header) &&
	    !elf_section_named(elf, ".debug_str", &header))
		return false;
	if (!lookup->build_id[0]) {
		const char *bytes = elf_rawfile(elf, &size);

		return lookup->link && bytes && crc32_z(0, (const uint8_t *)bytes, size) == lookup->crc;
	}

	bool same = strcmp(elf_image_build_id(elf, &pool), lookup->build_id) == 0;

	pool_free(&pool);
	return same;
}

static void try_path(struct debug_lookup *lookup, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

static void try_path(struct debug_lookup *lookup, const char *format, ...)
{
	struct elf_image image;
	va_list arguments;

	if (lookup->found)
		return;
	va_start(arguments, format);
	char *path = prof_vformat(format, arguments);
	va_end(arguments);
	if (elf_image_open(&image, path) && is_wanted(lookup, image.elf))
		lookup->found = path;
	else
		free(path);
	elf_image_close(&image);
}

static void try_folder(struct debug_lookup *lookup, const char *prefix, const char *folder)
{
	if (lookup->link)
		try_path(lookup, "%s%s/%s", prefix, folder, lookup->link);
	try_path(lookup, "%s%s/%s.debug", prefix, folder, lookup->name);
}

static void try_debug_folder(struct debug_lookup *lookup, const char *folder)
{
	if (strlen(lookup->build_id) > 2) {
		try_path(lookup, "%s/.build-id/%.2s/%s.debug", folder, lookup->build_id,
		         lookup->build_id + 2);
		/* The root of an unpacked debug package. */
		try_path(lookup, "%s" SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", folder,
		         lookup->build_id, lookup->build_id + 2);
	}
	try_folder(lookup, folder, lookup->folder);
	try_folder(lookup, folder, "");
	try_path(lookup, "%s%s/%s", folder, lookup->folder, lookup->name);
	try_path(lookup, "%s/%s", folder, lookup->name);
}

static void try_root(struct debug_lookup *lookup, const char *root)
{
	AUTO_FREE char *system = prof_format("%s" SYSTEM_DEBUG_FOLDER, root);
	AUTO_FREE char *hidden = prof_format("%s/.debug", lookup->folder);

	try_debug_folder(lookup, system);
	try_folder(lookup, root, lookup->folder);
	try_folder(lookup, root, hidden);
}

/* The client library is large and rarely wanted, so it is loaded only here. */
static void try_debuginfod(struct debug_lookup *lookup)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);

	if (!library)
		return;

	void *(*begin)(void) = (void *(*)(void))dlsym(library, "debuginfod_begin");
	void (*end)(void *) = (void (*)(void *))dlsym(library, "debuginfod_end");
	int (*find)(void *, const char *, int, char **) =
	        (int (*)(void *, const char *, int, char **))dlsym(library, "debuginfod_find_debuginfo");
	void *client = begin && end && find ? begin() : NULL;
	char *path = NULL;
	int fd = client ? find(client, lookup->build_id, 0, &path) : -1;

	if (fd >= 0) {
		try_path(lookup, "%s", path);
		close(fd);
		free(path);
	}
	if (client)
		end(client);
	dlclose(library);
}

static const char *without_root(const char *path, const char *root)
{
	size_t length = root ? strlen(root) : 0;

	return length && strncmp(path, root, length) == 0 && path[length] == '/' ? path + length : path;
}

char *debug_file_find(const struct prof_library *library, const char *link, uint32_t crc,
                      const struct prof_search *search)
{
	const char *path = without_root(library->path, search->sysroot);
	const char *name = path_name(path);
	AUTO_FREE char *folder =
	        name == path ? prof_format(".") : prof_format("%.*s", (int)(name - path - 1), path);
	struct debug_lookup lookup = { library->build_id, link, crc, folder, name, NULL };

	if (!lookup.build_id[0] && !link)
		return NULL;
	for (size_t i = 0; i < search->debug_dirs.count; i++)
		try_debug_folder(&lookup, search->debug_dirs.at[i]);
	if (search->sysroot)
		try_root(&lookup, search->sysroot);
	try_root(&lookup, "");
	if (!lookup.found && search->debuginfod && lookup.build_id[0])
		try_debuginfod(&lookup);
	return lookup.found;
}
