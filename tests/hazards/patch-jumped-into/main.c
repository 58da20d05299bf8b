#include "../check.h"

int by_table(int), by_table_to_entry(int, int), by_address(int), by_far_loop(int), by_cold_part(int);

int main(void)
{
	for (int n = 1; n <= 100; n++)
		CHECK(by_table(n) == n && by_table_to_entry(n, 0) == n && by_address(n) == n &&
		      by_far_loop(n) == n && by_cold_part(n) == n);
	puts("ok");
}
