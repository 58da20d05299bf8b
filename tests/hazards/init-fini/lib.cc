#include "../check.h"

static int calls;

#define PHASE(name)                                                                                          \
	extern "C" KEEP void name()                                                                          \
	{                                                                                                    \
		calls++;                                                                                     \
		puts(#name);                                                                                 \
	}

PHASE(in_library_ctor)
PHASE(in_program_ctor)
PHASE(in_thread_local_dtor)
PHASE(in_key_dtor)
PHASE(in_atexit)
PHASE(in_program_dtor)
PHASE(in_library_dtor)

__attribute__((constructor)) static void start()
{
	in_library_ctor();
}

__attribute__((destructor)) static void stop()
{
	in_library_dtor();
	CHECK(calls == 11);
	puts("ok");
}
