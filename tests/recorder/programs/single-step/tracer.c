/* usage: single-step SCENARIO ACTION
 * Prints the instructions on the way, how many of them are the recorder's, how many were disturbed, all
 * disturbances, the calls that the library has seen and the reads of /dev/zero. At the first trial that fails
 * it says where, and exits with 1. */
#include "single-step.h"

#include <dlfcn.h>
#include <elf.h>
#include <execinfo.h>
#include <ftw.h>
#include <link.h>
#include <sched.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unwind.h>

enum {
	STOPS_MAX = 20000,
	PLACES = 1 << 15,
	VISITS_MAX = 2, /* of one instruction, such as a loop's */
	ATTEMPTS = 3,   /* the way depends on the clock, so a trial may miss its instruction */
	WAYS_MAX = 8,
	ROUNDS_MAX = 4,
	EARLY_THREADS = 64,
	TRIAL_SECONDS = 30,
	SAMPLE = 33,
	VDSO_MAX = 64 << 10,
	DISK_MAX = 256 << 20,
};

#ifdef __x86_64__
#define PC rip
#define RETURN_ADDRESS(all) ((uintptr_t)peek((all).rsp))
#define BREAKPOINT 0xcc
#define BREAKPOINT_BITS 0xffL
#define ENTERS_KERNEL(word) ((uint16_t)(word) == 0x050f)
#define READS_CLOCK(word) ((uint16_t)(word) == 0x310f)
#else
#define PC pc
#define RETURN_ADDRESS(all) ((all).regs[30])
#define BREAKPOINT 0xd4200000
#define BREAKPOINT_BITS 0xffffffffL
#define ENTERS_KERNEL(word) ((uint32_t)(word) == 0xd4000001)
#define READS_CLOCK(word) (((word)&0xffffffe0) == 0xd53be040)
#endif

struct stop {
	uintptr_t pc;
	unsigned passes; /* before the one that is meant */
};

struct shared *shared;

static const struct scenario *scenario;
static enum action action;
static struct stop stops[STOPS_MAX], current;
static size_t stop_count, own_count, wait_at;
static pid_t worker, thread;
static int channel;

static void fail(const char *what, int status)
{
	Dl_info place = { 0 };

	dladdr((void *)current.pc, &place);
	dprintf(2, "%s (status %#x) at %s+%#lx, after %u passes\n", what, status,
	        place.dli_fname ? place.dli_fname : "", current.pc - (uintptr_t)place.dli_fbase,
	        current.passes);
	if (worker > 0)
		kill(worker, SIGKILL);
	_exit(1);
}

static void on_alarm(int number)
{
	fail("the trial hangs", 0);
}

static struct user_regs_struct registers(void)
{
	struct user_regs_struct all;

	CHECK(ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &(struct iovec){ &all, sizeof all }) == 0);
	return all;
}

static void set_registers(struct user_regs_struct all)
{
	CHECK(ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &(struct iovec){ &all, sizeof all }) == 0);
}

static void go_to(uintptr_t pc)
{
	struct user_regs_struct all = registers();

	all.PC = pc;
	set_registers(all);
}

static long peek(uintptr_t address)
{
	return ptrace(PTRACE_PEEKTEXT, thread, address, 0);
}

static void poke(uintptr_t address, long word)
{
	CHECK(ptrace(PTRACE_POKETEXT, thread, address, word) == 0);
}

/* Returns the signal that stops the thread next, or 0 if it ends. Samples are dropped, and the program's own
 * signals passed on. */
static int resume(int request)
{
	for (int status, signal = 0;; signal = WSTOPSIG(status) == SAMPLE ? 0 : WSTOPSIG(status)) {
		CHECK(ptrace(request, thread, 0, signal) == 0 && waitpid(thread, &status, __WALL) == thread);
		if (!WIFSTOPPED(status))
			return 0;
		if (WSTOPSIG(status) == SIGTRAP || WSTOPSIG(status) == MARKER)
			return WSTOPSIG(status);
	}
}

/* On aarch64 a step makes every exclusive store fail, so that one is carried out from here. */
static int step(void)
{
#ifdef __aarch64__
	struct user_regs_struct all = registers();
	uint32_t word = (uint32_t)peek(all.pc), value = word & 31, base = word >> 5 & 31;

	if ((word & 0x3fe07c00) == 0x08007c00) {
		uintptr_t address = base == 31 ? all.sp : all.regs[base];
		long memory = peek(address), stored = value == 31 ? 0 : (long)all.regs[value];

		memcpy(&memory, &stored, 1U << (word >> 30));
		poke(address, memory);
		all.regs[word >> 16 & 31] = 0;
		all.pc += 4;
		set_registers(all);
		return SIGTRAP;
	}
#endif
	return resume(PTRACE_SINGLESTEP);
}

/* Returns what was there. The bytes after it may be a call that is being redirected. */
static long replace_start(uintptr_t instruction, long bits)
{
	long word = peek(instruction);

	poke(instruction, (word & ~BREAKPOINT_BITS) | bits);
	return word & BREAKPOINT_BITS;
}

/* The vDSO starts again whenever a tick has passed, so slow steps might never get through it. */
static int step_over_vdso(void)
{
	int signal = step();
	Dl_info place;

	if (signal != SIGTRAP || registers().PC - getauxval(AT_SYSINFO_EHDR) >= VDSO_MAX ||
	    !dladdr((void *)registers().PC, &place) ||
	    (uintptr_t)place.dli_fbase != getauxval(AT_SYSINFO_EHDR))
		return signal;
	uintptr_t back = RETURN_ADDRESS(registers());
	long original = replace_start(back, BREAKPOINT);

	if ((signal = resume(PTRACE_CONT)))
		replace_start(back, original);
	if (signal == SIGTRAP)
		go_to(back);
	return signal;
}

static void tell(char command)
{
	send(channel, &command, 1, MSG_NOSIGNAL);
}

static bool is_answered(void)
{
	char answer;

	return read(channel, &answer, 1) == 1;
}

static long disk_used;

static int add_to_disk_used(const char *path, const struct stat *status, int type)
{
	disk_used += type == FTW_F ? status->st_blocks * 512 : 0;
	return 0;
}

/* There may be thousands of workers, each with a profile. */
static void check_disk(void)
{
	disk_used = 0;
	if (getenv("SOPROF_OUTPUT"))
		ftw(getenv("SOPROF_OUTPUT"), add_to_disk_used, 4);
	if (disk_used > DISK_MAX)
		fail("the profiles take too much room", 0);
}

static void start_worker(void)
{
	static unsigned started;
	int ends[2];

	if (++started % 64 == 0)
		check_disk();
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && (worker = fork()) >= 0);
	if (!worker) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[0]);
		work_for(ends[1], scenario, action);
		raise(SIGKILL); /* which is quicker than completing its profile */
	}
	close(ends[1]);
	channel = ends[0];
}

static int end_worker(void)
{
	int status;

	close(channel);
	CHECK(worker > 0 && waitpid(worker, &status, 0) == worker);
	worker = 0;
	return status;
}

/* Leaves the trial's thread stopped before its scenario. */
static void begin_trial(void)
{
	int status;

	alarm(TRIAL_SECONDS);
	shared->disturbed = shared->before_wait = false;
	if (!worker)
		start_worker();
	tell(0);
	while ((thread = waitpid(-1, &status, __WALL)) > 0 && WIFSTOPPED(status) &&
	       WSTOPSIG(status) == SAMPLE)
		ptrace(PTRACE_CONT, thread, 0, 0);
	if (!WIFSTOPPED(status) || WSTOPSIG(status) != MARKER)
		fail("the trial did not begin", status);
}

static void end_trial(void)
{
	if (!is_answered()) {
		int status = end_worker();

		if (status != 0 || !strstr(scenario->name, "exit"))
			fail("the trial failed", status);
	} else if (scenario->flags & OWN_PROCESS) {
		end_worker();
	}
}

static void let_go(int signal)
{
	ptrace(PTRACE_DETACH, thread, 0, signal);
	tell(JOIN);
}

enum owner {
	RECORDER, /* its library, or what it has generated */
	PROGRAM,
	LOADER,
};

static int owner_of(struct dl_phdr_info *object, size_t size, void *pc)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)pc - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return strstr(object->dlpi_name, "libsoprof")    ? RECORDER
			       : object->dlpi_addr == getauxval(AT_BASE) ? LOADER
			                                                 : PROGRAM;
	}
	return RECORDER;
}

static bool blocks_signals(void)
{
	uint64_t mask;

	CHECK(ptrace(PTRACE_GETSIGMASK, thread, sizeof mask, &mask) == 0);
	return mask >> (DISTURBANCE - 1) & 1;
}

/* A signal that is blocked would arrive at the instruction after its release, so nothing is lost by hurrying
 * there. */
static int step_while_blocked(void)
{
	int signal = step_over_vdso();

	while (signal == SIGTRAP && blocks_signals())
		signal = resume(PTRACE_SYSCALL);
	return signal;
}

static struct {
	uintptr_t pc;
	unsigned passes, visits;
} places[PLACES];

static void note_stop(uintptr_t pc, bool wanted)
{
	size_t at = pc % PLACES;
	enum owner owner = dl_iterate_phdr(owner_of, (void *)pc);
	bool is_programs = owner != RECORDER;

	while (places[at].pc && places[at].pc != pc)
		at = (at + 1) % PLACES;
	places[at].pc = pc;
	/* Without unwind data, as in aarch64's PLT, cancellation skips the clean-up under no profiler too. */
	if (is_programs && action == CANCEL && !_Unwind_FindEnclosingFunction((void *)(pc + 1)))
		wanted = false;
	if (wanted && owner != LOADER && places[at].visits < VISITS_MAX &&
	    (!is_programs || scenario->flags & SIGNAL_SAFE)) {
		CHECK(stop_count < STOPS_MAX);
		stops[stop_count++] = (struct stop){ pc, places[at].passes };
		places[at].visits++;
		own_count += !is_programs;
		if (is_programs && ENTERS_KERNEL(peek(pc)) && scenario->flags & WAITS)
			wait_at = stop_count;
	}
	places[at].passes++;
}

/* Stepping is so slow that every call would look long, and take another way than it does in a trial. So the
 * clock that INSTRUCTION has just read is held at *TICKS, or sets that if it is 0. */
static void hold_clock(long instruction, uint64_t *ticks)
{
	struct user_regs_struct all = registers();

#ifdef __x86_64__
	*ticks = *ticks ? *ticks + 64 : all.rdx << 32 | all.rax;
	all.rax = (uint32_t)*ticks;
	all.rdx = *ticks >> 32;
#else
	all.regs[instruction & 31] = *ticks = *ticks ? *ticks + 1 : all.regs[instruction & 31];
#endif
	set_registers(all);
}

static uint64_t read_clock(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t count;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
	return count;
#endif
}

static void step_through(void)
{
	bool inside = false;

	stop_count = own_count = wait_at = 0;
	memset(places, 0, sizeof places);
	begin_trial();
	uint64_t ticks = read_clock();

	for (long instruction = 0; step_while_blocked();) {
		uintptr_t pc = registers().PC;

		if (READS_CLOCK(instruction))
			hold_clock(instruction, &ticks);
		else if (ENTERS_KERNEL(instruction) && scenario->flags & WAITS &&
		         scenario->flags & (SLEEPS | OWN_PROCESS))
			ticks = 0;
		if (pc == (uintptr_t)trial_finished || (scenario->flags & TAKES_LOCKS && own_count &&
		                                        dl_iterate_phdr(owner_of, (void *)pc) != RECORDER))
			break;
		inside |= pc == (uintptr_t)scenario->run;
		note_stop(pc, inside);
		instruction = peek(pc);
	}
	let_go(0);
	end_trial();
}

/* The recorder picks calls at random, so this looks for a way that is taken more than once. */
static void find_stops(void)
{
	size_t lengths[WAYS_MAX];

	/* By then a new thread takes over the records of an ended one, and so will all later ones. */
	for (int i = 0; i < EARLY_THREADS && !(scenario->flags & OWN_PROCESS); i++) {
		begin_trial();
		let_go(0);
		end_trial();
	}
	for (int way = 0; way < WAYS_MAX; way++) {
		step_through();
		lengths[way] = stop_count;
		for (int earlier = 0; earlier < way; earlier++)
			if (lengths[earlier] == stop_count)
				return;
	}
}

static bool run_to(struct stop stop)
{
	for (unsigned passes = 0;;) {
		long original = replace_start(stop.pc, BREAKPOINT);
		int signal = resume(PTRACE_CONT);

		if (signal)
			replace_start(stop.pc, original);
		if (signal != SIGTRAP)
			return false;
		go_to(stop.pc);
		if (!blocks_signals() && passes++ == stop.passes)
			return true;
		if (step_while_blocked() != SIGTRAP)
			return false;
	}
}

static bool step_to(struct stop stop)
{
	for (unsigned passes = 0; step_while_blocked() == SIGTRAP;)
		if (registers().PC == stop.pc && passes++ == stop.passes)
			return true;
	return false;
}

static bool disturb_at(size_t index)
{
	current = stops[index];
	begin_trial();
	bool reached = shared->disturbed = scenario->flags & COPIES_CODE ? step_to(current) : run_to(current);

	shared->before_wait = index < wait_at;
	if (reached && action == CANCEL) {
		tell(CANCEL_AND_JOIN);
		is_answered();
		ptrace(PTRACE_DETACH, thread, 0, 0);
	} else {
		let_go(reached ? DISTURBANCE : 0);
	}
	end_trial();
	return reached;
}

/* Returns at how many of the stops a trial has arrived. */
static size_t disturb_everywhere(void)
{
	size_t disturbed = 0;

	for (size_t i = 0; i < stop_count; i++) {
		int attempts = 0;

		while (attempts < ATTEMPTS && !disturb_at(i))
			attempts++;
		disturbed += attempts < ATTEMPTS;
	}
	return disturbed;
}

static enum action action_named(const char *name)
{
	static const char *const names[] = { "call",           "call-alternate", "jump",
		                             "jump-alternate", "cancel",         NULL };
	int i = 0;

	while (names[i] && strcmp(names[i], name) != 0)
		i++;
	CHECK(names[i]);
	return (enum action)i;
}

/* Tracer and worker take turns, which is quicker without a second CPU to wake. */
static void stay_on_this_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
}

int main(int argc, char **argv)
{
	size_t disturbed = 0, disturbances = 0;
	void *frame;

	CHECK(argc == 3);
	for (scenario = scenarios; scenario->name && strcmp(scenario->name, argv[1]) != 0;)
		scenario++;
	action = action_named(argv[2]);
	shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(scenario->name && shared != MAP_FAILED && setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) == 0);
	signal(SIGALRM, on_alarm);
	stay_on_this_cpu();
	/* What is set up at first use gets its address now, the same for every worker. */
	backtrace(&frame, 1);
	scenarios_start();
	warm_up(&shared->calls);
	if (scenario->set_up)
		scenario->set_up();

	/* The way that stepping has found may be one that trials seldom take. */
	for (int round = 0; round < ROUNDS_MAX && disturbed <= stop_count * 3 / 4; round++) {
		find_stops();
		disturbances += disturbed = disturb_everywhere();
	}
	if (worker)
		end_worker();
	printf("%zu %zu %zu %zu %ld %ld\n", stop_count, own_count, disturbed, disturbances, shared->calls,
	       shared->reads);
}
