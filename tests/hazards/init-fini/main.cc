#include "../check.h"
#include <pthread.h>

extern "C" void in_program_ctor(), in_thread_local_dtor(), in_key_dtor(), in_atexit(), in_program_dtor();

struct Local {
	bool used;
	~Local()
	{
		in_thread_local_dtor();
	}
};

static thread_local Local local;
static pthread_key_t key;

__attribute__((constructor)) static void start()
{
	in_program_ctor();
}
__attribute__((destructor)) static void stop()
{
	in_program_dtor();
}

/* Sets the key again, so that it also runs in the last of the four rounds. */
static void key_destructor(void *rounds)
{
	in_key_dtor();
	if ((long)rounds > 1)
		pthread_setspecific(key, (void *)((long)rounds - 1));
}

static void *run(void *)
{
	local.used = true;
	pthread_setspecific(key, (void *)4);
	return nullptr;
}

int main()
{
	pthread_t thread;

	local.used = true;
	CHECK(atexit([] { in_atexit(); }) == 0);
	CHECK(pthread_key_create(&key, key_destructor) == 0);
	CHECK(pthread_create(&thread, nullptr, run, nullptr) == 0);
	pthread_join(thread, nullptr);
}
