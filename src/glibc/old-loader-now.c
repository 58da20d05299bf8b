/* src/glibc/old-loader-now.c: glibc before 2.35 tells an auditor nothing of the bindings that RTLD_NOW and
 * LD_BIND_NOW make, nor of the moment when they are done. But between relocation and the constructors it runs
 * the DT_PREINIT_ARRAY of the object that was asked for, so each new object is lent one. */
#include "src/glibc/old-loader.h"

#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/glibc/relocations.h"
#include "src/patch/bind.h"

enum {
	GOT_RESOLVER = 2
};

struct waiting {
	struct waiting *next;
	struct object *object;
	Elf64_Dyn array, array_size;
};

static struct waiting *waiting, *spare;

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

static void take_back_array(const struct waiting *node)
{
	Elf64_Dyn **entries = loader_entries_of(node->object);

	if (entries[DT_PREINIT_ARRAY] == &node->array)
		entries[DT_PREINIT_ARRAY] = entries[DT_PREINIT_ARRAYSZ] = NULL;
}

static void stop_waiting(struct waiting **link)
{
	struct waiting *done = *link;

	*link = done->next;
	done->next = spare;
	spare = done;
}

static void finish_binding(void)
{
	lock_take();
	for (; waiting; stop_waiting(&waiting)) {
		if (waiting->object->state != OBJECT_OPEN)
			continue;
		take_back_array(waiting);
		bind_slots(waiting->object);
	}
	lock_release();
}

static void lend_array(struct waiting *node)
{
	static void (*const array[])(void) = { finish_binding };
	Elf64_Dyn **entries = loader_entries_of(node->object);
	bool layout_is_known =
	        entries[DT_STRTAB] && entries[DT_STRTAB] == object_entry(node->object, DT_STRTAB);

	if (!layout_is_known || entries[DT_PREINIT_ARRAY])
		return;
	node->array = (Elf64_Dyn){ DT_PREINIT_ARRAY, { (uintptr_t)array - node->object->bias } };
	node->array_size = (Elf64_Dyn){ DT_PREINIT_ARRAYSZ, { sizeof array } };
	entries[DT_PREINIT_ARRAY] = &node->array;
	entries[DT_PREINIT_ARRAYSZ] = &node->array_size;
}

static void start_waiting(struct object *object)
{
	struct waiting *node = spare ? spare : memory_inherited(sizeof *node);

	if (!node)
		return;
	spare = node->next;
	*node = (struct waiting){ .next = waiting, .object = object };
	waiting = node;
	lend_array(node);
}

void old_loader_object_opened(struct object *object)
{
	static struct object *program;

	/* The program comes before the loader's version is known, and so takes the turn of the loader, whose
	 * own slots must stay as they are. */
	if (object->flags & SP_LIBRARY_PROGRAM)
		program = object;
	else if (old_loader && !symbol_find(object, "_rtld_global"))
		start_waiting(object);
	else if (old_loader && program)
		start_waiting(program);
}

void old_loader_object_gone(struct object *object)
{
	for (struct waiting **link = &waiting; *link;)
		if ((*link)->object == object)
			stop_waiting(link);
		else
			link = &(*link)->next;
}
