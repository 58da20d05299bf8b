/* Finds system calls and the room for their probes. A scan finds the bytes; only the functions that have them
 * are decoded, to tell instructions from data and to learn where jumps land. */
#include "src/arch/x86_64/patch/scan.h"
#include "src/arch/x86_64/patch/stub.h"
#include "src/arch/x86_64/patch/syscall-stub.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/patch/stub-targets.h"

enum {
	FUNCTION_MAX = 16 << 10,
	SYSCALL_SIZE = 2,
	NUMBER_LIMIT = 1024,
	UNKNOWN = -1,
	/* What is known of each byte of a function. */
	STARTS_INSTRUCTION = 1,
	IS_JUMP_TARGET = 2,
};

struct decoded_function {
	struct syscall_plan *plan;
	struct address_range segment, code;
	uintptr_t limit;           /* where the next one starts */
	const struct probe *entry; /* its entry patch, or NULL */
	uintptr_t free_from;       /* earlier bytes belong to other patches */
	bool has_jump_table;
	size_t call_count;
	uint16_t calls[FUNCTION_MAX / SYSCALL_SIZE]; /* the offsets of calls and system calls */
	uint8_t marks[FUNCTION_MAX + 2 * X86_MAX_LENGTH];
};

static const uint8_t *bytes_at(uintptr_t address)
{
	return (const uint8_t *)address;
}

static uint8_t *mark_at(struct decoded_function *function, uintptr_t address)
{
	return &function->marks[address - function->code.start];
}

static bool is_syscall_at(uintptr_t at)
{
	return bytes_at(at)[0] == 0x0f && bytes_at(at)[1] == 0x05;
}

static long number_moved_at(uintptr_t at)
{
	uint32_t number = (uint32_t)load_i32(bytes_at(at + 1));

	return *bytes_at(at) == 0xb8 && number < NUMBER_LIMIT ? (long)number : UNKNOWN;
}

static bool is_unwanted(long number)
{
	return number != UNKNOWN && !stub_targets.wants_syscall(number);
}

/* Up to 2.31 each unlock in glibc has its own: mov $FUTEX_WAKE_PRIVATE, %esi; mov $SYS_futex, %eax. */
static bool is_plain_wake(uintptr_t call)
{
	static const uint8_t moves[] = { 0xbe, 0x81, 0, 0, 0, 0xb8, SYS_futex, 0, 0, 0 };

	return memcmp(bytes_at(call) - sizeof moves, moves, sizeof moves) == 0;
}

/* glibc's __syscall_cancel_arch first tests the bit that says that the thread has been cancelled. */
static bool is_cancellable(uintptr_t start, struct address_range segment)
{
	static const uint8_t test_and_branch[] = { 0xf6, 0x07, 0x08, 0x0f, 0x85 };

	if (!range_holds(segment, start) || !range_holds(segment, start + 2 * X86_MAX_LENGTH))
		return false;
	for (size_t i = 0; i <= ENDBR_SIZE + 2; i += 2)
		if (memcmp(bytes_at(start + i), test_and_branch, sizeof test_and_branch) == 0)
			return true;
	return false;
}

/* A part that the compiler has split off may jump back. */
static void mark_returning_jumps(struct decoded_function *function, uintptr_t part)
{
	struct x86_instruction instruction;
	struct eh_fde fde;

	if (!eh_frame_find(&function->plan->object->frames, part, &fde) || fde.end > function->segment.end)
		return;
	for (uintptr_t at = fde.start; decode_original(NULL, at, fde.end, &instruction);
	     at += instruction.length)
		if (x86_branches(&instruction) &&
		    range_holds(function->code, x86_branch_target(&instruction, at)))
			*mark_at(function, x86_branch_target(&instruction, at)) |= IS_JUMP_TARGET;
}

/* Returns the length of the instruction at AT, or 0. */
static size_t mark_instruction(struct decoded_function *function, uintptr_t at)
{
	struct x86_instruction instruction;

	if (!decode_original(function->entry, at, function->segment.end, &instruction))
		return 0;
	uintptr_t target = x86_branch_target(&instruction, at);

	if (x86_branches(&instruction) && range_holds(function->code, target))
		*mark_at(function, target) |= IS_JUMP_TARGET;
	else if (instruction.flow == X86_JUMP_IF)
		mark_returning_jumps(function, target);
	function->has_jump_table |=
	        instruction.flow == X86_JUMP_INDIRECT && !x86_is_rip_relative(&instruction);
	if (instruction.flow == X86_CALL || (x86_enters_kernel(&instruction) && instruction.map))
		function->calls[function->call_count++] = (uint16_t)(at - function->code.start);
	return instruction.length;
}

static bool decode_function(struct decoded_function *function)
{
	struct address_range code = function->code;
	uintptr_t at = code.start;

	memset(function->marks, 0, code.end - code.start + 2 * X86_MAX_LENGTH);
	function->has_jump_table = false;
	function->call_count = 0;
	for (size_t length = 1; length && at < code.end; at += length) {
		*mark_at(function, at) |= STARTS_INSTRUCTION;
		length = mark_instruction(function, at);
	}
	return at == code.end;
}

/* Whether anything may jump to an address after START and before END. */
static bool is_jumped_into(struct decoded_function *function, uintptr_t start, uintptr_t end)
{
	unsigned dangers = IS_JUMP_TARGET | (function->has_jump_table ? STARTS_INSTRUCTION : 0);

	for (uintptr_t at = start + 1; at < end; at++)
		if (*mark_at(function, at) & dangers)
			return true;
	return false;
}

static uintptr_t previous_instruction(struct decoded_function *function, uintptr_t at)
{
	while (at > function->code.start && !(*mark_at(function, --at) & STARTS_INSTRUCTION))
		continue;
	return at;
}

static long number_of(struct decoded_function *function, uintptr_t call)
{
	uintptr_t previous = previous_instruction(function, call);
	const uint8_t *code = bytes_at(previous);
	struct x86_instruction instruction;

	if (*mark_at(function, call) & IS_JUMP_TARGET ||
	    !decode_original(function->entry, previous, call, &instruction) || instruction.map ||
	    instruction.rex || instruction.prefixes)
		return UNKNOWN;
	if (instruction.opcode == 0x31 && code[1] == 0xc0)
		return 0;
	return instruction.opcode == 0xb8 ? instruction.immediate : UNKNOWN;
}

static bool plan_before(struct decoded_function *function, uintptr_t call, size_t room, struct probe *probe)
{
	uintptr_t start = call;
	struct x86_instruction last;

	while (call - start < room && start > function->code.start)
		start = previous_instruction(function, start);
	if (call - start < room || start < function->free_from || *mark_at(function, call) & IS_JUMP_TARGET ||
	    is_jumped_into(function, start, call) ||
	    !decode_original(NULL, previous_instruction(function, call), call, &last) ||
	    (last.flow != X86_NEXT && last.flow != X86_JUMP_IF))
		return false;
	*probe = (struct probe){ .address = start,
		                 .size = (uint32_t)(call - start),
		                 .syscall = SYSCALL_BEFORE };
	return plan_displacement(probe, call - start, call) == SP_EXACT && probe->moved == call - start;
}

static bool plan_after(struct decoded_function *function, uintptr_t start, struct probe *probe)
{
	*probe = (struct probe){ .address = start,
		                 .size = (uint32_t)(function->code.end - start),
		                 .syscall = SYSCALL_AFTER };
	return start < function->code.end && start >= function->free_from &&
	       plan_displacement(probe, JUMP_SIZE, function->limit) == SP_EXACT &&
	       !is_jumped_into(function, start, start + larger(probe->moved, JUMP_SIZE)) &&
	       is_padding(start + probe->moved, start + JUMP_SIZE, function->limit);
}

static bool keeps_frame(const struct eh_frame *frames, struct address_range code)
{
	static struct eh_walk walk;
	struct eh_fde fde;

	return eh_frame_find(frames, code.start, &fde) && eh_walk_start(&walk, frames, &fde) &&
	       eh_walk_to(&walk, code.start) && walk.row_end >= code.end;
}

/* For a call that has room only for a short jump after it. The relay must unwind like the call's end, and
 * must not be left behind if the program drops a page. */
static bool plan_with_relay(struct decoded_function *function, uintptr_t call, struct probe *before,
                            struct probe *after)
{
	uintptr_t end = call + SYSCALL_SIZE;
	struct probe wide;

	*after = (struct probe){ .address = end,
		                 .size = (uint32_t)(function->code.end - end),
		                 .syscall = SYSCALL_AFTER };
	if (plan_displacement(after, SHORT_JUMP_SIZE, function->limit) != SP_TOO_SHORT ||
	    after->moved < SHORT_JUMP_SIZE || is_jumped_into(function, end, end + after->moved) ||
	    !plan_before(function, call, 2 * JUMP_SIZE, &wide) ||
	    (wide.address ^ (end + JUMP_SIZE)) >= startup.page_size ||
	    !keeps_frame(&function->plan->object->frames, (struct address_range){ wide.address, end + 1 }))
		return false;
	wide.alias = after->alias = (uint32_t)(end - wide.address - JUMP_SIZE);
	*before = wide;
	return true;
}

static void add_probe(struct decoded_function *function, const struct probe *planned)
{
	struct probe *probe = &function->plan->probes[function->plan->count++];

	*probe = *planned;
	memcpy(probe->original, bytes_at(probe->address), JUMP_SIZE);
	function->free_from = probe->address + larger(probe->moved, JUMP_SIZE);
}

static void plan_syscall(struct decoded_function *function, uintptr_t call)
{
	long number = number_of(function, call);
	uintptr_t end = call + SYSCALL_SIZE;
	struct probe before, after;

	if (is_unwanted(number) || is_plain_wake(call))
		return;
	/* The cancellable function ends like this, whatever a later glibc may make of its start. */
	bool may_be_cancellable =
	        number == UNKNOWN && *bytes_at(end) == 0xc3 && end + 1 == function->code.end;
	bool has_before = !may_be_cancellable && plan_before(function, call, JUMP_SIZE, &before);
	bool announced = has_before || is_cancellable(function->code.start, function->segment);
	bool has_after = (announced || number != UNKNOWN) && plan_after(function, end, &after);

	if (has_before && !has_after)
		has_after = plan_with_relay(function, call, &before, &after);
	function->plan->missed += !announced || !has_after;
	if (!has_after)
		return;
	if (has_before)
		add_probe(function, &before);
	if (!announced) {
		after.syscall = SYSCALL_AFTER_ONLY;
		after.alias = (uint32_t)number;
	}
	add_probe(function, &after);
}

/* The callers of the cancellable function make a plain system call too, where no cancellation can come. */
static void plan_call(struct decoded_function *function, uintptr_t call)
{
	uintptr_t target = call + JUMP_SIZE + (uintptr_t)(intptr_t)load_i32(bytes_at(call + 1));

	if (call >= function->free_from && *bytes_at(call) == 0xe8 &&
	    is_cancellable(target, function->segment))
		add_probe(function,
		          &(struct probe){ .address = call, .syscall = SYSCALL_BEFORE_CANCELLABLE });
}

static void plan_function(struct decoded_function *function, const struct eh_fde *fde)
{
	struct syscall_plan *plan = function->plan;
	const struct eh_frame *frames = &plan->object->frames;
	const struct probe *entry = probe_covering(plan->object, fde->start);
	size_t next = eh_frame_rank(frames, fde->start);

	function->code = (struct address_range){ fde->start, fde->end };
	function->limit = smaller(next < frames->count ? eh_frame_code_at(frames, next) : fde->end,
	                          function->segment.end);
	function->entry = entry && entry->flags & PROBE_PATCHED ? entry : NULL;
	function->free_from = function->entry ? patch_site(entry) + entry->moved : fde->start;
	if (fde->signal_frame || fde->end - fde->start > FUNCTION_MAX || fde->end > function->limit ||
	    !decode_function(function))
		return;
	for (size_t i = 0; i < function->call_count && plan->count + 2 <= plan->capacity; i++) {
		uintptr_t at = fde->start + function->calls[i];

		if (is_syscall_at(at))
			plan_syscall(function, at);
		else
			plan_call(function, at);
	}
}

void arch_plan_syscalls(struct syscall_plan *plan, struct address_range code)
{
	static struct decoded_function function;
	struct eh_fde fde;

	function.plan = plan;
	function.segment = code;
	for (code.start += 2 * JUMP_SIZE; (code.start = scan_for_syscall(code)) < code.end;) {
		uintptr_t at = code.start++;

		if (is_unwanted(number_moved_at(at - JUMP_SIZE)) || is_plain_wake(at) ||
		    !eh_frame_find(&plan->object->frames, at, &fde))
			continue;
		plan_function(&function, &fde);
		code.start = fde.end;
	}
}
