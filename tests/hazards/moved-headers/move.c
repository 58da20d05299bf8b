#include "../check.h"
#include <elf.h>

int main(int argc, char **argv)
{
	int fd = open(argv[1], O_RDWR);
	Elf64_Ehdr header;
	Elf64_Phdr segments[32];

	CHECK(read(fd, &header, sizeof header) == sizeof header && header.e_phnum <= 32);
	ssize_t size = header.e_phnum * sizeof *segments;

	CHECK(pread(fd, segments, size, header.e_phoff) == size);
	header.e_phoff = (lseek(fd, 0, SEEK_END) + 0xffff) & ~0xffff;
	CHECK(pwrite(fd, segments, size, header.e_phoff) == size);
	CHECK(pwrite(fd, &header, sizeof header, 0) == sizeof header);
}
