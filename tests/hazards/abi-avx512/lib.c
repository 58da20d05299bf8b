#include "../check.h"

typedef long vec __attribute__((vector_size(64)));

vec blend(vec a, vec b)
{
	return a + 2 * b;
}
