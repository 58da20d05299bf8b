#include "../check.h"
#include <liburing.h>

long work(long);

static char buffer[2 << 20];

int main(void)
{
	struct __kernel_timespec pause = { 0, 300000 };
	struct io_uring ring;
	int zero = open("/dev/zero", O_RDONLY);
	int allowed = io_uring_queue_init(8, &ring, 0) == 0;

	for (long i = 0; allowed && i < 1500; i++) {
		io_uring_prep_read(io_uring_get_sqe(&ring), zero, buffer, sizeof buffer, 0);
		io_uring_prep_timeout(io_uring_get_sqe(&ring), &pause, 0, 0);
		CHECK(io_uring_submit_and_wait(&ring, 2) == 2);
		CHECK(io_uring_cq_ready(&ring) == 2);
		io_uring_cq_advance(&ring, 2);
	}
	REPEAT(work, 1500);
	puts("ok");
}
