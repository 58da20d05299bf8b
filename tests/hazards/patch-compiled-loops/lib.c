#include "../check.h"

long interpret(const unsigned char *code, long value)
{
	for (;;) {
		switch (*code++) {
		case 0:
			continue;
		case 1:
			value += 3;
			break;
		case 2:
			value *= 5;
			break;
		case 3:
			value -= 7;
			break;
		case 4:
			value ^= 64;
			break;
		case 5:
			value <<= 1;
			break;
		case 6:
			return value;
		default:
			__builtin_unreachable();
		}
	}
}

void **last_node(void **node)
{
	while (*node)
		node = *node;
	return node;
}

long gcd(long a, long b)
{
	return b ? gcd(b, a % b) : a;
}
