#include "../check.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

long work(long);

static char buffer[2 << 20];

/* IORING_FEAT_EXT_ARG and IORING_ENTER_EXT_ARG: the last arguments name a structure in place of a mask. */
enum {
	FEATURE_OPTIONS = 1 << 8,
	WITH_OPTIONS = 1 << 3
};

static long submit_and_wait(int ring, int with_options)
{
	const unsigned long options[3] = { 0 };

	if (with_options)
		return syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS | WITH_OPTIONS, options,
		               sizeof options);
	return syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS, NULL, 0);
}

int main(void)
{
	struct io_uring_params p = { 0 };
	int ring = syscall(SYS_io_uring_setup, 8, &p), zero = open("/dev/zero", O_RDONLY), early = 0;

	if (ring < 0) { /* not allowed here */
		REPEAT(work, 3000);
		return 0;
	}
	char *rings = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entries =
	        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
	CHECK(rings != MAP_FAILED && entries != MAP_FAILED);
	volatile unsigned *tail = (unsigned *)(rings + p.sq_off.tail),
	                  *order = (unsigned *)(rings + p.sq_off.array);
	volatile unsigned *done = (unsigned *)(rings + p.cq_off.tail),
	                  *seen = (unsigned *)(rings + p.cq_off.head);
	struct timespec pause = { 0, 300000 };

	for (long i = 0; i < 3000; i++) {
		/* A read that the kernel serves at once, and a pause; then wait for both. */
		entries[0] = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
			                            .fd = zero,
			                            .addr = (unsigned long)buffer,
			                            .len = sizeof buffer };
		entries[1] = (struct io_uring_sqe){ .opcode = IORING_OP_TIMEOUT,
			                            .addr = (unsigned long)&pause,
			                            .len = 1 };
		order[*tail % 8] = 0;
		order[(*tail + 1) % 8] = 1;
		__atomic_store_n(tail, *tail + 2, __ATOMIC_RELEASE);
		CHECK(submit_and_wait(ring, i % 2 && p.features & FEATURE_OPTIONS) == 2);
		early += *done - *seen != 2;
		while (*done - *seen != 2)
			syscall(SYS_io_uring_enter, ring, 0, 2, IORING_ENTER_GETEVENTS, NULL, 0);
		*seen += 2;
		CHECK(work(i) == MIX(i));
	}
	if (early)
		dprintf(2, "%d of 3000 waits ended early\n", early);
	CHECK(!early);
	puts("ok");
}
