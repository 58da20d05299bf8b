#include "../check.h"

enum {
	LANES = 4
};
typedef double vec __attribute__((vector_size(32)));

vec blend(vec, vec, vec, vec, vec, vec, vec, vec);

int main(void)
{
	for (int i = 0; i < 50000; i++) {
		vec v = { 0 };
		for (int lane = 0; lane < LANES; lane++)
			v[lane] = i + lane;

		vec sum = blend(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
		for (int lane = 0; lane < LANES; lane++)
			CHECK(sum[lane] == 36 * v[lane] + 168);
	}
	puts("ok");
}
