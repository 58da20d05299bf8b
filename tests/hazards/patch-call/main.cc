#include "../check.h"
#include <initializer_list>

typedef long Function(long, long (*)(long));

extern "C" {
long fail(long);
Function direct_first, indirect_first, memory_first;
}

int main()
{
	for (Function *function : { direct_first, indirect_first, memory_first }) {
		for (long i = 0; i < 300; i++) {
			try {
				CHECK(function(i, fail) == MIX(i) && i % 2 == 0);
			} catch (long thrown) {
				CHECK(thrown == i && i % 2);
			}
		}
	}
	puts("ok");
}
