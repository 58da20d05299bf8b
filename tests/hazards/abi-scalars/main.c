#include "../check.h"
#include "api.h"

int main(void)
{
	for (long i = 0; i < 5000; i++) {
		CHECK(many(i, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10) == i + 284 + 385);
		CHECK(sum_doubles(10, i + .5, 1., 2., 3., 4., 5., 6., 7., 8., 9.) == i + 45.5);
		CHECK(third(i) == i / 3.0L);

		_Complex long double z = rotate(i / 7.0L, 0.1L);
		CHECK(__real__ z == -0.1L && __imag__ z == i / 7.0L);

		struct pair p = make_pair(i);
		CHECK(p.a == i + 0.5 && p.b == i * 4);

		struct mixed m = make_mixed(i);
		CHECK(m.a == MIX(i) && m.b == i / 2.0);

		struct big b = reverse((struct big){ .v = { [0] = i, [39] = -i } });
		CHECK(b.v[0] == -i && b.v[39] == i);

		__int128 wide = ((__int128)5 << 64) + 3;
		CHECK(widen(wide, i) == wide * i);
	}
	puts("ok");
}
