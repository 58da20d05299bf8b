#include "libprof/shared/staging.h"

#include <sys/stat.h>

/* Returns the new length, or SIZE once something did not fit. */
static size_t add_text(char *path, size_t size, size_t length, const char *text)
{
	while (*text && length < size)
		path[length++] = *text++;
	if (length < size)
		path[length] = '\0';
	return length;
}

static size_t add_number(char *path, size_t size, size_t length, uint64_t number, unsigned base)
{
	char digits[24], *first = digits + sizeof digits;

	*--first = '\0';
	do
		*--first = "0123456789abcdef"[number % base];
	while (number /= base);
	return add_text(path, size, length, first);
}

size_t staging_user_folder(char *path, size_t size, const char *root, uint32_t user)
{
	if (!root || root[0] != '/')
		return 0;

	size_t length = add_text(path, size, 0, root);

	length = add_text(path, size, length, "/soprof-");
	length = add_number(path, size, length, user, 10);
	return length < size ? length : 0;
}

size_t staging_place(char *path, size_t size, const char *root, uint32_t user, uint64_t inode,
                     const char *run)
{
	size_t length = staging_user_folder(path, size, root, user);

	if (!length)
		return 0;
	length = add_text(path, size, length, "/");
	length = add_number(path, size, length, inode, 16);
	length = add_text(path, size, length, "-");
	length = add_text(path, size, length, run);
	return length < size ? length : 0;
}

bool staging_is_private(uint32_t mode, uint32_t owner, uint32_t user)
{
	return S_ISDIR(mode) && owner == user && !(mode & (S_IWGRP | S_IWOTH));
}
