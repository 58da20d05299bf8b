/* src/setup/sealed-profile.h: a profile that no longer changes, mapped whole. */
#ifndef SRC_SETUP_SEALED_PROFILE_H
#define SRC_SETUP_SEALED_PROFILE_H

#include "libprof/shared/format.h"

struct sealed_profile {
	const char *path;
	const struct sp_header *header;
	size_t size;
};

#endif
