#include "../check.h"

long add_7(long), short_branch(long), near_branch(long), short_jump(long), jump_over_code(long),
        tail_jump(long), counter_branch(long), compare_memory(long), load_vector(long);

int main(void)
{
	long (*const functions[])(long) = { add_7,          short_branch,   near_branch,
		                            short_jump,     jump_over_code, tail_jump,
		                            counter_branch, compare_memory, load_vector };

	for (size_t f = 0; f < sizeof functions / sizeof *functions; f++)
		for (long i = 0; i < 200; i++)
			CHECK(functions[f](i % 3) == i % 3 + 7);
	puts("ok");
}
