/* src/patch/unwinders.h: what it takes for the program's own unwinders and runtimes to get past a thunk.
 *
 * A thunk has no frame, so that its caller's frame address stays what it was. An unwinder knows the frame
 * that catches an exception by that address, and may stop one frame early, at the thunk. The thunk then acts
 * as a clean-up would: it resumes the unwinding from its caller. */
#ifndef SRC_PATCH_UNWINDERS_H
#define SRC_PATCH_UNWINDERS_H

#include "src/objects/object.h"

#include <unwind.h>

/* The personality routine of all thunks. */
_Unwind_Reason_Code thunk_personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                      struct _Unwind_Exception *exception, struct _Unwind_Context *context);

/* Whether a thunk may stand in for RETURN_ADDRESS, in CALLER, on a call into CALLEE. Needs the lock. */
bool unwinders_allow_thunk(struct object *caller, uintptr_t return_address, struct object *callee);

#endif
