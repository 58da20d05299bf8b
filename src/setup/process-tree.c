#include "src/setup/process-tree.h"

#include "src/base/sys.h"
#include "src/setup/platform.h"

#include <sys/resource.h>
#include <time.h>

/* The limit's bits, from the lowest: the root's pid, chance, Unix time, complaints made, a tag. */
enum {
	PID_BITS = 16,
	TIME_SHIFT = RUN_NAME_SALT_BITS,
	COMPLAINT_SHIFT = TIME_SHIFT + 32,
	TAG_SHIFT = COMPLAINT_SHIFT + 2,
	TAG = 5, /* the number stays positive for programs that print it with a sign */
	PID_MASK = (1 << PID_BITS) - 1,
	CHANCE_MASK = (1 << TIME_SHIFT) - 1 - PID_MASK,
};

struct process_tree process_tree;

static struct rlimit limit;
static uint64_t ancestors_complaints;

static void take_name(void)
{
	run_name_make_up(process_tree.name, (uint32_t)(limit.rlim_cur >> TIME_SHIFT),
	                 (uint32_t)limit.rlim_cur);
}

static uint64_t complaint_bit(enum complaint kind)
{
	return 1ULL << (COMPLAINT_SHIFT + kind);
}

/* gVisor lets nobody set the first. Neither is enforced. */
static int carrier(void)
{
	return platform.is_gvisor ? RLIMIT_RSS : RLIMIT_LOCKS;
}

/* Under a finite hard limit this fails, and every program is the root of a tree of its own. */
static void hand_down(void)
{
	SYS(prlimit64, 0, carrier(), &limit, NULL);
}

void process_tree_rename(void)
{
	uint64_t complaints =
	        limit.rlim_cur & (complaint_bit(COMPLAINT_SETTINGS) | complaint_bit(COMPLAINT_FOLDER));
	struct timespec now = { 0 };

	SYS(clock_gettime, CLOCK_REALTIME, &now);
	limit.rlim_cur = (uint64_t)TAG << TAG_SHIFT | complaints |
	                 (uint64_t)(uint32_t)now.tv_sec << TIME_SHIFT |
	                 ((uint64_t)now.tv_nsec * 0x9e3779b97f4a7c15 >> 32 & CHANCE_MASK) |
	                 ((uint64_t)SYS(getpid) & PID_MASK);
	hand_down();
	take_name();
}

void process_tree_start(void)
{
	if (process_tree.name[0])
		return;
	SYS(prlimit64, 0, carrier(), NULL, &limit);
	process_tree.inherited = limit.rlim_cur >> TAG_SHIFT == TAG;
	process_tree.is_root =
	        !process_tree.inherited || ((limit.rlim_cur ^ (uint64_t)SYS(getpid)) & PID_MASK) == 0;
	if (process_tree.inherited) {
		ancestors_complaints = limit.rlim_cur;
		take_name();
	} else {
		limit.rlim_cur = 0;
		process_tree_rename();
	}
}

void process_tree_complain(enum complaint kind, const char *const *strings)
{
	process_tree_start();
	if (ancestors_complaints & complaint_bit(kind) || !say_list(strings))
		return;
	limit.rlim_cur |= complaint_bit(kind);
	hand_down();
	/* Each bad setting gets its line, but a folder fails once for a process and its forks. */
	if (kind == COMPLAINT_FOLDER)
		ancestors_complaints |= complaint_bit(kind);
}
