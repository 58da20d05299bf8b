/* Looks for jumps to the instructions that patches will replace. A patch hides no other instruction, so the
 * danger is only that a loop would count as calls. */
#include "src/arch/aarch64/patch/stub.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"

enum {
	TABLE_MAX = 2048,
	DISPATCH_LENGTH =
	        8, /* instructions from a table's load to the jump, and from the bounds check to it */
};

struct jump_search {
	struct probe_set *set;
	/* What lies outside is data: on this CPU linkers put constants in the segment of the code. */
	struct address_range text;
	/* Two bits for each instruction: a jump there matters, and a call there matters. */
	uint64_t *filter;
};

static bool is_planned(const struct probe *probe)
{
	return probe->moved && (!probe->reason || probe->reason == SP_FUNCTION_NOT_CHOSEN);
}

static bool is_inside(const struct probe *probe, uintptr_t address)
{
	return address - probe->address < probe->size;
}

static uintptr_t end_of(const struct probe *probe)
{
	return probe->address + round_down(probe->size, A64_SIZE);
}

/* If so, what looks like a branch in it may be a constant, which must not be patched. */
static bool may_hold_data(const struct probe *probe)
{
	for (uintptr_t at = probe->address; at < end_of(probe); at += A64_SIZE) {
		struct a64_instruction instruction = decode_original(NULL, at);

		if ((instruction.kind == A64_LITERAL || instruction.kind == A64_ADDRESS) &&
		    is_inside(probe, instruction.target))
			return true;
	}
	return false;
}

/* Whether PROBE's function has a conditional jump to the code around SOURCE, as it has to its cold part. */
static bool branches_to(const struct object *object, const struct probe *probe, uintptr_t source)
{
	struct eh_fde fde = { 0 };

	for (uintptr_t at = probe->address; at < end_of(probe); at += A64_SIZE) {
		if (!a64_may_branch(word_at(at)))
			continue;
		struct a64_instruction instruction = decode_original(NULL, at);

		if (instruction.kind == A64_JUMP_IF && !is_inside(probe, instruction.target) &&
		    (fde.end || eh_frame_find(&object->frames, source, &fde)) &&
		    instruction.target - fde.start < fde.end - fde.start)
			return true;
	}
	return false;
}

/* BRANCH, at AT, leads to PROBE's patch. */
static enum sp_reason judge_branch(const struct object *object, struct probe *probe, uintptr_t at,
                                   const struct a64_instruction *branch)
{
	bool enters_anew = !probe->skip && probe->flags & PROBE_IN_PROLOGUE;

	if (branch->kind == A64_CALL)
		return probe->skip ? SP_JUMPED_INTO : SP_EXACT;
	if (is_inside(probe, at)) {
		if (enters_anew || at == patch_site(probe))
			return SP_EXACT;
		return probe->flags & PROBE_OVERLAPS || !plan_loop(probe, branch) ? SP_JUMPED_INTO : SP_EXACT;
	}
	if (probe->skip)
		return SP_JUMPED_INTO;
	/* A tail call, unless it enters a cold part or comes back from one. */
	if (branch->kind == A64_JUMP_IF && !(probe->flags & PROBE_NAMED))
		return SP_NOT_A_FUNCTION;
	return !enters_anew && branches_to(object, probe, at) ? SP_JUMPED_INTO : SP_EXACT;
}

static size_t filter_bit(const struct jump_search *search, uintptr_t target, bool call)
{
	return (target - search->text.start) / A64_SIZE * 2 + call;
}

static void filter_add(struct jump_search *search, uintptr_t target, bool call)
{
	size_t bit = filter_bit(search, target, call);

	search->filter[bit / 64] |= 1ULL << bit % 64;
}

static bool may_matter(const struct jump_search *search, const struct a64_instruction *branch)
{
	size_t bit = filter_bit(search, branch->target, branch->kind == A64_CALL);

	return range_holds(search->text, branch->target) &&
	       (!search->filter || search->filter[bit / 64] >> bit % 64 & 1);
}

/* Without it every branch is looked up, which only takes longer. */
static void make_filter(struct jump_search *search)
{
	size_t size = (filter_bit(search, search->text.end, true) / 64 + 1) * sizeof *search->filter;

	if (!(search->filter = memory_scratch(size)))
		return;
	memset(search->filter, 0, size);
	for (const struct probe *probe = search->set->probes;
	     probe < search->set->probes + search->set->count; probe++) {
		if (is_planned(probe))
			filter_add(search, patch_site(probe), false);
		if (is_planned(probe) && probe->skip)
			filter_add(search, patch_site(probe), true);
	}
}

static void scan_branches(const struct jump_search *search, struct address_range code)
{
	for (uintptr_t at = round_up(code.start, A64_SIZE); at + A64_SIZE <= code.end; at += A64_SIZE) {
		if (LIKELY(!a64_may_branch(word_at(at))))
			continue;
		struct a64_instruction branch = a64_decode(word_at(at), at);

		if (!a64_branches(&branch) || !may_matter(search, &branch))
			continue;
		size_t rank = probe_rank(search->set, branch.target);
		struct probe *probe = rank ? &search->set->probes[rank - 1] : NULL;

		if (!probe || !is_planned(probe) || patch_site(probe) != branch.target)
			continue;
		enum sp_reason reason = judge_branch(search->set->object, probe, at, &branch);

		if (reason)
			probe->reason = reason;
	}
}

/* What a function's instructions so far say about a jump through a table. */
struct dispatch {
	uintptr_t constants[A64_NO_REGISTER]; /* the address last formed in each register */
	uintptr_t label;                      /* the last such in the function itself */
	uintptr_t table, loaded_at, compared_at;
	size_t entry_size, bound;
};

static int64_t table_entry(uintptr_t at, size_t size)
{
	uint64_t bits = 0;

	memcpy(&bits, (const void *)at, size);
	return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

/* Compilers store instructions from a label, bytes from a label or from the table, or addresses. With no
 * bounds check in sight, the table is read until it stops making sense. */
static bool table_leads_to_patch(const struct object *object, const struct probe *probe,
                                 const struct dispatch *dispatch)
{
	size_t size = dispatch->entry_size;
	bool bounded = dispatch->loaded_at - dispatch->compared_at <= DISPATCH_LENGTH * A64_SIZE;
	uintptr_t end = smaller(object_segment_at(object, dispatch->table, PF_R).end,
	                        dispatch->table + size * (bounded ? dispatch->bound + 1 : TABLE_MAX));

	for (uintptr_t at = dispatch->table; size && at + size <= end; at += size) {
		uintptr_t entry = (uintptr_t)table_entry(at, size);
		const uintptr_t targets[] = { dispatch->label + entry * A64_SIZE, dispatch->label + entry,
			                      dispatch->table + entry, object->bias + entry };
		bool makes_sense = bounded;

		for (size_t i = 0; i < (size < 4 ? 1 : ARRAY_SIZE(targets)); i++) {
			if (targets[i] == patch_site(probe))
				return true;
			makes_sense |= is_inside(probe, targets[i]);
		}
		if (!makes_sense)
			break;
	}
	return false;
}

static void follow_operands(struct dispatch *dispatch, uint32_t word, uintptr_t at)
{
	struct a64_access access;
	struct a64_sum sum;

	if (a64_decode_sum(word, &sum)) {
		if (sum.compares && sum.addend < 0) {
			dispatch->bound = (size_t)-sum.addend;
			dispatch->compared_at = at;
		} else if (!sum.compares) {
			dispatch->constants[sum.result] =
			        dispatch->constants[sum.source] + (uintptr_t)sum.addend;
		}
	} else if (a64_decode_access(word, &access) && access.loads && access.indexed) {
		dispatch->table = dispatch->constants[access.base];
		dispatch->entry_size = access.size;
		dispatch->loaded_at = at;
	}
}

static bool may_jump_indirectly(const struct probe *probe)
{
	for (uintptr_t at = probe->address; at < end_of(probe); at += A64_SIZE)
		if (a64_may_branch(word_at(at)) && decode_original(NULL, at).kind == A64_JUMP_INDIRECT)
			return true;
	return false;
}

static bool jumps_indirectly_to_patch(const struct object *object, const struct probe *probe)
{
	static struct dispatch dispatch;

	if (probe->flags & PROBE_IN_PROLOGUE || !may_jump_indirectly(probe))
		return false;
	dispatch = (struct dispatch){ 0 };
	for (uintptr_t at = probe->address; at < end_of(probe); at += A64_SIZE) {
		struct a64_instruction instruction = decode_original(NULL, at);

		if (instruction.kind == A64_ADDRESS || instruction.kind == A64_PAGE)
			dispatch.constants[a64_rd(instruction.word)] = instruction.target;
		if (instruction.kind == A64_ADDRESS && is_inside(probe, instruction.target))
			dispatch.label = instruction.target;
		follow_operands(&dispatch, instruction.word, at);
		if (instruction.kind != A64_JUMP_INDIRECT)
			continue;
		if (dispatch.label == patch_site(probe) ||
		    dispatch.constants[a64_rn(instruction.word)] == patch_site(probe) ||
		    (dispatch.entry_size && at - dispatch.loaded_at <= DISPATCH_LENGTH * A64_SIZE &&
		     table_leads_to_patch(object, probe, &dispatch)))
			return true;
	}
	return false;
}

static struct address_range find_text(const struct probe_set *set)
{
	const struct eh_frame *frames = &set->object->frames;
	struct address_range text = { set->probes[0].address, 0 };
	struct eh_fde last;

	for (size_t i = 0; i < set->count; i++)
		text.end = larger(text.end, set->probes[i].address + set->probes[i].size);
	if (frames->count && eh_frame_fde_at(frames, frames->count - 1, &last))
		text = (struct address_range){ smaller(text.start, eh_frame_code_at(frames, 0)),
			                       larger(text.end, last.end) };
	return (struct address_range){ larger(text.start, set->object->code.start),
		                       smaller(text.end, set->object->code.end) };
}

static void scan_segments(struct jump_search *search)
{
	const struct object *object = search->set->object;

	make_filter(search);
	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];
		uintptr_t start = object->bias + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			scan_branches(search, (struct address_range){
			                              larger(start, search->text.start),
			                              smaller(start + segment->p_memsz, search->text.end) });
	}
}

void arch_check_incoming_jumps(struct probe_set *set, bool everywhere)
{
	struct jump_search search = { .set = set, .text = find_text(set) };

	if (everywhere)
		scan_segments(&search);
	for (struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		if (!everywhere && is_planned(probe)) {
			search.text = (struct address_range){ probe->address, end_of(probe) };
			scan_branches(&search, search.text);
		}
		if (is_planned(probe) &&
		    ((probe->flow && may_hold_data(probe)) || jumps_indirectly_to_patch(set->object, probe)))
			probe->reason = SP_JUMPED_INTO;
	}
}
