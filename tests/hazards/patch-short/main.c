#include "../check.h"

void nothing(void), marked(void), before_data(void), before_code(void);
int identity(int), before_traps(void), use_neighbours(int);

int main(void)
{
	for (int i = 0; i < 200; i++) {
		nothing();
		marked();
		before_data();
		before_code();
		CHECK(identity(i) == i && before_traps() == 0 && use_neighbours(i) == 1000 + i);
	}
	puts("ok");
}
