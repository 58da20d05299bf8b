/* Built without unwind data, like most assembly. */

int bare_leaf(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		continue;
	return rounds;
}

/* Its return address is out of any short search's reach. */
int bare_large(int rounds)
{
	volatile long room[512];

	for (int i = 0; i < rounds; i++)
		room[i % 512] = i;
	return (int)room[1];
}
