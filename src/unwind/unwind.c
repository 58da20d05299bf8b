#include "src/unwind/unwind.h"

#include "src/base/peek.h"
#include "src/base/startup.h"
#include "src/base/sys.h"
#include "src/objects/objects.h"
#include "src/patch/thunks.h"
#include "src/arch/unwind.h"
#include "src/patch/inspection.h"
#include "src/patch/code.h"
#include "src/unwind/guess.h"

enum {
	ENTRY_FRAME_MAX = 64,
	STEPS_TO_CONFIRM = 2,
};

#define BIT(number) (1ULL << (number))

static void reach_down_to(struct stack_extent *stack, uintptr_t sp)
{
	if (stack->high - sp > STACK_SIZE_MAX)
		return;
	while (sp < stack->low && !stack->complete) {
		/* The page's last word: its first may lie below SP, where valgrind objects to a read. */
		if (sys_readable(stack->low - sizeof(uint64_t)))
			stack->low -= startup.page_size;
		else
			stack->complete = true;
	}
}

static void begin(struct unwinder *unwinder, struct stack_extent *stack, bool pc_is_exact)
{
	unwinder->pc_is_exact = pc_is_exact;
	unwinder->stack = stack;
	unwinder->words = NULL;
	unwinder->may_guess = unwinder->guessed = unwinder->in_chain = unwinder->sp_is_bound = false;
	unwinder->doubtful = 0;
	unwinder->checked_page = unwinder->copied_from = 1;
	unwinder->floor = unwinder->registers.value[ARCH_DWARF_SP];
	reach_down_to(stack, unwinder->floor);
	/* A runtime may have put guard pages where the stack once reached. */
	unwinder->floor = larger(unwinder->floor, stack->low);
}

void unwind_from_signal(struct unwinder *unwinder, struct stack_extent *stack, const void *context)
{
	arch_registers_from_signal(&unwinder->registers, context);
	begin(unwinder, stack, true);
}

void unwind_from_call(struct unwinder *unwinder, struct stack_extent *stack, uintptr_t return_address,
                      uintptr_t sp, uintptr_t fp)
{
	const struct thunk *thunk = thunk_at(return_address);

	unwinder->registers.pc = thunk ? thunk->return_address : return_address;
	unwinder->registers.value[ARCH_DWARF_SP] = sp;
	unwinder->registers.value[ARCH_DWARF_FP] = fp;
	unwinder->registers.known = BIT(ARCH_DWARF_SP) | BIT(ARCH_DWARF_FP);
	begin(unwinder, stack, false);
}

void unwind_set_link(struct unwinder *unwinder, uintptr_t link)
{
	unwinder->registers.value[ARCH_DWARF_LINK] = link;
	unwinder->registers.known |= link ? BIT(ARCH_DWARF_LINK) : 0;
}

void stack_words_add(struct stack_words *words, struct stack_word word)
{
	if (word.at && words->count++ < words->capacity)
		words->at[words->count - 1] = word;
}

static void note_frame_base(struct stack_words *words, unsigned base)
{
	words->irregular |= base != ARCH_DWARF_SP && base != ARCH_DWARF_FP;
	if (base != ARCH_DWARF_FP)
		return;
	words->first_fp_matters |= !words->fp_restored;
	stack_words_add(words, words->saved_fp);
	words->saved_fp.at = NULL;
}

/* Register NUMBER has been read from ADDRESS. */
static void note_restored(struct stack_words *words, unsigned number, unsigned return_register,
                          uintptr_t address)
{
	struct stack_word word = { (const uintptr_t *)address,
		                   words->guessed ? 0 : *(const uintptr_t *)address };

	if (number == return_register) {
		stack_words_add(words, word);
	} else if (number == ARCH_DWARF_FP) {
		words->saved_fp = word;
		words->fp_restored = true;
	}
}

/* A guess may lead anywhere, also to memory that another thread is unmapping. */
static bool read_copied_word(struct unwinder *unwinder, uintptr_t address, uint64_t *word)
{
	uintptr_t start = round_down(address, sizeof unwinder->copy);

	if (start != unwinder->copied_from)
		unwinder->copied_from = peek(unwinder->copy, start, sizeof unwinder->copy) ? start : 1;
	*word = unwinder->copy[(address - start) / sizeof *word];
	return start == unwinder->copied_from;
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	struct unwinder *unwinder = context;
	uintptr_t page = round_down(address, startup.page_size);
	bool elsewhere = address < unwinder->floor || address >= unwinder->stack->high;

	if (address % sizeof *word)
		return false;
	if (UNLIKELY(elsewhere && unwinder->guessed))
		return read_copied_word(unwinder, address, word);
	if (elsewhere && page != unwinder->checked_page) {
		if (!sys_readable(address))
			return false;
		unwinder->checked_page = page;
	}
	*word = *(const uint64_t *)address;
	return true;
}

/* The registers are now the caller's, but for the PC. */
static enum unwind_result return_to(struct unwinder *unwinder, uint64_t address, uint64_t old_sp)
{
	struct registers *registers = &unwinder->registers;
	uintptr_t pc = arch_plain_address(address);
	const struct thunk *thunk = thunk_at(pc);
	uint64_t sp = registers->value[ARCH_DWARF_SP];

	if (!pc)
		return unwinder->guessed ? UNWIND_LOST : UNWIND_END;
	if (UNLIKELY(unwinder->doubtful)) {
		unwinder->doubtful--;
		if (!thunk && !unwinder->pc_is_exact && !follows_call(pc))
			return UNWIND_LOST;
	}
	unwinder->in_chain = false;
	/* Only a signal may change stacks, and every other step must get somewhere. */
	if (!unwinder->pc_is_exact && (sp < old_sp || (sp == old_sp && pc == registers->pc)))
		return UNWIND_LOST;
	unwinder->thunk = unwinder->pc_is_exact ? NULL : thunk;
	registers->pc = thunk && !unwinder->pc_is_exact ? thunk->return_address : pc;
	return UNWIND_MORE;
}

/* Where a frame's record may lie anywhere in it, only the place of that record shows where the frame is. */
static bool find_stack_pointer(struct unwinder *unwinder, const struct simple_rule *rule)
{
	uint64_t *values = unwinder->registers.value;

	unwinder->sp_is_bound = false;
	for (size_t i = 0; i < rule->saved_count && rule->cfa_register == ARCH_DWARF_SP; i++) {
		uint64_t sp =
		        values[ARCH_DWARF_FP] - (uint64_t)(8 * rule->words[i] + (int64_t)rule->cfa_offset);

		if (rule->saved[i] == ARCH_DWARF_FP && sp >= values[ARCH_DWARF_SP]) {
			values[ARCH_DWARF_SP] = sp;
			return true;
		}
	}
	return rule->outermost || rule->cfa_register != ARCH_DWARF_SP;
}

static enum unwind_result apply_simple_rule(struct unwinder *unwinder, const struct simple_rule *rule)
{
	if (!ARCH_CALL_PUSHES && unwinder->sp_is_bound && !find_stack_pointer(unwinder, rule))
		return UNWIND_LOST;

	struct registers *registers = &unwinder->registers;
	uint64_t old_sp = registers->value[ARCH_DWARF_SP];
	uint64_t cfa = registers->value[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;

	if (rule->outermost)
		return UNWIND_END;
	if (!(registers->known & BIT(rule->cfa_register)))
		return UNWIND_LOST;
	if (UNLIKELY(unwinder->words))
		note_frame_base(unwinder->words, rule->cfa_register);
	for (size_t i = 0; i < rule->saved_count; i++) {
		uint64_t address = cfa + (uint64_t)(8 * rule->words[i]);

		if (!read_word(unwinder, address, &registers->value[rule->saved[i]]))
			return UNWIND_LOST;
		if (UNLIKELY(unwinder->words))
			note_restored(unwinder->words, rule->saved[i], rule->return_register, address);
		registers->known |= BIT(rule->saved[i]);
	}
	if (!(registers->known & BIT(rule->return_register)))
		return UNWIND_LOST;
	registers->value[ARCH_DWARF_SP] = cfa;
	unwinder->pc_is_exact = false;
	return return_to(unwinder, registers->value[rule->return_register], old_sp);
}

static bool restore(struct unwinder *unwinder, unsigned number, uint64_t address)
{
	if (!read_word(unwinder, address, &unwinder->caller_values[number]))
		return false;
	if (unwinder->words) {
		note_restored(unwinder->words, number, unwinder->fde.return_register, address);
		unwinder->words->irregular = true;
	}
	return true;
}

static bool recover(struct unwinder *unwinder, const struct eh_machine *machine, unsigned number,
                    uint64_t cfa)
{
	const struct eh_row *row = &unwinder->walk.row;
	uint64_t *value = &unwinder->caller_values[number];
	unsigned source = row->kind[number] == EH_IN_REGISTER ? (unsigned)row->value[number] : number;

	switch (row->kind[number]) {
	case EH_SAME:
	case EH_IN_REGISTER:
		if (source >= EH_REGISTERS)
			return false;
		*value = source == ARCH_DWARF_SP && number == source ? cfa : machine->registers[source];
		return machine->known & BIT(source);
	case EH_AT_OFFSET:
	case EH_IS_OFFSET:
		*value = cfa + (uint64_t)(int64_t)row->value[number];
		return row->kind[number] == EH_IS_OFFSET || restore(unwinder, number, *value);
	case EH_AT_EXPRESSION:
	case EH_IS_EXPRESSION:
		return eh_evaluate(unwinder->frames, row->value[number], machine, &cfa, value) &&
		       (row->kind[number] == EH_IS_EXPRESSION || restore(unwinder, number, *value));
	default:
		return false;
	}
}

__attribute__((noinline)) static enum unwind_result apply_row(struct unwinder *unwinder)
{
	struct registers *registers = &unwinder->registers;
	const struct eh_row *row = &unwinder->walk.row;
	unsigned return_register = unwinder->fde.return_register;
	uint64_t old_sp = registers->value[ARCH_DWARF_SP], known = 0, cfa;

	registers->value[ARCH_DWARF_PC] = registers->pc;
	struct eh_machine machine = { registers->value, registers->known | BIT(ARCH_DWARF_PC), read_word,
		                      unwinder };

	if (return_register >= EH_REGISTERS || unwinder->sp_is_bound)
		return UNWIND_LOST;
	if (row->kind[return_register] == EH_UNDEFINED)
		return UNWIND_END;
	if (row->cfa_is_expression) {
		if (!eh_evaluate(unwinder->frames, row->cfa_value, &machine, NULL, &cfa))
			return UNWIND_LOST;
	} else if (row->cfa_register < EH_REGISTERS && registers->known & BIT(row->cfa_register)) {
		cfa = registers->value[row->cfa_register] + (uint64_t)(int64_t)row->cfa_value;
	} else {
		return UNWIND_LOST;
	}
	for (unsigned i = 0; i < EH_REGISTERS; i++)
		known |= recover(unwinder, &machine, i, cfa) ? BIT(i) : 0;
	if (!(known & BIT(return_register)) || !(known & BIT(ARCH_DWARF_SP)))
		return UNWIND_LOST;
	for (unsigned i = 0; i < EH_REGISTERS; i++)
		registers->value[i] = unwinder->caller_values[i];
	registers->known = known;
	unwinder->pc_is_exact = unwinder->fde.signal_frame;
	return return_to(unwinder, registers->value[return_register], old_sp);
}

static enum unwind_result guess(struct unwinder *unwinder)
{
	struct unknown_frame frame = { &unwinder->registers, unwinder->pc_is_exact, unwinder->in_chain,
		                       read_word, unwinder };

	unwinder->guessed = true;
	if (unwinder->words)
		unwinder->words->guessed = true;

	enum guess how = guess_caller(&frame);

	if (how == GUESS_NONE || how == GUESS_END)
		return how == GUESS_END ? UNWIND_END : UNWIND_LOST;
	unwinder->pc_is_exact = false;
	unwinder->doubtful = 0;

	enum unwind_result result = return_to(unwinder, unwinder->registers.pc, 0);

	unwinder->in_chain = how == GUESS_BY_FRAME_POINTER;
	unwinder->sp_is_bound = !ARCH_CALL_PUSHES;
	unwinder->doubtful = how == GUESS_BY_SEARCH ? STEPS_TO_CONFIRM : 0;
	return result;
}

static enum unwind_result step_without_rule(struct unwinder *unwinder, const struct object *object,
                                            uintptr_t pc)
{
	uint64_t sp = unwinder->registers.value[ARCH_DWARF_SP];
	bool at_entry = unwinder->pc_is_exact &&
	                (object_plt_at(object, pc) || (unwinder->function_pc == unwinder->function->address &&
	                                               !unwinder->function->is_point));

	/* The loader's entry point has no unwind data. */
	if ((uintptr_t)startup.argv - sp <= ENTRY_FRAME_MAX ||
	    sp - (uintptr_t)startup.argv <= ENTRY_FRAME_MAX)
		return UNWIND_END;
	enum arch_unwound unwound = arch_unwind_unaided(&unwinder->registers, at_entry, read_word, unwinder);

	if (unwinder->words && unwound != ARCH_UNWOUND_NOTHING)
		unwinder->words->guessed = true;
	switch (unwound) {
	case ARCH_UNWOUND_SIGNAL:
		unwinder->pc_is_exact = true;
		return UNWIND_MORE;
	case ARCH_UNWOUND_CALL:
		unwinder->pc_is_exact = false;
		return return_to(unwinder, unwinder->registers.pc, 0);
	default:
		return unwinder->may_guess ? guess(unwinder) : UNWIND_LOST;
	}
}

static void name_frame(struct unwinder *unwinder, struct function *function, uintptr_t pc)
{
	unwinder->function = function;
	unwinder->function_pc =
	        function && function->object != &anonymous_object ? pc - function->object->bias : 0;
}

static enum unwind_result leave_own_code(struct unwinder *unwinder, uintptr_t return_address)
{
	name_frame(unwinder, function_at(recorder_object, 0), recorder_object->bias);
	unwinder->pc_is_exact = false;
	return return_to(unwinder, return_address, 0);
}

static struct object *open_object_of(struct place place)
{
	return place.object && LOAD(place.object->state) == OBJECT_OPEN ? place.object : &anonymous_object;
}

static struct function *counted_callee(struct object *object, uintptr_t return_address)
{
	struct direct_callee callee = inspect_direct_callee(object, return_address);

	return callee.probe && callee.probe->flags & PROBE_COUNTED
	               ? function_of_probe(callee.object, callee.probe)
	               : NULL;
}

__attribute__((noinline)) static enum unwind_result step_afresh(struct unwinder *unwinder, uintptr_t pc,
                                                                uint32_t epoch)
{
	struct registers *registers = &unwinder->registers;
	struct place place = objects_place_at(pc);
	struct object *object = open_object_of(place);
	struct simple_rule *rule = &unwinder->rule;

	if (place.stubs && object != &anonymous_object) {
		if (code_leave_stub(registers, place.stubs))
			return leave_own_code(unwinder, registers->pc);
		/* A call site's stub may lead into another object. */
		pc = registers->pc;
		object = open_object_of(objects_place_at(pc));
	}
	name_frame(unwinder, unwinder->may_guess ? function_or_point_at(object, pc) : function_at(object, pc),
	           pc);
	if (!unwinder->function)
		return UNWIND_LOST;
	unwinder->frames = &object->frames;
	rule->called = counted_callee(object, pc + 1);
	unwinder->called = unwinder->pc_is_exact ? NULL : rule->called;
	rule->pc = pc;
	rule->function = unwinder->function;
	if (!eh_frame_find(&object->frames, pc, &unwinder->fde) ||
	    !eh_walk_start(&unwinder->walk, &object->frames, &unwinder->fde) ||
	    !eh_walk_to(&unwinder->walk, pc)) {
		/* Anything may come to lie where generated code was, with no new epoch. */
		rule->missing = true;
		if (unwinder->may_guess && object != &anonymous_object)
			unwind_cache_add(rule, epoch);
		return step_without_rule(unwinder, object, pc);
	}
	arch_correct_row(&unwinder->walk.row);
	if (unwinder->fde.signal_frame ||
	    !simple_rule_from_row(rule, &unwinder->walk.row, unwinder->fde.return_register))
		return apply_row(unwinder);
	unwind_cache_add(rule, epoch);
	return apply_simple_rule(unwinder, rule);
}

enum unwind_result unwind_step(struct unwinder *unwinder)
{
	struct registers *registers = &unwinder->registers;
	const struct thunk *thunk = thunk_at(registers->pc);
	uintptr_t pc = registers->pc - !unwinder->pc_is_exact;
	uint32_t epoch = LOAD(objects_epoch);

	unwinder->thunk = NULL;
	unwinder->called = NULL;
	if (thunk) {
		arch_leave_thunk(registers, registers->pc % ARCH_THUNK_SIZE);
		return leave_own_code(unwinder, thunk->return_address);
	}
	if (!unwind_cache_find(pc, epoch, &unwinder->rule))
		return step_afresh(unwinder, pc, epoch);
	name_frame(unwinder, unwinder->rule.function, pc);
	unwinder->called = unwinder->pc_is_exact ? NULL : unwinder->rule.called;
	if (UNLIKELY(unwinder->rule.missing))
		return step_without_rule(unwinder, unwinder->function->object, pc);
	return apply_simple_rule(unwinder, &unwinder->rule);
}
