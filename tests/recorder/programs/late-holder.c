/* A thread holds the objects for so long that dlclose gives up on it, and then lets go after all. */
#include "src/objects/objects.c"

#include <stdio.h>

/* Without system calls the wait for holders is over at once. */
uint8_t permits_lost = MAY_CALL_KERNEL, sys_avoided[SYS_NUMBERS / 8];

static void show_awaited(void)
{
	printf("%u\n", holders->count - holders->forsaken);
}

int main(void)
{
	static __typeof__(*holders) none;

	holders = &none;
	objects_hold();
	show_awaited();
	objects_await_holders();
	show_awaited();
	objects_release();
	show_awaited();
	objects_hold();
	show_awaited();
	objects_release();
	show_awaited();
}
