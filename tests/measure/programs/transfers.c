/* usage: transfers CASE
 * Moves known numbers of bytes in the current folder. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))
#define EXPECT(call, result) ((call) == (result) ? (void)0 : (perror(#call), exit(1)))

static char bytes[4096];

SEPARATE void put(int fd, long size)
{
	EXPECT(write(fd, bytes, size), size);
}

SEPARATE void get(int fd, long size)
{
	EXPECT(read(fd, bytes, size), size);
}

static int create(const char *path)
{
	return open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
}

SEPARATE void stdio(void)
{
	static char buffer[1000];
	FILE *file = fopen("text", "w");

	setvbuf(file, buffer, _IOFBF, sizeof buffer);
	for (int i = 0; i < 10000; i++)
		putc('x', file);
	fclose(file);
	/* With "c", stdio makes calls that are no cancellation points. */
	file = fopen("text", "rc");
	setvbuf(file, buffer, _IOFBF, sizeof buffer);
	while (getc(file) != EOF)
		;
	EXPECT(fclose(file), 0);
}

SEPARATE void duplicates(void)
{
	int first = create("first"), second = create("second"), copy = dup(first);

	put(copy, 1);
	put(fcntl(first, F_DUPFD, 100), 2);
	dup2(second, copy);
	put(copy, 4);
	dup3(first, copy, 0);
	put(copy, 8);
	close(copy);
	EXPECT(create("third"), copy);
	put(copy, 16);
	fclose(fdopen(copy, "w"));
	EXPECT(dup(second), copy);
	put(copy, 32);
}

SEPARATE void inherited(void)
{
	int fd = create("shared");

	get(0, 7);
	put(fd, 1);
	if (fork() == 0) {
		put(fd, 2);
		dup2(fd, 1);
		execl("/proc/self/exe", "transfers", "after_exec", NULL);
		_exit(1);
	}
	wait(NULL);
}

SEPARATE void after_exec(void)
{
	put(1, 4);
}

SEPARATE void vectors(void)
{
	struct iovec parts[] = { { bytes, 10 }, { bytes, 90 } };
	int fd = create("vectors");

	EXPECT(writev(fd, parts, 2), 100);
	EXPECT(pwritev(fd, parts, 2, 100), 100);
	EXPECT(pwritev2(fd, parts, 2, 200, 0), 100);
	EXPECT(pwrite(fd, bytes, 5, 300), 5);
	EXPECT(readv(fd, parts, 2), 100);
	EXPECT(preadv(fd, parts, 2, 0), 100);
	EXPECT(preadv2(fd, parts, 2, 300, 0), 5);
	EXPECT(pread(fd, bytes, 10, 305), 0);
}

SEPARATE void copies(void)
{
	int source = create("source"), ends[2];

	put(source, 4000);
	EXPECT(pipe(ends), 0);
	EXPECT(sendfile(create("sent"), source, &(off_t){ 0 }, 1000), 1000);
	EXPECT(copy_file_range(source, &(off64_t){ 0 }, create("copied"), NULL, 200, 0), 200);
	EXPECT(splice(source, &(off64_t){ 0 }, ends[1], NULL, 30, 0), 30);
	EXPECT(splice(ends[0], NULL, create("spliced"), NULL, 30, 0), 30);
}

static void converse(void *address, socklen_t size)
{
	int family = *(sa_family_t *)address;
	int listener = socket(family, SOCK_STREAM, 0), client = socket(family, SOCK_STREAM, 0);

	EXPECT(bind(listener, address, size) || listen(listener, 1) || getsockname(listener, address, &size),
	       0);
	EXPECT(connect(client, address, size), 0);
	int server = accept(listener, NULL, NULL);

	EXPECT(send(client, bytes, 10, 0), 10);
	EXPECT(recv(server, bytes, 10, MSG_WAITALL), 10);
	close(client);
	close(server);
}

SEPARATE void sockets(void)
{
	struct sockaddr_in tcp = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct iovec part = { bytes, 20 };
	struct mmsghdr messages[2] = { { { .msg_iov = &part, .msg_iovlen = 1 } },
		                       { { .msg_iov = &part, .msg_iovlen = 1 } } };
	int ends[2];

	converse(&tcp, sizeof tcp);
	converse(&(struct sockaddr_un){ AF_UNIX, "service" }, sizeof(struct sockaddr_un));
	EXPECT(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
	EXPECT(sendmmsg(ends[0], messages, 2, 0), 2);
	EXPECT(sendmsg(ends[0], &messages->msg_hdr, 0), 20);
	EXPECT(recvmsg(ends[1], &messages->msg_hdr, 0), 20);
	EXPECT(recvmmsg(ends[1], messages, 2, 0, NULL), 2);
	printf("%05d", ntohs(tcp.sin_port));
	EXPECT(fflush(stdout), 0);
}

SEPARATE void many_files(void)
{
	for (int i = 0; i < 5000; i++) {
		char name[16];

		sprintf(name, "%d", i);
		int fd = create(name);

		put(fd, 3);
		close(fd);
		unlink(name);
	}
}

SEPARATE void tiny_reads(void)
{
	int fd = create("records");

	EXPECT(ftruncate(fd, 100000), 0);
	for (int i = 0; i < 50000; i++)
		get(fd, 2);
}

#define CASE(function)                                                                                       \
	{                                                                                                    \
#function, function                                                                          \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { CASE(stdio),  CASE(duplicates), CASE(inherited),  CASE(after_exec), CASE(vectors),
		      CASE(copies), CASE(sockets),    CASE(many_files), CASE(tiny_reads) };

	for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
		if (strcmp(argv[1], cases[i].name) == 0)
			return cases[i].run(), 0;
	return 2;
}
