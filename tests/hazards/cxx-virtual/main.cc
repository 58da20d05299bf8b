#include "../check.h"
#include "shape.h"

int main()
{
	Shape *square = make_shape(4), *triangle = make_shape(3);

	for (long i = 0; i < 700; i++)
		CHECK(square->area(i) == i * i * 1000);
	for (long i = 0; i < 300; i++)
		CHECK(triangle->area(i) == i * i * 433);
	delete square;
	delete triangle;
	puts("ok");
}
