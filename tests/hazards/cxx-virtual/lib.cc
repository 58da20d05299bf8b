#include "../check.h"
#include "shape.h"

struct Square : Shape {
	long area(long side) const override;
};

struct Triangle : Shape {
	long area(long side) const override;
};

Shape::~Shape()
{
}
long Square::area(long side) const
{
	return side * side * 1000;
}
long Triangle::area(long side) const
{
	return side * side * 433;
}

Shape *make_shape(int corners)
{
	if (corners == 4)
		return new Square;
	return new Triangle;
}
