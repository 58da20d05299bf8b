#include "libprof/model/reasons.h"

#define MAKE_ROOM "; check the free space, the quota and `ulimit -f`, then record again"

const char *reason_text(unsigned reason)
{
	static const char *const texts[SP_REASONS] = {
		[SP_LIBRARY_NOT_CHOSEN] = "its library was not chosen (see SOPROF_LIBS)",
		[SP_FUNCTION_NOT_CHOSEN] = "SOPROF_FUNCTIONS leaves it out",
		[SP_SCOPE_IS_BOUND] = "SOPROF_SCOPE=bound sees only calls through a PLT slot",
		[SP_NOT_EXPORTED] = "it is not exported (SOPROF_SCOPE=all counts it)",
		[SP_NOT_A_FUNCTION] = "it is code that is not entered by a call",
		[SP_TOO_SHORT] = "it is too short to patch",
		[SP_JUMPED_INTO] = "a jump leads into its first bytes",
		[SP_UNKNOWN_INSTRUCTION] = "it holds an instruction that soprof does not know",
		[SP_IMMOVABLE_INSTRUCTION] = "its first instructions cannot be moved",
		[SP_UNKNOWN_BOUNDS] = "its size is not known",
		[SP_TEXT_RELOCATIONS] = "its library has text relocations",
		[SP_CODE_IS_LOCKED] = "the system forbids changing code",
		[SP_NO_MEMORY] = "no memory was free within a jump's reach",
		[SP_CHOSEN_AT_RUN_TIME] = "its body is chosen at run time (an IFUNC)",
		[SP_SELF_CHECKING] = "its library checks or copies its own code",
		[SP_CODE_REPLACED] = "the program changed or reloaded its code while it ran",
	};

	if (reason == SP_EXACT)
		return NULL;
	return reason < SP_REASONS && texts[reason] ? texts[reason] : "a newer recorder did not patch it";
}

const char *loss_text(unsigned kind)
{
	static const char *const texts[SP_LOSS_KINDS] = {
		[SP_LOST_CALL_SITES] =
		        "counters found no room in the profile, so calls were dropped and counts are "
		        "too low" MAKE_ROOM,
		[SP_LOST_SAMPLES] = "samples found no room in the profile and were dropped" MAKE_ROOM,
		[SP_LOST_STACKS] =
		        "samples kept only their innermost function, because the tree of stacks was full; "
		        "CPU totals are too low",
		[SP_LOST_TIMERS] = "threads were not sampled, for lack of a timer or of room on their own "
		                   "alternate signal stack; raise `ulimit -i`, or give each a larger stack",
		[SP_LOST_THUNKS] =
		        "call sites were counted but not timed, because there were too many; narrow "
		        "SOPROF_LIBS or SOPROF_FUNCTIONS",
		[SP_LOST_CHILDREN] =
		        "forked children could not create a profile, so their calls and samples were "
		        "dropped; check that they may write to the output folder",
		[SP_LOST_OWN_THREAD] = "processes shared or replaced a thread's variables, by clone or "
		                       "arch_prctl; from then on "
		                       "calls were not timed, and counts may be too low",
		[SP_LOST_RECORDS] =
		        "libraries, names or notes found no room in the profile and were dropped" MAKE_ROOM,
		[SP_LOST_WAITS] = "system calls passed unseen, so waits and the figures of files are too low",
	};

	return texts[kind] ? texts[kind] : "records of a kind that this soprof does not know were dropped";
}
