#include "../check.h"

static __thread long slots[512] __attribute__((tls_model("initial-exec"))) = { 1000 };

long bump(long slot)
{
	return slots[slot]++;
}
