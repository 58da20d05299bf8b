/* src/setup/platform.h: systems on which the recorder must measure less. docs/platforms.md has the reasons.
 */
#ifndef SRC_SETUP_PLATFORM_H
#define SRC_SETUP_PLATFORM_H

#include <stdbool.h>

struct platform {
	const char *host;
	bool is_gvisor;
	/* The kernel sends a CPU timer's signal straight from its tick, even to a thread on its way to sleep.
	 * A timer on user time alone expires only at ticks that find the thread outside the kernel.
	 * This is NULL, or the report's reason for such timers. */
	const char *why_user_time_only;
	/* The user has asked the loader for them, so every return must go where its call came from. */
	bool shadow_stacks;
};

extern struct platform platform;

/* Comes first. False if memory ran out. */
bool platform_detect(void);

/* Turns off the settings that would harm the program here. Returns sentences for the report, then NULL. */
const char *const *platform_limit_settings(void);

#endif
