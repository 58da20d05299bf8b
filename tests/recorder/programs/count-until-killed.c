/* usage: count-until-killed TRUTH_FILE PLUGIN
 * Runs until it is killed. Three threads call work, and each adds to the file's first word before every call.
 * They keep starting anew and loading a library, so the profile keeps gaining records. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

long work(long);

static atomic_long *begun;

static void *call_work(void *unused)
{
	for (long i = 0; i < 2000; i++) {
		++*begun;
		work(i);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	begun = mmap(NULL, sizeof *begun, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
	for (;;) {
		for (int i = 0; i < 2; i++)
			pthread_create(&threads[i], NULL, call_work, NULL);
		call_work(NULL);
		void *plugin = dlopen(argv[2], RTLD_NOW);
		((long (*)(void))dlsym(plugin, "call_widely"))();
		dlclose(plugin);
		for (int i = 0; i < 2; i++)
			pthread_join(threads[i], NULL);
	}
}
