#include "src/arch/x86_64/patch/incoming-jumps.h"

#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/settings.h"

enum {
	TABLE_MAX = 2048
};

struct probe *incoming_jumps_probe_at(const struct incoming_jumps *incoming, uintptr_t target)
{
	size_t rank = probe_rank(incoming->set, target);
	struct probe *probe = rank ? &incoming->set->probes[rank - 1] : NULL;

	return probe && is_planned(probe) && leads_into(probe, target) ? probe : NULL;
}

/* The nearest address at or before AT where an instruction is known to start. */
static uintptr_t known_boundary(const struct incoming_jumps *incoming, uintptr_t at,
                                struct address_range segment)
{
	const struct eh_frame *frames = &incoming->object->frames;
	size_t fde_rank = eh_frame_rank(frames, at), rank = probe_rank(incoming->set, at);
	uintptr_t boundary = segment.start;
	struct eh_fde fde;

	if (fde_rank && eh_frame_fde_at(frames, fde_rank - 1, &fde))
		boundary = larger(boundary, fde.end <= at ? fde.end : fde.start);
	return larger(boundary, rank ? incoming->set->probes[rank - 1].address : 0);
}

/* In doubt, it is. */
static bool is_real(struct incoming_jumps *incoming, const struct branch *branch)
{
	struct address_range segment = object_segment_at(incoming->object, branch->opcode, PF_X);
	uintptr_t from = known_boundary(incoming, branch->opcode, segment);
	uintptr_t at = from == incoming->decoded_from && incoming->decoded_to <= branch->opcode
	                       ? incoming->decoded_to
	                       : from;
	struct x86_instruction instruction;

	for (;; at += instruction.length) {
		if (!x86_decode((const uint8_t *)at, segment.end - at, &instruction))
			return true;
		if (at + instruction.length > branch->opcode)
			break;
	}
	incoming->decoded_from = from;
	incoming->decoded_to = at;
	return at + instruction.length == branch->end && x86_branches(&instruction) &&
	       x86_branch_target(&instruction, at) == branch->target;
}

/* Whether PROBE's function has a conditional jump to the code around SOURCE, as it has to its cold part. */
static bool branches_to(const struct object *object, const struct probe *probe, uintptr_t source)
{
	uintptr_t end = probe->address + probe->size;
	struct x86_instruction instruction;
	struct eh_fde fde = { 0 };

	for (uintptr_t at = probe->address; decode_original(NULL, at, end, &instruction);
	     at += instruction.length) {
		uintptr_t target = x86_branch_target(&instruction, at);

		if (instruction.flow != X86_JUMP_IF || target - probe->address < probe->size)
			continue;
		if ((fde.end || eh_frame_find(&object->frames, source, &fde)) &&
		    target - fde.start < fde.end - fde.start)
			return true;
	}
	return false;
}

/* It is a call or a tail call, unless it enters a cold part or comes back from one. */
static void consider_arrival(struct incoming_jumps *incoming, struct probe *probe,
                             const struct branch *branch)
{
	if (branch->flow == X86_CALL) {
		if (probe->flow & FLOW_LEAVES_FLAGS &&
		    flags_fate(branch->end, object_segment_at(incoming->object, branch->opcode, PF_X).end) ==
		            FLAGS_READ)
			probe->reason = SP_IMMOVABLE_INSTRUCTION;
	} else if (branch->flow == X86_JUMP_IF && !(probe->flags & PROBE_NAMED) &&
	           is_real(incoming, branch)) {
		probe->reason = SP_NOT_A_FUNCTION;
	} else if (branch->end - branch->opcode >= JUMP_SIZE && !(probe->flags & PROBE_IN_PROLOGUE) &&
	           branches_to(incoming->object, probe, branch->opcode)) {
		probe->reason = SP_JUMPED_INTO;
	}
}

void incoming_jumps_consider(struct incoming_jumps *incoming, struct probe *probe,
                             const struct branch *branch)
{
	bool loops = branch->opcode - probe->address < probe->size && branch->flow != X86_CALL;

	if (branch->target == probe->address && !loops)
		consider_arrival(incoming, probe, branch);
	else if (!is_real(incoming, branch))
		return;
	else if (loops)
		probe->flow |= FLOW_LOOPS_BACK;
	else
		probe->reason = SP_JUMPED_INTO;
}

static bool jumps_indirectly(const struct probe *probe)
{
	uintptr_t end = probe->address + probe->size;
	struct x86_instruction instruction;

	for (uintptr_t at = probe->address; at < end; at += instruction.length)
		if (!decode_original(NULL, at, end, &instruction) ||
		    (instruction.flow == X86_JUMP_INDIRECT && !x86_is_rip_relative(&instruction)))
			return true;
	return false;
}

/* OWNER's function may take the address TARGET. Where that is its own entry, it is for a loop. */
static void consider_address(const struct incoming_jumps *incoming, struct probe *owner, uintptr_t target)
{
	struct probe *probe = owner;

	/* Outside the function a table leads only to its cold part, which is patched only among hidden
	 * functions. */
	if (target - owner->address >= owner->size)
		probe = settings.scope == SP_SCOPE_ALL ? incoming_jumps_probe_at(incoming, target) : NULL;

	if (probe && target - probe->address < ENDBR_SIZE + JUMP_SIZE && is_planned(probe) &&
	    (is_hidden_by(probe, target) || target == owner->address) && jumps_indirectly(owner))
		probe->reason = SP_JUMPED_INTO;
}

/* Reads what may be a table, of distances from its start or of addresses, until it stops making sense. */
static void consider_table(const struct incoming_jumps *incoming, struct probe *owner, uintptr_t table)
{
	const struct object *object = incoming->object;
	uintptr_t end = smaller(object_segment_at(object, table, PF_R).end, table + 8UL * TABLE_MAX);

	for (uintptr_t at = table; at + 4 <= end; at += 4) {
		uintptr_t target = table + (uintptr_t)(intptr_t)load_i32((const void *)at);

		if (!range_holds(object->code, target))
			break;
		consider_address(incoming, owner, target);
	}
	for (uintptr_t at = table; at % 8 == 0 && at + 8 <= end; at += 8) {
		uintptr_t target = object->bias + *(const uintptr_t *)at;

		if (target - owner->address >= owner->size)
			break;
		consider_address(incoming, owner, target);
	}
}

bool incoming_jumps_consider_tables(struct incoming_jumps *incoming, struct probe *probe)
{
	const struct object *object = incoming->object;
	bool relocated = false;

	for (uintptr_t at = probe->address + 2; at + 4 <= probe->address + probe->size; at++) {
		const uint8_t *bytes = (const uint8_t *)at;
		bool loads = bytes[-2] == 0x8d && (bytes[-1] & 0xc7) == 0x05;
		/* Code at a fixed address names its tables outright. */
		uintptr_t address =
		        loads ? at + 4 + (uintptr_t)(intptr_t)load_i32(bytes) : (uint32_t)load_i32(bytes);

		if ((!loads && (object->bias || address % 8)) || !range_holds(object->image, address))
			continue;
		if (range_holds(object->code, address))
			consider_address(incoming, probe, address);
		consider_table(incoming, probe, address);
		relocated |= object_segment_at(object, address, PF_W).end != 0;
	}
	return relocated;
}
