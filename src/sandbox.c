#include "src/sandbox.h"

#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/store/process.h"
#include "src/measure/samples/sampler.h"
#include "src/store/store.h"
#include "src/measure/times/calibrate.h"
#include "src/patch/thunks.h"

enum {
	SPARE_MEMORY = 32 << 20,
	SPARE_THUNKS = 4096,
};

static bool prepare(void)
{
	if (!process_is_caller() || !thread_attach() || !thread_record(this_thread))
		return false;
	store_reserve();
	return true;
}

void sandbox_prepare(void)
{
	lock_take();
	prepare();
	lock_release();
}

void sandbox_enter(void)
{
	lock_take();
	bool entering = prepare();

	if (entering) {
		store_text(SP_TEXT_WARNING,
		           TEXT_LIST("The program installed a seccomp filter. From then on it was not "
		                     "sampled, libraries that it "
		                     "loaded were not watched, and how it ended is not known."));
		calibrate_once();
		thunks_prepare(SPARE_THUNKS);
		memory_reserve(SPARE_MEMORY);
		process_update(true);
		for (struct thread *thread = threads_first(); thread; thread = thread->next)
			sampler_stop(thread);
	}
	lock_release();
	if (entering)
		sys_forbidden = true;
}
