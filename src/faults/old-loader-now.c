/* src/faults/old-loader-now.c: glibc before 2.35 tells an auditor nothing of the bindings that RTLD_NOW and
 * LD_BIND_NOW make, nor of the moment when they are done. That moment is caught by lending new objects a
 * DT_INIT of ours: whichever the loader calls first finds them all relocated. */
#include "src/faults/old-loader.h"

#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/bind.h"
#include "src/faults/relocations.h"

enum {
	/* Constructors run dependencies first, and those are opened last, so only the latest need a hook. */
	HOOKS = 16,
	GOT_RESOLVER = 2,
};

typedef void init_function(int argc, char **argv, char **envp);

struct waiting {
	struct waiting *next;
	struct object *object;
};

static struct waiting *waiting, *spare;
static unsigned next_hook;
static struct {
	struct object *object; /* NULL while the hook is free */
	Elf64_Dyn *entry;
	uint64_t init, bias;
} hooks[HOOKS];

static void bind_slots(struct object *object)
{
	struct relocations table = relocations_of(object, DT_JMPREL, DT_PLTRELSZ);
	const uint64_t *got = object_pointer(object, DT_PLTGOT);

	/* The loader installs its resolver only for lazy binding. */
	if (!got || !table.count || got[GOT_RESOLVER])
		return;
	for (size_t i = 0; i < table.count; i++) {
		uint64_t *slot = (uint64_t *)(object->bias + table.at[i].r_offset);

		if (ELF64_R_TYPE(table.at[i].r_info) != ARCH_RELOC_JUMP_SLOT || !*slot)
			continue;

		uintptr_t target = bind_target(*slot, relocation_name(object, &table.at[i]));

		if (target != *slot)
			old_loader_store(object, slot, target);
	}
}

static void unhook(unsigned index)
{
	if (hooks[index].object)
		old_loader_store(hooks[index].object, &hooks[index].entry->d_un.d_ptr, hooks[index].init);
	hooks[index].object = NULL;
}

static struct object *stop_waiting(struct waiting **link)
{
	struct waiting *done = *link;

	*link = done->next;
	done->next = spare;
	spare = done;
	return done->object;
}

/* Returns the function that hook INDEX stands in for. */
static init_function *finish_binding(unsigned index)
{
	lock_take();
	for (unsigned i = 0; i < HOOKS; i++)
		unhook(i);
	while (waiting)
		bind_slots(stop_waiting(&waiting));
	lock_release();
	return (init_function *)(hooks[index].bias + hooks[index].init);
}

/* The loader does not tell a constructor whose it is, so each hook is a function of its own. */
#define EACH_HOOK(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_HOOK(n)                                                                                       \
	static void hook_##n(int argc, char **argv, char **envp)                                             \
	{                                                                                                    \
		finish_binding(n)(argc, argv, envp);                                                         \
	}
#define NAME_HOOK(n) hook_##n,

EACH_HOOK(DEFINE_HOOK)

static void hook(struct object *object, Elf64_Dyn *entry)
{
	static init_function *const functions[HOOKS] = { EACH_HOOK(NAME_HOOK) };
	unsigned index = next_hook++ % HOOKS;

	unhook(index);
	hooks[index].object = object;
	hooks[index].entry = entry;
	hooks[index].init = entry->d_un.d_ptr;
	hooks[index].bias = object->bias;
	entry->d_un.d_ptr = (uintptr_t)functions[index] - object->bias;
}

void old_loader_object_opened(struct object *object)
{
	/* The loader's own slots are filled twice, and it needs them while the recorder runs. */
	if (!old_loader || object->flags & SP_LIBRARY_RECORDER || symbol_find(object, "_rtld_global"))
		return;

	struct waiting *node = spare ? spare : memory_inherited(sizeof *node);
	Elf64_Dyn *entry = object_entry(object, DT_INIT);

	if (!node)
		return;
	spare = node->next;
	*node = (struct waiting){ .next = waiting, .object = object };
	waiting = node;
	if (entry && !(object->flags & SP_LIBRARY_PROGRAM) &&
	    object_segment_at(object, (uintptr_t)entry, PF_W).end)
		hook(object, entry);
}

void old_loader_object_gone(struct object *object)
{
	for (unsigned i = 0; i < HOOKS; i++)
		if (hooks[i].object == object)
			hooks[i].object = NULL;
	for (struct waiting **link = &waiting; *link;)
		if ((*link)->object == object)
			stop_waiting(link);
		else
			link = &(*link)->next;
}
