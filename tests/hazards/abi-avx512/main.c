#include "../check.h"

typedef long vec __attribute__((vector_size(64)));

vec blend(vec, vec);

int main(void)
{
	for (long i = 0; i < 50000; i++) {
		vec v = (vec){ 0, 1, 2, 3, 4, 5, 6, 7 } + i, sum = blend(v, v + 1);
		for (int lane = 0; lane < 8; lane++)
			CHECK(sum[lane] == 3 * (i + lane) + 2);
	}
	puts("ok");
}
