/* What an object's file tells and its image does not. It is read at load time, because the file may be gone
 * or out of reach by the time a name is needed. Runs under the recorder's lock. */
#include "src/objects/object.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"

#include <linux/limits.h>

enum {
	SECTIONS_MAX = 256,
	SECTION_NAMES_MAX = 4096,
};

static bool read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	return SYS(pread64, fd, buffer, size, offset) == (long)size;
}

const Elf64_Phdr *object_copy_segments(const char *path, const Elf64_Ehdr *header)
{
	size_t size = header->e_phnum * sizeof(Elf64_Phdr);
	int fd = sys_open(path, O_RDONLY | O_NONBLOCK, 0);

	if (fd < 0)
		return NULL;
	Elf64_Phdr *segments = memory_inherited(size);
	bool copied = segments && read_at(fd, segments, size, header->e_phoff);

	SYS(close, fd);
	return copied ? segments : NULL;
}

/* A mapping costs least, but the kernel allows a process only so many. */
static uint8_t *load_bytes(int fd, uint64_t offset, size_t size)
{
	if (!memory_packs(size))
		return sys_map(NULL, size, PROT_READ, MAP_PRIVATE, fd, offset);
	uint8_t *copy = memory_map_packed(size);

	if (copy && read_at(fd, copy, size, offset))
		return copy;
	memory_unmap(copy, size);
	return NULL;
}

void object_release_file(struct object *object)
{
	struct symbol_table *table = &object->file_symbols;

	memory_unmap((void *)table->pages.start, table->pages.end - table->pages.start);
	*table = (struct symbol_table){ .by_address = table->by_address };
}

static bool lies_in_file(const struct object *object, const Elf64_Shdr *section)
{
	return section->sh_offset <= object->file_size &&
	       section->sh_size <= object->file_size - section->sh_offset;
}

/* Linkers put the two sections side by side. */
static void load_symbols(struct object *object, int fd, const Elf64_Shdr *symbols, const Elf64_Shdr *strings)
{
	uint64_t start = round_down(smaller(symbols->sh_offset, strings->sh_offset), startup.page_size);
	uint64_t end = larger(symbols->sh_offset + symbols->sh_size, strings->sh_offset + strings->sh_size);
	char last = 1;

	if (!lies_in_file(object, symbols) || !lies_in_file(object, strings) || symbols->sh_offset % 8 ||
	    !read_at(fd, &last, 1, strings->sh_offset + strings->sh_size - 1) || last)
		return;
	const uint8_t *bytes = load_bytes(fd, start, end - start);

	if (bytes)
		object->file_symbols = (struct symbol_table){
			.symbols = (const Elf64_Sym *)(bytes + (symbols->sh_offset - start)),
			.count = symbols->sh_size / sizeof(Elf64_Sym),
			.strings = (const char *)bytes + (strings->sh_offset - start),
			.strings_size = strings->sh_size,
			.pages = { (uintptr_t)bytes, (uintptr_t)bytes + (end - start) },
		};
}

void object_read_sections(struct object *object, int fd)
{
	static Elf64_Shdr sections[SECTIONS_MAX];
	static char names[SECTION_NAMES_MAX];
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)round_down(object->image.start, startup.page_size);
	size_t count = header->e_shnum, plt_count = 0;

	if (count > SECTIONS_MAX || header->e_shstrndx >= count ||
	    !read_at(fd, sections, count * sizeof *sections, header->e_shoff))
		return;
	size_t names_size = smaller(sections[header->e_shstrndx].sh_size, sizeof names - 1);

	if (!read_at(fd, names, names_size, sections[header->e_shstrndx].sh_offset))
		names_size = 0;
	names[names_size] = '\0';
	for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
		if (section->sh_type == SHT_SYMTAB && section->sh_link < count)
			load_symbols(object, fd, section, &sections[section->sh_link]);
		if (section->sh_flags & SHF_EXECINSTR && section->sh_name < names_size &&
		    starts_with(names + section->sh_name, ".plt") && plt_count < ARRAY_SIZE(object->plt))
			object->plt[plt_count++] =
			        (struct plt){ { section->sh_addr, section->sh_addr + section->sh_size },
				              section->sh_entsize >= 8 ? section->sh_entsize : 16 };
	}
}

static const char *real_path(int fd, const char *path)
{
	static char found[PATH_MAX];
	char link[32];
	struct text text = TEXT_IN(link);

	TEXT_ADD(&text, "/proc/self/fd/");
	text_add_number(&text, (unsigned)fd, 10, 0);
	long length = fd < 0 ? -1 : SYS(readlinkat, AT_FDCWD, link, found, sizeof found - 1);

	if (length > 0) {
		found[length] = '\0';
		return found;
	}
	if (path[0] == '/' || SYS(getcwd, found, sizeof found) <= 0)
		return path;
	text = TEXT_IN(found);
	text.length = strlen(found);
	TEXT_ADD(&text, "/", path);
	return found;
}

/* Whether the file still is the one that was mapped, as far as its headers tell. */
static bool matches_image(const struct object *object, int fd)
{
	static uint8_t start[1024];
	const void *image = (const void *)round_down(object->image.start, startup.page_size);
	const Elf64_Ehdr *header = image;
	size_t size = smaller(header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr), sizeof start);

	return read_at(fd, start, size, 0) && memcmp(start, image, size) == 0;
}

int object_open_file(struct object *object, const char *path)
{
	struct stat status = { 0 };
	int fd = sys_open(path, O_RDONLY | O_NONBLOCK, 0);

	if (fd >= 0 && (SYS(fstat, fd, &status) != 0 || !matches_image(object, fd))) {
		SYS(close, fd);
		fd = -1;
	}
	object->path = real_path(fd, path);
	if (fd < 0)
		return -1;
	object->file_size = (uint64_t)status.st_size;
	object->file_mtime = status.st_mtim.tv_sec;
	object->file_identity =
	        sp_checksum_step(sp_checksum_step(status.st_dev, status.st_ino << 20),
	                         (uint64_t)status.st_ctim.tv_sec << 30 | (uint64_t)status.st_ctim.tv_nsec);
	return fd;
}
