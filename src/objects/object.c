#include "src/objects/object.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"

Elf64_Dyn *object_entry(const struct object *object, Elf64_Sxword tag)
{
	for (Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry;
	return NULL;
}

uint64_t object_value(const struct object *object, Elf64_Sxword tag)
{
	const Elf64_Dyn *entry = object_entry(object, tag);

	return entry ? entry->d_un.d_val : 0;
}

void *object_pointer(const struct object *object, Elf64_Sxword tag)
{
	uintptr_t value = object_value(object, tag);

	/* The loader relocates some entries in place, and which ones depends on its version. */
	if (value && !range_holds(object->image, value))
		value += object->bias;
	return range_holds(object->image, value) ? (void *)value : NULL;
}

static struct address_range range_of(const struct object *object, const Elf64_Phdr *segment)
{
	uintptr_t start = object->bias + segment->p_vaddr;

	return (struct address_range){ start, start + segment->p_memsz };
}

struct address_range object_segment_pages(const struct object *object, const Elf64_Phdr *segment)
{
	struct address_range range = range_of(object, segment);

	return (struct address_range){ round_down(range.start, startup.page_size),
		                       round_up(range.end, startup.page_size) };
}

struct address_range object_segment_at(const struct object *object, uintptr_t address, unsigned flags)
{
	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
		    range_holds(range_of(object, segment), address))
			return range_of(object, segment);
	}
	return (struct address_range){ 0 };
}

static void widen(struct address_range *range, struct address_range more)
{
	range->start = range->end ? smaller(range->start, more.start) : more.start;
	range->end = larger(range->end, more.end);
}

static void read_notes(struct object *object, const Elf64_Phdr *segment)
{
	struct address_range notes = range_of(object, segment);
	size_t align = segment->p_align == 8 ? 8 : 4;

	if (notes.end > object_segment_at(object, notes.start, PF_R).end)
		return;
	for (uintptr_t at = notes.start; at + sizeof(Elf64_Nhdr) <= notes.end;) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
		uintptr_t content = round_up(at + sizeof *note + note->n_namesz, align);

		at = round_up(content + note->n_descsz, align);
		if (content + note->n_descsz <= notes.end && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0) {
			object->build_id = (const uint8_t *)content;
			object->build_id_size = smaller(note->n_descsz, SP_BUILD_ID_MAX);
		}
	}
}

static void read_frames(struct object *object, uintptr_t header)
{
	struct address_range segment = object_segment_at(object, header, PF_R);

	if (segment.end)
		eh_frame_open(&object->frames, (void *)header, (void *)segment.start, (void *)segment.end);
}

static void read_segments(struct object *object)
{
	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];
		struct address_range range = range_of(object, segment);

		if (segment->p_type == PT_LOAD)
			widen(&object->image, range);
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			widen(&object->code, range);
		if (segment->p_type == PT_GNU_RELRO)
			object->relro = range;
		if (segment->p_type == PT_DYNAMIC)
			object->dynamic = (Elf64_Dyn *)range.start;
		if (segment->p_type == PT_NOTE)
			read_notes(object, segment);
		if (segment->p_type == PT_GNU_EH_FRAME)
			read_frames(object, range.start);
	}
}

static bool is_elf(const Elf64_Ehdr *header)
{
	return header && sys_readable((uintptr_t)header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
}

static bool read_with_segments(struct object *object, const Elf64_Ehdr *header, const Elf64_Phdr *segments,
                               const Elf64_Dyn *dynamic)
{
	uintptr_t bias = 0, dynamic_address = 0;

	for (size_t i = header->e_phnum; i-- > 0;) {
		if (segments[i].p_type == PT_LOAD)
			bias = (uintptr_t)header - (segments[i].p_vaddr - segments[i].p_offset);
		if (segments[i].p_type == PT_DYNAMIC)
			dynamic_address = segments[i].p_vaddr;
	}
	if (!dynamic_address || (dynamic && bias + dynamic_address != (uintptr_t)dynamic))
		return false;

	object->bias = bias;
	object->segments = segments;
	object->segment_count = header->e_phnum;
	read_segments(object);
	object->init = object_value(object, DT_INIT);

	struct symbol_table *table = &object->dynamic_symbols;

	table->symbols = object_pointer(object, DT_SYMTAB);
	table->strings = object_pointer(object, DT_STRTAB);
	table->strings_size = table->strings ? object_value(object, DT_STRSZ) : 0;
	if (object_entry(object, DT_SONAME) && object_value(object, DT_SONAME) < table->strings_size)
		object->name = table->strings + object_value(object, DT_SONAME);
	return true;
}

bool object_read_image(struct object *object, const Elf64_Ehdr *header, Elf64_Dyn *dynamic)
{
	if (!is_elf(header))
		return false;
	const Elf64_Phdr *segments = (const Elf64_Phdr *)((uintptr_t)header + header->e_phoff);
	size_t size = header->e_phnum * sizeof *segments;

	return (header->e_phoff + size <= startup.page_size ||
	        sys_range_readable((uintptr_t)segments, size)) &&
	       read_with_segments(object, header, segments, dynamic);
}

/* Tools that edit ELF files move the program headers to the end, where their offset is not their address. */
static bool read_edited(struct object *object, const struct link_map *map)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)map->l_addr;
	const Elf64_Phdr *segments =
	        is_elf(header) ? object_copy_segments(map->l_name[0] ? map->l_name : "/proc/self/exe", header)
	                       : NULL;

	return segments && read_with_segments(object, header, segments, map->l_ld);
}

bool object_read_map(struct object *object, struct link_map *map)
{
	enum {
		SEARCHED_PAGES = 1 << 18
	};
	uintptr_t page = round_down((uintptr_t)map->l_ld, startup.page_size);
	uintptr_t program = round_down(startup_value(AT_PHDR), startup.page_size);

	object->map = map;
	if (!map->l_ld)
		return false;
	if (object_read_image(object, (const Elf64_Ehdr *)map->l_addr, map->l_ld) ||
	    object_read_image(object, (const Elf64_Ehdr *)program, map->l_ld) || read_edited(object, map))
		return true;
	/* It was linked for an address other than 0. */
	for (size_t i = 0; i < SEARCHED_PAGES && page; i++, page -= startup.page_size)
		if (object_read_image(object, (const Elf64_Ehdr *)page, map->l_ld))
			return true;
	return false;
}
