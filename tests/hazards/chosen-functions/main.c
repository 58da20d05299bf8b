#include "../check.h"

long parse_fast(long), parse_slowly(long), emit(long), emit_more(long);

int main(void)
{
	REPEAT(parse_fast, 100);
	REPEAT(parse_slowly, 100);
	REPEAT(emit, 100);
	REPEAT(emit_more, 100);
	puts("ok");
}
