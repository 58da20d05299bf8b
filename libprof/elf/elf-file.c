#include "libprof/elf/elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/elf/elf-parts.h"
#include "libprof/model/builder.h"
#include "libprof/util/hex.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "libprof/util/system.h"

bool elf_image_open(struct elf_image *image, const char *path)
{
	elf_version(EV_CURRENT);
	*image = (struct elf_image){ .fd = file_open_regular(path) };
	image->elf = image->fd < 0 ? NULL : elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(image->elf) == ELF_K_ELF)
		return true;
	elf_end(image->elf);
	if (image->fd >= 0) {
		close(image->fd);
		errno = EINVAL;
	}
	*image = (struct elf_image){ 0 };
	return false;
}

void elf_image_close(struct elf_image *image)
{
	if (!image->elf)
		return;
	elf_end(image->elf);
	close(image->fd);
	for (size_t i = 0; i < image->unpacked_count; i++)
		free(image->unpacked[i]);
	free(image->unpacked);
	*image = (struct elf_image){ 0 };
}

const char *elf_image_build_id(Elf *elf, struct pool *pool)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	char text[2 * SP_BUILD_ID_MAX + 1];

	if (size <= 0)
		return "";
	hex_encode(text, bytes, u64_min((size_t)size, SP_BUILD_ID_MAX));
	return pool_intern(pool, text, strlen(text));
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found =
		        gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;

		if (found && strcmp(found, name) == 0 && header->sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

static const char *soname_of(Elf *elf)
{
	GElf_Shdr header;
	GElf_Dyn entry;
	Elf_Data *data = elf_getdata(elf_section_named(elf, ".dynamic", &header), NULL);

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_SONAME)
			return elf_strptr(elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}

/* Returns whether the file names an interpreter. */
static bool read_segments(Elf *elf, struct elf_facts *facts)
{
	bool interpreted = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		interpreted |= segment.p_type == PT_INTERP;
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		facts->code_start =
		        facts->code_end ? u64_min(facts->code_start, segment.p_vaddr) : segment.p_vaddr;
		facts->code_end = u64_max(facts->code_end, u64_sum(segment.p_vaddr, segment.p_memsz));
	}
	return interpreted;
}

static bool read_facts(struct elf_file *file, const char *path)
{
	Elf *elf = file->main.elf;
	const char *soname = soname_of(elf);
	struct stat status;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || fstat(file->main.fd, &status) != 0)
		return false;
	path = pool_intern(&file->pool, path, strlen(path));
	file->facts = (struct elf_facts){
		.path = path,
		.name = soname ? soname : path_name(path),
		.build_id = elf_image_build_id(elf, &file->pool),
		.file_size = (uint64_t)status.st_size,
		.file_mtime = status.st_mtime,
		.machine = header.e_machine,
		.address_size = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8,
		.big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB,
	};
	file->facts.is_program = (read_segments(elf, &file->facts) && !soname) || header.e_type == ET_EXEC;
	return true;
}

struct elf_file *elf_file_open(const char *path, const struct prof_search *search, struct prof_error *err)
{
	struct elf_file *file = prof_alloc(1, sizeof *file);

	file->search = search;
	if (elf_image_open(&file->main, path) && read_facts(file, path))
		return file;
	if (file->main.elf || errno == EINVAL)
		prof_fail(err, path, "is not a library or program; name the ELF file that was profiled");
	else
		prof_fail(err, path, "cannot be read: %s; name the library by its path", strerror(errno));
	elf_file_close(file);
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_image_close(&file->main);
	elf_image_close(&file->debug);
	pool_free(&file->pool);
	free(file->functions);
	free(file);
}

const struct elf_facts *elf_file_facts(const struct elf_file *file)
{
	return &file->facts;
}

bool elf_file_is_build_of(const struct elf_file *file, const struct prof_library *library)
{
	const struct elf_facts *facts = &file->facts;

	if (library->build_id[0] || facts->build_id[0])
		return strcmp(library->build_id, facts->build_id) == 0;
	return library->file_size == facts->file_size && library->file_mtime == facts->file_mtime;
}

static struct prof_library library_of(const struct elf_file *file)
{
	const struct elf_facts *facts = &file->facts;

	return (struct prof_library){
		.name = facts->name,
		.path = facts->path,
		.build_id = facts->build_id,
		.code_start = facts->code_start,
		.code_end = facts->code_end,
		.file_size = facts->file_size,
		.file_mtime = facts->file_mtime,
		.flags = SP_LIBRARY_CHOSEN | (facts->is_program ? SP_LIBRARY_PROGRAM : 0),
	};
}

Elf *elf_file_debug(struct elf_file *file)
{
	GElf_Shdr header;
	GElf_Word crc = 0;

	if (file->debug_sought || elf_section_named(file->main.elf, ".debug_info", &header))
		return file->debug.elf;
	file->debug_sought = true;

	struct prof_library library = library_of(file);
	const char *link = dwelf_elf_gnu_debuglink(file->main.elf, &crc);
	AUTO_FREE char *path = debug_file_find(&library, link, crc, file->search);

	if (path)
		elf_image_open(&file->debug, path);
	return file->debug.elf;
}

bool elf_file_has_debug_data(struct elf_file *file)
{
	GElf_Shdr header;

	return elf_section_named(elf_file_debug(file) ?: file->main.elf, ".debug_info", &header);
}

uint32_t elf_file_add_library(const struct elf_file *file, struct profile *p)
{
	struct prof_library library = library_of(file);

	return prof_add_library(p, &library);
}

uint32_t elf_file_add_function(struct elf_file *file, struct profile *p, uint32_t library, uint64_t address)
{
	const struct elf_function *found = elf_file_function_at(file, address);

	if (!found)
		return prof_add_function(p, library, 0, 0, SP_FUNCTION_UNBOUNDED);

	uint32_t function = prof_add_function(p, library, found->address, found->size, found->flags);

	for (uint32_t i = 0; i < found->name_count; i++)
		prof_add_name(p, function, found->names[i]);
	return function;
}
