static __thread int counter;

int next_count(void)
{
	return ++counter;
}
