// A library whose calls are known: classes, overloads, recursion and a cycle.
#include <time.h>

#define OWN_FUNCTION __attribute__((noinline, noclone))

namespace geo
{

struct Circle {
	static int area(int radius);
	static int area(double radius);
	static int edge(int radius);
};

struct Square {
	static int area(int side);
};

OWN_FUNCTION int Circle::area(int radius)
{
	return 3 * radius * radius;
}

OWN_FUNCTION int Circle::area(double radius)
{
	return (int)(3.14 * radius * radius);
}

OWN_FUNCTION int Circle::edge(int radius)
{
	return 6 * radius;
}

OWN_FUNCTION int Square::area(int side)
{
	return side * side;
}

} // namespace geo

extern "C" {

int odd(int n);

int even(int n)
{
	return n == 0 ? 1 : odd(n - 1);
}

int odd(int n)
{
	return n == 0 ? 0 : even(n - 1);
}

int fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

int doze(int ms)
{
	struct timespec time = { 0, ms * 1000000L };

	return ms ? nanosleep(&time, nullptr) : 0;
}

int survey(int rounds)
{
	int sum = 0;

	for (int i = 0; i < rounds; i++)
		sum += geo::Circle::area(i) + geo::Circle::edge(i);
	for (int i = 0; i < 20; i++)
		sum += geo::Circle::area(0.5 * i);
	for (int i = 0; i < 7; i++)
		sum += geo::Square::area(i);
	return sum;
}
}
