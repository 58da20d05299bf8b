/* libstacks.so: short calls, so that most of the time goes to stubs, thunks and the recorder. */
#define SEPARATE __attribute__((noipa))

SEPARATE long leaf(long x)
{
	return x + 1;
}

SEPARATE long framed(long x)
{
	return leaf(x) + 1;
}

long by_tail_call(long x)
{
	return framed(x);
}
