#include "../check.h"

void switch_to(const char *path, const char *name, long offset);

int main(void)
{
	switch_to(HERE "libfirst.so", "first", 1);
}
