#include "../check.h"
#include "api.h"
#include <stdarg.h>

double many(long a, long b, long c, long d, long e, long f, long g, long h, long i, double p, double q,
            double r, double s, double t, double u, double v, double w, double x, double y)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + p + 2 * q + 3 * r + 4 * s +
	       5 * t + 6 * u + 7 * v + 8 * w + 9 * x + 10 * y;
}

double sum_doubles(int count, ...)
{
	va_list args;
	double sum = 0;

	va_start(args, count);
	while (count--)
		sum += va_arg(args, double);
	va_end(args);
	return sum;
}

long double third(long double x)
{
	return x / 3;
}

_Complex long double rotate(long double re, long double im)
{
	return __builtin_complex(-im, re);
}

struct pair make_pair(double x)
{
	return (struct pair){ x + 0.5, x * 4 };
}

struct mixed make_mixed(long x)
{
	return (struct mixed){ MIX(x), x / 2.0 };
}

struct big reverse(struct big in)
{
	struct big out;
	for (int i = 0; i < 40; i++)
		out.v[i] = in.v[39 - i];
	return out;
}

__int128 widen(__int128 a, long b)
{
	return a * b;
}
