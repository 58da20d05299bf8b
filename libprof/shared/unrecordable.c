#include "libprof/shared/unrecordable.h"

const char unrecordable_32_bit[] = "is a 32-bit program, and the recorder is 64-bit; profile a 64-bit build";

static bool holds_at(const struct program_start *start, uint64_t offset, const char *text)
{
	for (; *text; text++, offset++)
		if (offset >= start->size || start->text[offset] != *text)
			return false;
	return true;
}

bool script_interpreter(const struct program_start *start, char interpreter[SCRIPT_LINE_MAX])
{
	size_t length = 0;

	if (!holds_at(start, 0, "#!"))
		return false;
	for (size_t i = 2; i < start->size && i < SCRIPT_LINE_MAX && start->text[i] != '\n'; i++) {
		if (start->text[i] != ' ' && start->text[i] != '\t')
			interpreter[length++] = start->text[i];
		else if (length)
			break;
	}
	interpreter[length] = '\0';
	return true;
}

static const char *loader_problem(const struct program_start *start, const Elf64_Phdr *loader)
{
	for (size_t i = 0; i < loader->p_filesz && i < start->size; i++)
		if (holds_at(start, loader->p_offset + i, "ld-musl"))
			return "uses musl, whose loader has no LD_AUDIT; profile a build against glibc";
	return NULL;
}

/* The loader names no loader either, and can be run by hand: ld.so, ld-2.28.so, ld-linux-x86-64.so.2. */
static bool is_named_like_loader(const char *path)
{
	const char *name = path;

	for (; *path; path++)
		if (*path == '/')
			name = path + 1;
	return name[0] == 'l' && name[1] == 'd' && (name[2] == '-' || name[2] == '.');
}

const char *unrecordable_by_format(const struct program_start *start, const char *path, unsigned machine)
{
	const Elf64_Ehdr *header = &start->elf;

	if (start->size < sizeof *header || !holds_at(start, 0, ELFMAG))
		return NULL;
	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		return unrecordable_32_bit;
	if (header->e_machine != machine)
		return "is for another CPU than this recorder; set LD_AUDIT to a libsoprof.so built for that "
		       "CPU";
	for (size_t i = 0; i < header->e_phnum; i++) {
		Elf64_Phdr segment;

		if (header->e_phoff > start->size || header->e_phoff + (i + 1) * sizeof segment > start->size)
			return NULL;
		__builtin_memcpy(&segment, start->text + header->e_phoff + i * sizeof segment,
		                 sizeof segment);
		if (segment.p_type == PT_INTERP)
			return loader_problem(start, &segment);
	}
	if (is_named_like_loader(path))
		return NULL;
	return "is statically linked, so it loads neither libraries nor the recorder; link it dynamically, "
	       "or "
	       "use perf";
}

const char *unrecordable_by_privilege(bool other_user, bool other_group, bool capabilities)
{
	if (other_user)
		return "is setuid, so the loader ignores LD_AUDIT; run soprof as its owner, or on a copy of "
		       "it";
	if (other_group)
		return "is setgid, so the loader ignores LD_AUDIT; run soprof in its group, or on a copy of "
		       "it";
	if (capabilities)
		return "has file capabilities, so the loader ignores LD_AUDIT; run soprof as root, or on a "
		       "copy "
		       "of it";
	return NULL;
}
