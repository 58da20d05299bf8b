#include "src/patch/unwinders.h"

#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"
#include "src/patch/stub-targets.h"
#include "src/patch/thunks.h"

#define SET_IP "_Unwind_SetIP"

void *thunk_unwind_resume;

static void *function_in(struct object *object, const char *name)
{
	bool usable = object && LOAD(object->state) == OBJECT_OPEN && object->namespace == LM_ID_BASE;
	const Elf64_Sym *symbol = usable ? symbol_find(object, name) : NULL;

	return symbol ? (void *)(object->bias + symbol->st_value) : NULL;
}

/* The unwinder at PC. If that is linked statically, the one that the catching frame's personality routine
 * would have called in its place. */
static struct object *exported_unwinder(uintptr_t pc)
{
	struct object *object = objects_place_at(pc).object;

	if (function_in(object, SET_IP))
		return object;
	for (object = objects; object && !function_in(object, SET_IP); object = object->next)
		continue;
	return object;
}

static bool resume_from_caller(struct object *unwinder, struct _Unwind_Exception *exception,
                               struct _Unwind_Context *context)
{
	__typeof__(_Unwind_GetIP) *get_ip = function_in(unwinder, "_Unwind_GetIP");
	__typeof__(_Unwind_SetIP) *set_ip = function_in(unwinder, SET_IP);
	__typeof__(_Unwind_SetGR) *set_register = function_in(unwinder, "_Unwind_SetGR");
	void *resume = function_in(unwinder, "_Unwind_Resume");
	const struct thunk *thunk = get_ip ? thunk_at(arch_plain_address(get_ip(context))) : NULL;

	if (!thunk || !set_ip || !set_register || !resume)
		return false;
	PUBLISH(thunk_unwind_resume, resume);
	set_register(context, __builtin_eh_return_data_regno(0), (uintptr_t)exception);
	set_register(context, __builtin_eh_return_data_regno(1), thunk->return_address);
	set_ip(context, (uintptr_t)arch_thunk_landing_pad);
	return true;
}

_Unwind_Reason_Code thunk_personality(int version, _Unwind_Action actions,
                                      _Unwind_Exception_Class class __attribute__((unused)),
                                      struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
	if (version != 1 || !(actions & _UA_CLEANUP_PHASE))
		return _URC_CONTINUE_UNWIND;
	stub_targets.unwound();
	if (!(actions & _UA_HANDLER_FRAME))
		return _URC_CONTINUE_UNWIND;
	objects_hold();
	struct object *unwinder =
	        exported_unwinder(arch_plain_address((uintptr_t)__builtin_return_address(0)));

	objects_release();
	return resume_from_caller(unwinder, exception, context) ? _URC_INSTALL_CONTEXT : _URC_CONTINUE_UNWIND;
}

static bool mentions(struct object *object, const char *name)
{
	const struct symbol_table *table = &object->dynamic_symbols;

	for (size_t i = 1; i < symbol_count(object); i++)
		if (strcmp(symbol_name(table, &table->symbols[i]), name) == 0)
			return true;
	return false;
}

/* Only then can thunk_personality() do its part. */
static bool uses_exported_unwinder(struct object *caller, const struct eh_fde *fde)
{
	static struct {
		uintptr_t routine;
		uint32_t epoch;
		bool does;
	} known[8];
	uintptr_t routine = fde->personality;

	if (fde->personality_is_indirect)
		routine = object_segment_at(caller, routine, PF_R).end ? *(const uintptr_t *)routine : 0;
	struct object *object = objects_place_at(routine).object;

	/* A program at a fixed address names a library's routine by its own PLT entry. */
	if (!object || object_plt_at(object, routine))
		return object;
	__typeof__(*known) *answer = &known[object->number % ARRAY_SIZE(known)];

	if (answer->routine != routine || answer->epoch != objects_epoch)
		*answer = (__typeof__(*known)){ routine, objects_epoch, mentions(object, SET_IP) };
	return answer->does;
}

static bool is_go_runtime(const char *soname)
{
	return strncmp(soname, "libgo.so", sizeof "libgo.so" - 1) == 0;
}

/* gccgo's recover and runtime.Caller go by return addresses and by the number of frames. */
static bool is_go(const struct object *object)
{
	const struct symbol_table *table = &object->dynamic_symbols;

	for (const Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED && entry->d_un.d_val < table->strings_size &&
		    is_go_runtime(table->strings + entry->d_un.d_val))
			return true;
	return is_go_runtime(object->name);
}

/* Its code has unwind data like any other, but its collector looks each return address up. */
static bool is_ocaml(struct object *object)
{
	return symbol_find(object, "caml_plugin_header") || symbol_find(object, "caml_program");
}

static bool goes_by_return_addresses(struct object *object)
{
	static struct {
		const struct object *object;
		bool does;
	} known[16];
	__typeof__(*known) *answer = &known[object->number % ARRAY_SIZE(known)];

	if (answer->object != object)
		*answer = (__typeof__(*known)){ object, is_ocaml(object) || is_go(object) };
	return answer->does;
}

bool unwinders_allow_thunk(struct object *caller, uintptr_t return_address, struct object *callee)
{
	struct eh_fde fde;

	/* An unwinder in a dlmopen namespace does not see the thunks' unwind data. */
	if (caller == &anonymous_object || caller->namespace != LM_ID_BASE ||
	    callee->namespace != LM_ID_BASE || goes_by_return_addresses(caller) ||
	    goes_by_return_addresses(callee))
		return false;
	/* Code without unwind data, among code that has it, was generated, as a JIT's is. */
	if (!eh_frame_find(&caller->frames, return_address - 1, &fde))
		return object_built_without_frames(caller);
	return !fde.personality || uses_exported_unwinder(caller, &fde);
}
