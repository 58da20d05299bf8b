/* usage: generator HOW. Runs code that it has copied out of its file, as a JIT would make it, and prints its
 * pid. HOW may hold: "map" to name the code, "foreign" to give that file away, "link" to leave a link in its
 * place, "old" to backdate it, and "kill" to die at the end. Built with frame pointers. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#define COPIED(name) __attribute__((section(#name), noinline, no_stack_protector))
#define KEPT __attribute__((noinline))

typedef int step(void *, void *);

extern char __start_outer[], __stop_outer[], __start_inner[], __stop_inner[];

COPIED(outer) int outer_code(void *next, void *last)
{
	return ((step *)next)(last, NULL) + 1;
}

COPIED(inner) int inner_code(void *next, void *unused)
{
	for (volatile int i = 0; i < 200000; i++)
		continue;
	return ((step *)next)(NULL, unused) + 1;
}

KEPT int helper(void *first, void *second)
{
	for (volatile int i = 0; i < 200000; i++)
		continue;
	return first == second;
}

static char *copy(char *to, const char *start, const char *stop)
{
	memcpy(to, start, (size_t)(stop - start));
	__builtin___clear_cache(to, to + (stop - start));
	return to;
}

static void write_map(const char *how, const char *outer, const char *inner)
{
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	unlink(path);
	if (strstr(how, "link") && symlink("/proc/self/cwd/linked.map", path) != 0)
		return;

	FILE *map = fopen(path, "w");

	fprintf(map, "%lx 100 replaced\nnonsense\n%lx 100 unused\n", (long)outer, (long)outer + 0x800);
	fprintf(map, "0x%lx 0x100 JS:*outer <a b>.js:1\r\n%lX 100 inner\n", (long)outer, (long)inner);
	fclose(map);
	if (strstr(how, "foreign") && chown(path, 65534, 65534) != 0)
		perror(path);
	if (strstr(how, "old"))
		utime(path, &(struct utimbuf){ 1, 1 });
}

KEPT int enter(step *outer, step *inner)
{
	return outer(inner, helper) + 1;
}

int main(int count, char **words)
{
	const char *how = count > 1 ? words[1] : "";
	char *room = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *outer = copy(room, __start_outer, __stop_outer),
	     *inner = copy(room + 256, __start_inner, __stop_inner);

	if (strstr(how, "map"))
		write_map(how, outer, inner);
	printf("%d\n", getpid());
	fflush(stdout);
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		enter((step *)outer, (step *)inner);
	return strstr(how, "kill") ? raise(SIGKILL) : 0;
}
