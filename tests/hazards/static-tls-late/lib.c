#include "../check.h"

static __thread long slots[175] __attribute__((tls_model("initial-exec")));

long bump(long slot)
{
	return slots[slot]++;
}
