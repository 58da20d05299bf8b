/* Finds system calls. A probe displaces one instruction, so no jump can land inside it. */
#include "src/arch/aarch64/patch/stub.h"

#include "src/base/sys.h"
#include "src/patch/stub-targets.h"

enum {
	LOOK_BACK = 12,
	NUMBER_REGISTER = 8,
	UNKNOWN = -1,
};

#define SVC 0xd4000001U
#define RET 0xd65f03c0U

static long number_of(uintptr_t call, uintptr_t function_start)
{
	for (uintptr_t at = call - A64_SIZE; at >= function_start && at >= call - LOOK_BACK * A64_SIZE;
	     at -= A64_SIZE) {
		uint32_t word = word_at(at);

		if ((word & 0x7fe0001f) == (0x52800000 | NUMBER_REGISTER))
			return word >> 5 & 0xffff;
		if (a64_may_branch(word) || a64_rd(word) == NUMBER_REGISTER)
			break;
	}
	return UNKNOWN;
}

/* glibc's __syscall_cancel_arch first tests the bit that says that the thread has been cancelled. */
static bool is_cancellable(uintptr_t start, struct address_range segment)
{
	const uint32_t load_flags = 0xb9400000, test_and_branch = 0x37180000;

	for (uintptr_t at = start; at <= start + A64_SIZE; at += A64_SIZE)
		if (range_holds(segment, at) && range_holds(segment, at + A64_SIZE) &&
		    word_at(at) == load_flags && (word_at(at + A64_SIZE) & 0xfff8001f) == test_and_branch)
			return true;
	return false;
}

static bool plan_probe(struct probe *probe, uintptr_t address, enum syscall_probe kind)
{
	*probe = (struct probe){ .address = address, .size = A64_SIZE, .syscall = kind };
	arch_plan_entry(probe, address + A64_SIZE);
	return !probe->reason;
}

/* An entry patch, like any other branch, does not lead to the call. */
static bool plan_before(const struct syscall_plan *plan, struct probe *probe, uintptr_t address)
{
	enum a64_kind kind = decode_original(NULL, address).kind;

	return (kind == A64_PLAIN || kind == A64_ADDRESS || kind == A64_PAGE) &&
	       (!plan->count || plan->probes[plan->count - 1].address != address) &&
	       plan_probe(probe, address, SYSCALL_BEFORE);
}

/* The callers of the cancellable function make a plain system call too, where no cancellation can come. */
static void plan_calls(struct syscall_plan *plan, const struct eh_fde *fde, struct address_range segment)
{
	for (uintptr_t at = fde->start; at < fde->end && plan->count < plan->capacity; at += A64_SIZE) {
		struct a64_instruction call = decode_original(NULL, at);

		if (call.kind != A64_CALL || !is_cancellable(call.target, segment))
			continue;
		plan->probes[plan->count] =
		        (struct probe){ .address = at, .syscall = SYSCALL_BEFORE_CANCELLABLE };
		__builtin_memcpy(plan->probes[plan->count++].original, &call.word, A64_SIZE);
	}
}

static void plan_syscall(struct syscall_plan *plan, uintptr_t call, const struct eh_fde *fde,
                         struct address_range segment)
{
	long number = number_of(call, fde->start);
	struct probe before, after;

	if (number != UNKNOWN && !stub_targets.wants_syscall(number))
		return;
	if (number == UNKNOWN && (!plan->count || plan->probes[plan->count - 1].address < fde->start))
		plan_calls(plan, fde, segment);
	/* The cancellable function goes on like this, whatever a later glibc may make of its start. */
	bool may_be_cancellable = number == UNKNOWN && word_at(call + A64_SIZE) == RET;
	bool has_before =
	        !may_be_cancellable && call > fde->start && plan_before(plan, &before, call - A64_SIZE);

	if ((!has_before && !is_cancellable(fde->start, segment)) || plan->count + 2 > plan->capacity ||
	    !plan_probe(&after, call + A64_SIZE, SYSCALL_AFTER)) {
		plan->missed++;
		return;
	}
	if (has_before)
		plan->probes[plan->count++] = before;
	plan->probes[plan->count++] = after;
}

void arch_plan_syscalls(struct syscall_plan *plan, struct address_range code)
{
	struct eh_fde fde;

	for (uintptr_t at = round_up(code.start, A64_SIZE); at + A64_SIZE < code.end; at += A64_SIZE)
		if (UNLIKELY(word_at(at) == SVC) && eh_frame_find(&plan->object->frames, at, &fde) &&
		    !fde.signal_frame && at + A64_SIZE < fde.end && fde.end <= code.end)
			plan_syscall(plan, at, &fde, code);
}
