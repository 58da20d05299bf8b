#include "src/objects/objects.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/objects/symbols.h"
#include "src/objects/chosen.h"

#include <time.h>
#include <unistd.h>

enum {
	UNPACKED_MAX = 32
};

extern const Elf64_Ehdr own_header __asm__("__ehdr_start");

struct object *objects, *recorder_object, *vdso_object;
struct object anonymous_object = { .name = "[anonymous]",
	                           .path = "",
	                           .flags = SP_LIBRARY_ANONYMOUS,
	                           .unpatched_reason = SP_LIBRARY_NOT_CHOSEN };
uint32_t objects_epoch = 1;

static struct object **last_link = &objects;
static uint32_t object_count, unpacked_count;
static struct {
	unsigned count;
	unsigned forsaken; /* of those: they have left by a jump from a signal handler, or so it seemed */
} * holders;

/* Call sites remember whether they may be timed, and in a dlmopen namespace none may. */
static struct object *find_earlier_load(const struct object *fresh)
{
	for (struct object *object = objects; object && fresh->file_identity; object = object->next)
		if (object->state == OBJECT_GONE && object->file_identity == fresh->file_identity &&
		    !object->namespace == !fresh->namespace && strcmp(object->path, fresh->path) == 0)
			return object;
	return NULL;
}

static struct object *load_again(struct object *object, struct object *fresh)
{
	fresh->next = object->next;
	fresh->number = object->number;
	fresh->name = object->name;
	fresh->path = object->path;
	fresh->file_symbols.by_address = object->file_symbols.by_address;
	fresh->dynamic_symbols.by_address = object->dynamic_symbols.by_address;
	*object = *fresh;
	return object;
}

static struct object *load_first(struct object *fresh, const char *loaded_as)
{
	struct object *object = memory_inherited(sizeof *object);

	if (!fresh->name)
		fresh->name = file_name_of(fresh->flags & SP_LIBRARY_PROGRAM ? fresh->path : loaded_as);
	fresh->name = memory_copy_string(fresh->name);
	fresh->path = memory_copy_string(fresh->path);
	if (!object || !fresh->name || !fresh->path)
		return NULL;
	fresh->number = ++object_count;
	*object = *fresh;
	PUBLISH(*last_link, object);
	last_link = &object->next;
	return object;
}

static struct object *enter(struct object *fresh, const char *loaded_as, int fd)
{
	struct object *earlier = find_earlier_load(fresh);

	/* A library that comes and goes should find the same place free each time, which a supply would
	 * spoil. */
	fresh->packed = memory_packing = unpacked_count >= (earlier ? 2 * UNPACKED_MAX : UNPACKED_MAX);
	if (fd >= 0)
		object_read_sections(fresh, fd);
	fresh->state = OBJECT_GONE;
	fresh->unpatched_reason = SP_LIBRARY_NOT_CHOSEN;
	struct object *object = earlier ? load_again(earlier, fresh) : load_first(fresh, loaded_as);

	if (!object || !objects_add_segments(object))
		return NULL;
	unpacked_count += !object->packed;
	PUBLISH(object->state, OBJECT_OPEN);
	return object;
}

/* The program's link map has no name, and /proc/self/exe is the loader if that was run by hand. */
static int open_program(struct object *program)
{
	const char *given = (const char *)startup_value(AT_EXECFN);
	int fd = object_open_file(program, "/proc/self/exe");

	if (fd < 0 && given)
		fd = object_open_file(program, given);
	if (fd < 0 && startup.argc)
		fd = object_open_file(program, startup.argv[0]);
	return fd;
}

struct object *objects_open(struct link_map *map, Lmid_t namespace)
{
	static struct object fresh;
	bool is_program = namespace == LM_ID_BASE && !map->l_prev;

	if (objects_place_at((uintptr_t)map->l_ld).object)
		return NULL;
	fresh = (struct object){ .namespace = namespace, .flags = is_program ? SP_LIBRARY_PROGRAM : 0 };
	if (!object_read_map(&fresh, map))
		return NULL;
	int fd = is_program ? open_program(&fresh) : object_open_file(&fresh, map->l_name);
	struct object *object = enter(&fresh, map->l_name, fd);

	if (fd >= 0)
		SYS(close, fd);
	if (object)
		object->flags |= chosen_classify(object);
	return object;
}

static struct object *enter_image(const Elf64_Ehdr *header, unsigned flags, const char *path)
{
	struct object fresh = { .flags = flags, .path = path };

	return header && object_read_image(&fresh, header, NULL) ? enter(&fresh, path, -1) : NULL;
}

bool objects_start(uintptr_t *vdso_clock)
{
	struct object *vdso = vdso_object =
	        enter_image((void *)startup_value(AT_SYSINFO_EHDR), SP_LIBRARY_RUNTIME, "[vdso]");
	const Elf64_Sym *clock = vdso ? symbol_find(vdso, ARCH_VDSO_CLOCK) : NULL;

	*vdso_clock = clock ? vdso->bias + clock->st_value : 0;
	holders = memory_per_process(sizeof *holders);
	recorder_object = enter_image(&own_header, SP_LIBRARY_RECORDER, "libsoprof.so");
	return holders && recorder_object;
}

bool objects_locate_recorder(struct object *loader)
{
	const Elf64_Sym *symbol = symbol_find(loader, "_dl_find_dso_for_object");
	const struct link_map *(*find)(const void *) =
	        symbol ? (void *)(loader->bias + symbol->st_value) : NULL;
	const struct link_map *map = find ? find(&own_header) : NULL;

	if (!map || SYS(faccessat, AT_FDCWD, map->l_name, R_OK) != 0)
		return false;
	recorder_object->path = map->l_name;
	return true;
}

uintptr_t libc_function(const char *name)
{
	for (struct object *object = objects; object; object = object->next) {
		bool is_libc = object->namespace == LM_ID_BASE && strcmp(object->name, "libc.so.6") == 0;
		const Elf64_Sym *symbol = is_libc ? symbol_find(object, name) : NULL;

		if (symbol)
			return object->bias + symbol->st_value;
	}
	return 0;
}

void objects_hold(void)
{
	ADD(holders->count, 1);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void objects_release(void)
{
	unsigned left = ADD(holders->count, -1U) - 1;

	if (UNLIKELY(left < LOAD(holders->forsaken)))
		PUBLISH(holders->forsaken, left);
}

void objects_await_holders(void)
{
	enum {
		PAUSE_NS = 100000,
		PAUSES_MAX = 20000
	};

	ADD(objects_epoch, 1);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (int i = 0; LOAD(holders->count) > LOAD(holders->forsaken); i++) {
		if (i == PAUSES_MAX) {
			PUBLISH(holders->forsaken, LOAD(holders->count));
			break;
		}
		SYS(nanosleep, (&(struct timespec){ .tv_nsec = PAUSE_NS }));
	}
}

void objects_close(struct object *object)
{
	PUBLISH(object->state, OBJECT_CLOSING);
	objects_await_holders();
}

void objects_remove(struct object *object)
{
	objects_remove_places(object);
	unpacked_count -= !object->packed;
	PUBLISH(object->state, OBJECT_GONE);
	ADD(objects_epoch, 1);
	object_release_file(object);
}
