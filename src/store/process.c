#include "src/store/process.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/text.h"
#include "src/setup/platform.h"
#include "src/setup/run.h"
#include "src/setup/settings.h"
#include "src/store/store.h"

static struct {
	struct sp_header start;  /* the header as it is first written */
	struct cpu_time earlier; /* spent before exec */
	bool finished;
} * process;

static char command[1024];
static enum sp_waits waits;
static void (*add_first_records)(void);
static struct {
	uint32_t count, timed;
} costs;

static void begin(bool forked)
{
	process->start = (struct sp_header){
		.version = SP_VERSION,
		.header_size = sizeof(struct sp_header),
		.machine = ARCH_MACHINE,
		.scope = settings.scope,
		.timing = settings.timing,
		.forked = forked,
		.waits = waits,
		.callers = settings.callers,
		.rank = run.rank,
		.pid = (uint32_t)SYS(getpid),
		.parent_pid = (uint32_t)SYS(getppid),
		.start_unix_ns = clock_ns(CLOCK_REALTIME),
		.start_monotonic_ns = clock_ns(CLOCK_MONOTONIC),
		.start_ticks = clock_ticks(),
		.sample_period_ns = settings.sample_period_ns,
	};
}

static void store_if_set(enum sp_text_kind kind, const char *text)
{
	if (text)
		store_text(kind, TEXT_LIST(text));
}

static bool open_profile(void)
{
	process->start.ns_per_tick = clock_ns_per_tick();
	bool opened = store_open(&process->start);

	store_if_set(SP_TEXT_COMMAND, command);
	store_if_set(SP_TEXT_HOST, run.host);
	store_if_set(SP_TEXT_JOB, run.job);
	store_if_set(SP_TEXT_LIBS, settings.libs);
	store_if_set(SP_TEXT_FUNCTIONS, settings.functions);
	store_if_set(SP_TEXT_USER_TIME_ONLY, settings.sample_period_ns ? platform.why_user_time_only : NULL);
	add_first_records();
	return opened;
}

bool process_start(void (*on_open)(void))
{
	struct text text = TEXT_IN(command);

	if (!(process = memory_per_process(sizeof *process)))
		return false;
	for (int i = 0; i < startup.argc && !text.cut; i++)
		TEXT_ADD(&text, i ? " " : "", startup.argv[i]);
	add_first_records = on_open;
	waits = settings.waits ? SP_WAITS_UNAVAILABLE : SP_WAITS_OFF;
	begin(false);
	process->earlier = cpu_time_of(RUSAGE_SELF);
	return open_profile();
}

void process_set_costs(uint32_t count_cost, uint32_t timed_cost)
{
	costs.count = count_cost;
	costs.timed = timed_cost;
	process_update(false);
}

void process_set_waits(enum sp_waits state)
{
	waits = process->start.waits = state;
	if (store_header() && !process->finished)
		store_header()->waits = state;
}

enum sp_waits process_give_up_waits(void)
{
	enum sp_waits before = waits;

	if (before == SP_WAITS_ON)
		process_set_waits(SP_WAITS_GIVEN_UP);
	return before;
}

void process_forked(void)
{
	if (!process->start.version)
		begin(true);
}

bool process_is_caller(void)
{
	return process->start.pid == SYS(getpid);
}

void process_open_profile(void)
{
	if (store_header())
		return;
	/* In a forked child, one thread's first sample may meet another's first call. */
	bool locked = lock_try();

	if (!store_header()) {
		process_forked();
		open_profile();
	}
	if (locked)
		lock_release();
}

uint64_t process_age_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - process->start.start_monotonic_ns;
}

void process_update(bool with_cpu_time)
{
	struct sp_header *header = store_header();

	if (!header || process->finished)
		return;
	header->elapsed_ns = process_age_ns();
	header->ns_per_tick = clock_ns_per_tick();
	header->count_cost = costs.count;
	header->timed_cost = costs.timed;
	if (with_cpu_time) {
		struct cpu_time now = cpu_time_of(RUSAGE_SELF);

		header->user_ns = now.user_ns - smaller(process->earlier.user_ns, now.user_ns);
		header->system_ns = now.system_ns - smaller(process->earlier.system_ns, now.system_ns);
	}
}

void process_expect_end(enum sp_end end)
{
	if (store_header() && !process->finished)
		store_header()->end = end;
}

bool process_is_forked(void)
{
	return process->start.forked;
}

bool process_is_recording(void)
{
	return process && store_header() && !process->finished && process_is_caller();
}

void process_end(int status)
{
	process_update(true);
	store_header()->end_code = status;
	store_header()->end = SP_END_EXIT;
	process->finished = true;
}
