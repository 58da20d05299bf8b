/* src/base/seccomp.h: foresees what a seccomp filter will let through. */
#ifndef SRC_BASE_SECCOMP_H
#define SRC_BASE_SECCOMP_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the COUNT RULES allow system call NUMBER of the ABI named AUDIT_ARCH, whatever its arguments.
 * False in any doubt. The rules need not be valid. */
bool seccomp_allows(const struct sock_filter *rules, size_t count, uint32_t audit_arch, uint32_t number);

#endif
