#include "src/setup/platform.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/setup/settings.h"

#include <sys/utsname.h>

/* Its release has changed over the years, but not this. */
#define GVISOR_VERSION "#1 SMP Sun Jan 10 15:06:54 PST 2016"

struct platform platform;

/* 516 for 5.16.3 */
static uint64_t release_number(const char *release)
{
	uint64_t major = text_take_number(&release);

	release += *release == '.';
	return major * 100 + smaller(text_take_number(&release), 99);
}

bool platform_detect(void)
{
	struct utsname system = { 0 };
	const char *tunables = startup_variable("GLIBC_TUNABLES");

	SYS(uname, &system);
	platform.is_gvisor = strcmp(system.version, GVISOR_VERSION) == 0;
	if (!platform.is_gvisor && release_number(system.release) < ARCH_TIMER_TASK_WORK_SINCE)
		platform.why_user_time_only =
		        "on this version of Linux a sample there could end a sleep with EINTR";
	platform.shadow_stacks = tunables && arch_shadow_stacks_requested(tunables);
	platform.host = system.nodename[0] ? memory_copy_string(system.nodename) : "localhost";
	return platform.host;
}

const char *const *platform_limit_settings(void)
{
	static const char *notes[3];
	const char **note = notes, *rate = startup_variable("SOPROF_SAMPLE");

	if (platform.is_gvisor && !(rate && *rate)) {
		settings.sample_period_ns = 0;
		*note++ =
		        "Under gVisor a sample can end a sleep with EINTR, so none was taken. If the program "
		        "copes with that, set SOPROF_SAMPLE=100.";
	}
	if (platform.shadow_stacks) {
		settings.timing = SP_TIMING_OFF;
		*note++ =
		        "GLIBC_TUNABLES asks for shadow stacks, so no call was timed and only calls through "
		        "PLT slots were counted. Record without that tunable to see all.";
	}
	return notes;
}
