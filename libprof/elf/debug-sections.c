/* Opens a file's DWARF. libelf unpacks sections that were compressed with zstd only from version 0.189 on,
 * and only if it was built to. */
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <zstd.h>

#include "libprof/elf/elf-parts.h"
#include "libprof/util/memory.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which an older <elf.h> lacks */
};

/* libdw reads a section through one of these two, depending on its version. */
static void replace_contents(Elf_Scn *section, void *bytes, size_t size)
{
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		views[i]->d_buf = bytes;
		views[i]->d_size = size;
		views[i]->d_type = ELF_T_BYTE;
	}
}

static void unpack_section(struct elf_image *image, Elf_Scn *section, GElf_Shdr *header, uint64_t size)
{
	const Elf_Data *packed = elf_rawdata(section, NULL);
	size_t skipped = gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT);
	/* Not prof_alloc: the size is the file's claim, and lines are not worth failing for. */
	void *bytes = packed && packed->d_size > skipped && size <= UINT32_MAX ? malloc(size) : NULL;

	header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	if (!bytes ||
	    ZSTD_decompress(bytes, size, (char *)packed->d_buf + skipped, packed->d_size - skipped) != size ||
	    !gelf_update_shdr(section, header)) {
		free(bytes);
		image->bad_zstd = true;
		return;
	}
	replace_contents(section, bytes, size);
	*PROF_APPEND(image->unpacked, image->unpacked_count) = bytes;
}

Dwarf *elf_image_dwarf(struct elf_image *image)
{
	GElf_Shdr header;
	GElf_Chdr compression;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_COMPRESSED) &&
		    gelf_getchdr(section, &compression) && compression.ch_type == COMPRESSED_WITH_ZSTD)
			unpack_section(image, section, &header, compression.ch_size);
	}
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}
