struct Shape {
	virtual ~Shape();
	virtual long area(long side) const = 0;
};

Shape *make_shape(int corners);
