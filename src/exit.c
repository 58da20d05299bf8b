#include "src/exit.h"

#include "src/base/lock.h"
#include "src/code-changes.h"
#include "src/gmon-exit.h"
#include "src/store/thread.h"
#include "src/objects/chosen.h"
#include "src/objects/jit-names.h"
#include "src/objects/objects.h"
#include "src/setup/run.h"
#include "src/setup/settings.h"
#include "src/store/process.h"
#include "src/measure/times/timing.h"
#include "src/measure/samples/sampler.h"

void exit_begin(void)
{
	if (!process_is_caller() || process_is_forked())
		return;
	lock_take();
	chosen_report_unmatched(objects);
	lock_release();
}

void exit_finish(int status)
{
	struct sealed_profile image;

	if (!process_is_recording())
		return;
	lock_take();
	timing_close_all(this_thread);
	sampler_catch_up(this_thread);
	sampler_stop(this_thread);
	threads_take_states();
	code_changes_check_all();
	exit_begin();
	jit_names_record();
	process_end(status);
	/* Where the C library is counted, so is the call of _exit, once this has returned. Without that hook,
	 * exit() has yet to flush its streams. */
	bool calls_follow = threads_are_several() || settings.libs || status < 0;

	if (store_seal(calls_follow, &image)) {
		gmon_write_at_exit(&image, objects);
		run_deliver(&image);
	}
	/* Signals stay blocked: a handler's counted call would spoil the checksum in the moment that is left.
	 */
	if (status < 0)
		lock_release();
	else
		lock_release_blocked();
}
