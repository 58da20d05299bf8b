/* usage: call-each LIBRARY FUNCTION... Calls each 1,000 times through a pointer, and checks that it adds 7.
 */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW);

	for (int i = 2; i < argc; i++) {
		long (*function)(long, long, long *) = library ? dlsym(library, argv[i]) : NULL;

		for (long x = 0, word = 0; x < 1000; x++)
			if (!function || function(x, 0, &word) != x + 7)
				return printf("%s failed\n", argv[i]) > 0;
	}
	return 0;
}
