#include "../check.h"
#include <dlfcn.h>

void *load(void);

int main(void)
{
	for (int i = 0; i < 10; i++) {
		void *plugin = load();
		CHECK(plugin);
		CHECK(dlclose(plugin) == 0);
	}
	puts("ok");
}
