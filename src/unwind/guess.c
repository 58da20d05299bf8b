#include "src/unwind/guess.h"

#include "src/arch/unwind.h"
#include "src/base/sys.h"
#include "src/objects/objects.h"
#include "src/patch/thunks.h"

enum {
	WORD = sizeof(uint64_t),
	FRAME_RECORD = 2 * WORD, /* the caller's frame pointer, and the return address */
	FRAME_MAX = 1 << 20,
	/* Assembly saves a few registers. Further up lie locals, and in those the return addresses of old
	 * calls. */
	SEARCH_MAX = 128,
	CALL_ALIGNMENT = 16,
	LEAF_MAX = 4096,
	LOWEST_CODE = 64 << 10,
};

enum code_kind {
	NO_CODE,
	GENERATED, /* outside any file: it may as well be data, and cannot be read safely */
	BARE,      /* in a file, without unwind data */
	DESCRIBED,
};

/* A word that may be a return address. */
struct candidate {
	uintptr_t address;
	enum code_kind kind;
	struct arch_call call;
};

static struct object *open_object_at(uintptr_t address)
{
	struct place place = objects_place_at(address);

	return place.object && !place.stubs && LOAD(place.object->state) == OBJECT_OPEN ? place.object : NULL;
}

static bool has_unwind_data(const struct object *object, uintptr_t address)
{
	struct eh_fde fde;

	return eh_frame_find(&object->frames, address, &fde);
}

static struct arch_call call_before(const struct object *object, uintptr_t address)
{
	struct address_range code = object_segment_at(object, address - 1, PF_R | PF_X);

	if (!code.end || address - code.start < ARCH_CALL_MAX || !may(MAY_READ_CODE))
		return (struct arch_call){ 0 };
	return arch_call_before(address);
}

bool follows_call(uintptr_t address)
{
	const struct object *object = open_object_at(address - 1);
	struct arch_call call = object ? call_before(object, address) : (struct arch_call){ 0 };

	return call.indirect || call.target;
}

static struct candidate examine(uint64_t word)
{
	struct candidate found = { .address = arch_plain_address(word) };
	const struct object *object = open_object_at(found.address - 1);

	if (thunk_at(found.address)) {
		found.kind = DESCRIBED;
		found.call.indirect = true;
	} else if (!object) {
		found.kind = found.address >= LOWEST_CODE && !objects_place_at(found.address).object
		                     ? GENERATED
		                     : NO_CODE;
	} else if (object_segment_at(object, found.address - 1, PF_X).end) {
		found.kind = has_unwind_data(object, found.address - 1) ? DESCRIBED : BARE;
		found.call = call_before(object, found.address);
	}
	return found;
}

/* Whether it returns to code with unwind data, from a call that can have led to code without. */
static bool is_way_back(struct candidate found)
{
	struct place place = objects_place_at(found.call.target);
	const struct object *callee = open_object_at(found.call.target);

	return found.kind == DESCRIBED && (found.call.indirect || place.stubs ||
	                                   (callee && (object_plt_at(callee, found.call.target) ||
	                                               !has_unwind_data(callee, found.call.target))));
}

static bool may_be_record(uint64_t fp, uint64_t floor)
{
	return fp - floor < FRAME_MAX && fp % WORD == 0;
}

/* Code that keeps no frame pointer has any value there. So a record counts only if it leads back to unwind
 * data, or on to another record. */
static struct candidate read_record(const struct unknown_frame *frame, uint64_t *next_fp)
{
	const struct registers *registers = frame->registers;
	uint64_t fp = registers->value[ARCH_DWARF_FP], word;

	if (!(registers->known >> ARCH_DWARF_FP & 1) || !may_be_record(fp, registers->value[ARCH_DWARF_SP]) ||
	    !frame->read(frame->context, fp, next_fp) || !frame->read(frame->context, fp + WORD, &word))
		return (struct candidate){ 0 };

	struct candidate found = examine(word);
	bool leads_on = may_be_record(*next_fp, fp + FRAME_RECORD) || (found.kind == BARE && !*next_fp);

	return (found.kind == DESCRIBED ? is_way_back(found) : leads_on) ? found : (struct candidate){ 0 };
}

static enum guess go_to(const struct unknown_frame *frame, struct candidate caller, uint64_t sp,
                        enum guess how)
{
	struct registers *registers = frame->registers;

	registers->pc = caller.address;
	registers->value[ARCH_DWARF_SP] = sp;
	registers->known &= 1ULL << ARCH_DWARF_SP | 1ULL << ARCH_DWARF_FP;
	return how;
}

/* Where a function that has saved nothing has its return address. */
static struct candidate fresh_return_address(const struct unknown_frame *frame)
{
	const struct registers *registers = frame->registers;
	uint64_t word = registers->value[ARCH_DWARF_LINK];
	bool known = ARCH_CALL_PUSHES ? frame->read(frame->context, registers->value[ARCH_DWARF_SP], &word)
	                              : registers->known >> ARCH_DWARF_LINK & 1;

	return frame->pc_is_exact && known ? examine(word) : (struct candidate){ 0 };
}

static enum guess search(const struct unknown_frame *frame, uint64_t end)
{
	uint64_t word;

	for (uint64_t slot = frame->registers->value[ARCH_DWARF_SP] | WORD; slot < end;
	     slot += CALL_ALIGNMENT) {
		if (!frame->read(frame->context, slot, &word))
			break;

		struct candidate found = examine(word);

		if (is_way_back(found))
			return go_to(frame, found, slot + WORD, GUESS_BY_SEARCH);
	}
	return GUESS_NONE;
}

enum guess guess_caller(const struct unknown_frame *frame)
{
	struct registers *registers = frame->registers;
	uint64_t sp = registers->value[ARCH_DWARF_SP], fp = registers->value[ARCH_DWARF_FP], next_fp = 0;
	struct candidate record = read_record(frame, &next_fp), fresh = fresh_return_address(frame);
	bool is_leaf = fresh.kind == BARE && registers->pc - fresh.call.target < LEAF_MAX;

	if (frame->in_chain && !fp && open_object_at(registers->pc))
		return GUESS_END;
	/* A leaf has no record: the frame pointer is still its caller's. */
	if ((is_leaf || (!ARCH_CALL_PUSHES && is_way_back(fresh))) && fresh.address != record.address)
		return go_to(frame, fresh, sp + ARCH_CALL_PUSHES * WORD, GUESS_BY_SEARCH);
	/* A record that leads straight back may be that of a function further out. */
	if (ARCH_CALL_PUSHES && (!record.kind || (record.kind == DESCRIBED && !frame->in_chain)) &&
	    search(frame, smaller(sp + SEARCH_MAX, record.kind ? fp : UINT64_MAX)))
		return GUESS_BY_SEARCH;
	if (!record.kind)
		return GUESS_NONE;
	registers->value[ARCH_DWARF_FP] = next_fp;
	return go_to(frame, record, fp + FRAME_RECORD, GUESS_BY_FRAME_POINTER);
}
