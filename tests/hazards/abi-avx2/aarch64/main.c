#include "../../check.h"
#include "blend.h"

int main(void)
{
	for (int i = 0; i < 50000; i++) {
		vec v = { i, i + 1 };
		register vec kept __asm__("v23") = -v;

		__asm__ volatile("" : "+w"(kept));
		struct result result = blend(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
		__asm__ volatile("" : "+w"(kept));
		for (int lane = 0; lane < 2; lane++)
			CHECK(result.sum[lane] == 36 * v[lane] + 168 && kept[lane] == -v[lane]);
		CHECK(result.first == i && result.last == i + 8);
	}
	puts("ok");
}
