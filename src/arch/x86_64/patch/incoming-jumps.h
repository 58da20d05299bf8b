/* src/arch/x86_64/patch/incoming-jumps.h: judges the ways into planned patches that the search comes across,
 * and sets the reason of a probe that one of them rules out. */
#ifndef SRC_ARCH_X86_64_PATCH_INCOMING_JUMPS_H
#define SRC_ARCH_X86_64_PATCH_INCOMING_JUMPS_H

#include "src/arch/x86_64/patch/stub.h"

struct incoming_jumps {
	struct probe_set *set;
	struct object *object;
	/* Where decoding stopped, so that the next question about the same function goes on from there. */
	uintptr_t decoded_from, decoded_to;
};

/* Bytes that may be a branch: the last of its opcode, and its end. */
struct branch {
	uintptr_t opcode, end, target;
	enum x86_flow flow;
};

static inline bool is_planned(const struct probe *probe)
{
	return probe->moved && (!probe->reason || probe->reason == SP_FUNCTION_NOT_CHOSEN);
}

/* Whether TARGET is an instruction that the patch hides. The function's entry is none. */
static inline bool is_hidden_by(const struct probe *probe, uintptr_t target)
{
	size_t offset = target - patch_site(probe);

	return target != probe->address && offset < JUMP_SIZE && probe->flow >> offset & 1;
}

static inline bool leads_into(const struct probe *probe, uintptr_t target)
{
	return target == probe->address || is_hidden_by(probe, target);
}

/* The planned probe that TARGET leads into, or NULL. */
struct probe *incoming_jumps_probe_at(const struct incoming_jumps *incoming, uintptr_t target);

/* BRANCH leads into PROBE. */
void incoming_jumps_consider(struct incoming_jumps *incoming, struct probe *probe,
                             const struct branch *branch);

/* Considers every address in what may be the jump tables of PROBE's function.
 * Returns whether a table may get its contents by relocation. */
bool incoming_jumps_consider_tables(struct incoming_jumps *incoming, struct probe *probe);

#endif
