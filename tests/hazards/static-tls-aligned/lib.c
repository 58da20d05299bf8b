#include "../check.h"

static __thread long value __attribute__((tls_model("initial-exec"), aligned(64))) = 7;

long *counter(void)
{
	return &value;
}
