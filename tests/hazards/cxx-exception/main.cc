#include "../check.h"
#include "api.h"

static void callback(long code, long *destroyed)
{
	Guard guard{ destroyed };
	fail(code, destroyed);
}

int main()
{
	/* A statically linked unwinder sets itself up on its own first throw. */
	try {
		throw Error{ 0 };
	} catch (Error &) {
	}

	for (long i = 0; i < 1000; i++) {
		long destroyed = 0, code = 0;
		try {
			rethrower(callback, i, &destroyed);
		} catch (Error &error) {
			code = error.code;
		}
		CHECK(code == MIX(i + 3000) && destroyed == 3);
		CHECK(work(i) == MIX(i));
	}
	puts("ok");
}
