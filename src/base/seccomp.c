#include "src/base/seccomp.h"

#include <linux/seccomp.h>

static bool holds(uint16_t test, uint32_t value, uint32_t constant)
{
	switch (test) {
	case BPF_JEQ:
		return value == constant;
	case BPF_JGT:
		return value > constant;
	case BPF_JGE:
		return value >= constant;
	default:
		return value & constant;
	}
}

/* Filters that people write, and those of libseccomp, get to their verdict on a number by these few
 * instructions. Jumps lead only forwards. */
bool seccomp_allows(const struct sock_filter *rules, size_t count, uint32_t audit_arch, uint32_t number)
{
	uint32_t value = 0;

	for (size_t at = 0; at < count; at++) {
		struct sock_filter rule = rules[at];

		switch (rule.code) {
		case BPF_LD | BPF_W | BPF_ABS:
			if (rule.k != offsetof(struct seccomp_data, nr) &&
			    rule.k != offsetof(struct seccomp_data, arch))
				return false;
			value = rule.k == offsetof(struct seccomp_data, nr) ? number : audit_arch;
			break;
		case BPF_ALU | BPF_AND:
			value &= rule.k;
			break;
		case BPF_JMP | BPF_JA:
			at += rule.k;
			break;
		case BPF_JMP | BPF_JEQ:
		case BPF_JMP | BPF_JGT:
		case BPF_JMP | BPF_JGE:
		case BPF_JMP | BPF_JSET:
			at += holds(BPF_OP(rule.code), value, rule.k) ? rule.jt : rule.jf;
			break;
		case BPF_RET:
			return (rule.k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ALLOW;
		default:
			return false;
		}
	}
	return false;
}
