/* usage: visit LIBRARY COUNT [pairs]
 * Calls f0, f1... of the library once each, or has each of them call each of them. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef long function(void *callee);

int main(int argc, char **argv)
{
	void *library = argc >= 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
	if (!library)
		return 2;

	int count = atoi(argv[2]);
	function **functions = calloc(count, sizeof *functions);
	for (int i = 0; i < count; i++) {
		char name[16];
		snprintf(name, sizeof name, "f%d", i);
		functions[i] = (function *)dlsym(library, name);
		functions[i](NULL);
	}
	for (int caller = 0; argc > 3 && caller < count; caller++)
		for (int callee = 0; callee < count; callee++)
			functions[caller]((void *)functions[callee]);
	free(functions);
}
