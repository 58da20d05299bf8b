/* src/glibc/static-tls.c: under an auditor the loader sizes the threads' static TLS before it knows the
 * program's libraries. Those with initial-exec TLS then eat the reserve that is meant for dlopen, or fail
 * with "cannot allocate memory in static TLS block". The cure is to start again with a larger reserve. */
#include "src/glibc/workarounds.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/glibc/relocations.h"
#include "src/glibc/restart.h"
#include "src/setup/debugger.h"

#define RESERVE_TUNABLE "glibc.rtld.optional_static_tls"

enum {
	USUAL_RESERVE = 512,
	AUDITOR_ALLOWANCE = 288, /* what glibc adds to the reserve for each auditor */
	/* Up to here relocation surely succeeds, so the decision can wait until all libraries are known. */
	SAFE_SHORTFALL = 1024,
};

/* A start-up library that has TLS. */
struct holder {
	struct holder *next;
	struct object *object;
	uint64_t size;
	bool is_static;
};

/* A variable that one object reaches at a fixed offset and another defines. */
struct import {
	struct import *next;
	const char *name;
};

static struct {
	const struct object *loader;
	struct holder *holders;
	struct import *imports;
	uint64_t own_size;    /* of both copies of the recorder */
	uint64_t static_size; /* of the holders that must be static */
	uint64_t total_size;  /* of all holders, which are static without an auditor */
	uint64_t granted;     /* by an earlier restart */
	long failure;
} tls;

static const Elf64_Phdr *tls_segment(const struct object *object)
{
	for (size_t i = 0; i < object->segment_count; i++)
		if (object->segments[i].p_type == PT_TLS)
			return &object->segments[i];
	return NULL;
}

static uint64_t tls_size(const struct object *object)
{
	const Elf64_Phdr *segment = tls_segment(object);

	/* Before an over-aligned block there can be a gap. */
	return segment ? round_up(segment->p_memsz, 8) + (segment->p_align > 16 ? segment->p_align : 0) : 0;
}

void static_tls_start(const struct object *recorder)
{
	tls.granted = restart_hide();
	tls.own_size = 2 * tls_size(recorder);
}

static void make_static(struct holder *holder)
{
	if (holder && !holder->is_static) {
		holder->is_static = true;
		tls.static_size += holder->size;
		tls_alignment_raise(tls_segment(holder->object)->p_align);
	}
}

static void check_import(struct holder *holder, const char *name)
{
	if (!holder->is_static && symbol_find(holder->object, name))
		make_static(holder);
}

static struct holder *add_holder(struct object *object)
{
	uint64_t size = object->flags & (SP_LIBRARY_PROGRAM | SP_LIBRARY_RECORDER) ? 0 : tls_size(object);
	struct holder *holder = size ? memory_inherited(sizeof *holder) : NULL;

	if (!holder)
		return NULL;
	*holder = (struct holder){ .next = tls.holders, .object = object, .size = size };
	tls.holders = holder;
	tls.total_size += size;
	for (const struct import *import = tls.imports; import; import = import->next)
		check_import(holder, import->name);
	return holder;
}

static void add_import(const char *name)
{
	struct import *import = memory_inherited(sizeof *import);

	for (struct holder *holder = tls.holders; holder; holder = holder->next)
		check_import(holder, name);
	if (import) {
		*import = (struct import){ .next = tls.imports, .name = name };
		tls.imports = import;
	}
}

/* DF_STATIC_TLS is no guide: programs lack it, and so do libraries from some linkers. */
static void scan_relocations(const struct object *object, struct holder *holder)
{
	struct relocations table = relocations_of(object, DT_RELA, DT_RELASZ);

	for (size_t i = object_value(object, DT_RELACOUNT); i < table.count; i++) {
		const Elf64_Rela *relocation = &table.at[i];

		if (ELF64_R_TYPE(relocation->r_info) != ARCH_RELOC_TLS_OFFSET)
			continue;
		if (ELF64_R_SYM(relocation->r_info) &&
		    relocation_symbol(object, relocation)->st_shndx == SHN_UNDEF)
			add_import(relocation_name(object, relocation));
		else
			make_static(holder);
	}
}

static void advise(uint64_t reserve)
{
	char bytes[80];
	struct text setting = TEXT_IN(bytes);

	TEXT_ADD(&setting, "GLIBC_TUNABLES=", RESERVE_TUNABLE, "=");
	text_add_number(&setting, reserve, 10, 0);
	SAY("cannot restart through /proc to make room for thread-local data: ", sys_error_text(tls.failure),
	    "; if the program fails, set ", setting.bytes);
}

/* The tunable came with glibc 2.32. Red Hat, Debian and Ubuntu have carried it back, each at its own time. */
static bool loader_has_tunable(void)
{
	for (size_t i = tls.loader->segment_count; i-- > 0;) {
		const Elf64_Phdr *segment = &tls.loader->segments[i];
		const char *bytes = (const char *)(tls.loader->bias + segment->p_vaddr);

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R))
			continue;
		for (size_t at = 0; at + sizeof RESERVE_TUNABLE <= segment->p_filesz; at++)
			if (bytes[at] == 'g' &&
			    memcmp(bytes + at, RESERVE_TUNABLE, sizeof RESERVE_TUNABLE) == 0)
				return true;
	}
	return false;
}

/* Asks for room for every holder: TLS descriptors take static room while there is any. */
static void restart_if_short(uint64_t tolerated)
{
	uint64_t wanted = tls.total_size + tls.own_size;

	if (tls.failure || tls.static_size + tls.own_size <= tls.granted + AUDITOR_ALLOWANCE + tolerated)
		return;
	if (tls.loader && !loader_has_tunable()) {
		if (tolerated)
			restart_without_recorder("under any auditor this glibc has too little room for its "
			                         "thread-local data; update glibc, or use 2.32 or later");
		return;
	}

	uint64_t reserve = restart_tunable(RESERVE_TUNABLE, USUAL_RESERVE);

	tls.failure = restart_with(RESERVE_TUNABLE, reserve + wanted, wanted);
	/* A small shortfall harms only a later dlopen, and a user who has raised the reserve knows. */
	if (tolerated && reserve < USUAL_RESERVE + tls.static_size)
		advise(USUAL_RESERVE + wanted);
}

void static_tls_object_opened(struct object *object)
{
	struct holder *holder = add_holder(object);

	if (!tls.loader && symbol_find(object, "_rtld_global"))
		tls.loader = object;
	scan_relocations(object, holder);
	/* Other TLS comes from malloc at its first use, so a malloc's own must be static, as it is without an
	 * auditor. */
	if (holder && !holder->is_static && symbol_find(object, "malloc") &&
	    relocation_lend(object, ARCH_RELOC_TLS_OFFSET, 0))
		make_static(holder);
	restart_if_short(SAFE_SHORTFALL);
}

void static_tls_all_opened(void)
{
	/* Under valgrind, /proc/self/exe is valgrind's own. */
	if (!debugger_attached)
		restart_if_short(0);
}
