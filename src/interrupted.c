#include "src/interrupted.h"

#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/objects/objects.h"
#include "src/store/thread.h"
#include "src/arch/unwind.h"
#include "src/patch/code.h"
#include "src/unwind/unwind.h"

/* Handlers throw or cancel at once, and every other throw pays for this search. */
enum {
	HANDLER_FRAMES_MAX = 10
};

/* The signal frame that a thread had changed last. */
struct rewritten_frame {
	uintptr_t frame;
	struct registers original, changed;
};

struct interrupted {
	struct rewritten_frame rewritten;
	struct unwinder *spare_unwinder;
};

static bool has_rewritten_frame(void)
{
	return this_thread->interrupted && this_thread->interrupted->rewritten.frame;
}

/* Returns the stack pointer at the signal's frame, with UNWINDER at the interrupted instruction; or 0. */
static uintptr_t find_signal_frame(struct unwinder *unwinder)
{
	for (int i = 0; i < HANDLER_FRAMES_MAX; i++) {
		uintptr_t sp = unwinder->registers.value[ARCH_DWARF_SP];

		if (unwind_step(unwinder) != UNWIND_MORE)
			break;
		if (unwinder->pc_is_exact)
			return sp;
	}
	return 0;
}

/* False if the signal interrupted the program's own code, or if the way out is lost. */
static bool leave_recorder(struct unwinder *unwinder)
{
	struct registers *registers = &unwinder->registers;
	struct place place = objects_place_at(registers->pc);

	/* The recorder reads the clock there. */
	if (place.object && place.object == vdso_object) {
		while (objects_place_at(registers->pc).object == vdso_object)
			if (unwind_step(unwinder) != UNWIND_MORE)
				return false;
		if (objects_place_at(registers->pc).object != recorder_object)
			return false;
	} else if (place.stubs) {
		if (!code_leave_stub(registers, place.stubs))
			return true;
	} else if (place.object != recorder_object) {
		return false;
	}
	while (objects_place_at(registers->pc).object == recorder_object)
		if (unwind_step(unwinder) != UNWIND_MORE)
			return false;
	/* A return address, which the unwinder will take for an instruction's own: point into the call. */
	registers->pc = arch_plain_address(registers->pc) - 1;
	return true;
}

static void rewrite(struct rewritten_frame *rewritten, struct unwinder *unwinder, uintptr_t frame)
{
	struct registers original = unwinder->registers;

	if (!leave_recorder(unwinder))
		return;
	rewritten->original = original;
	rewritten->changed = unwinder->registers;
	rewritten->frame = frame;
	arch_registers_to_signal(&unwinder->registers, frame);
}

static void undo(struct rewritten_frame *rewritten, struct unwinder *unwinder, uintptr_t frame)
{
	const struct registers *found = &unwinder->registers;

	/* A later signal's frame may lie in the same place. */
	if (frame != rewritten->frame || found->pc != rewritten->changed.pc)
		return;
	for (unsigned i = 0; i <= ARCH_DWARF_SP; i++)
		if (found->value[i] != rewritten->changed.value[i])
			return;
	arch_registers_to_signal(&rewritten->original, frame);
}

/* Inlined, so that the search does not spend a frame on it. */
static inline __attribute__((always_inline)) void
visit_signal_frame(void (*visit)(struct rewritten_frame *, struct unwinder *, uintptr_t))
{
	struct thread *thread = this_thread;

	if (!thread->attached || (!thread->interrupted &&
	                          !(thread->interrupted = memory_per_process(sizeof *thread->interrupted))))
		return;
	/* A handler that interrupts this finds none, and makes its own. */
	struct unwinder *unwinder =
	        __atomic_exchange_n(&thread->interrupted->spare_unwinder, NULL, __ATOMIC_ACQUIRE);

	if (!unwinder && !(unwinder = memory_per_process(sizeof *unwinder)))
		return;
	objects_hold();
	unwind_from_call(unwinder, &thread->stack, arch_plain_address((uintptr_t)__builtin_return_address(0)),
	                 (uintptr_t)__builtin_dwarf_cfa(), *(uintptr_t *)__builtin_frame_address(0));
	uintptr_t frame = find_signal_frame(unwinder);

	if (frame)
		visit(&thread->interrupted->rewritten, unwinder, frame);
	objects_release();
	PUBLISH(thread->interrupted->spare_unwinder, unwinder);
}

void interrupted_prepare_unwinding(struct hooked_call *call __attribute__((unused)))
{
	visit_signal_frame(rewrite);
}

void interrupted_resume_unwinding(struct hooked_call *call __attribute__((unused)))
{
	if (has_rewritten_frame())
		visit_signal_frame(rewrite);
}

void interrupted_end_unwinding(struct hooked_call *call __attribute__((unused)))
{
	if (has_rewritten_frame())
		visit_signal_frame(undo);
}
