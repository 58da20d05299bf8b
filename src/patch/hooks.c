#include "src/patch/hooks.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/objects/objects.h"
#include "src/objects/probe.h"
#include "src/objects/symbols.h"
#include "src/setup/settings.h"
#include "src/store/store.h"

static const struct hook *hooks;
unsigned hook_count;

static struct {
	bool installed, failed, reported;
} states[HOOKS_MAX];

void hooks_define(const struct hook *table, unsigned count)
{
	hooks = table;
	hook_count = count;
}

bool hooks_belong_in(const struct object *object)
{
	/* With these settings the user has asked that no code be changed. */
	if (settings.scope == SP_SCOPE_BOUND && settings.timing == SP_TIMING_OFF &&
	    !settings.sample_period_ns)
		return false;
	return strcmp(object->name, "libc.so.6") == 0 || strcmp(object->name, "libdl.so.2") == 0 ||
	       strcmp(object->name, "libgcc_s.so.1") == 0 ||
	       strncmp(object->name, "liburing", sizeof "liburing" - 1) == 0;
}

const Elf64_Sym *hook_symbol(struct object *object, unsigned hook)
{
	const bool needed[] = {
		[ALWAYS] = true,
		[IF_TIMING] = settings.timing != SP_TIMING_OFF,
		[FOR_TAIL_CALLS] = settings.timing != SP_TIMING_OFF,
		[IF_SAMPLING] = settings.sample_period_ns,
		[IF_ROOT] = startup_value(AT_EUID) == 0,
		[IF_LIBS_NAMED] = settings.libs,
	};
	const Elf64_Sym *symbol = needed[hooks[hook].need] ? symbol_find(object, hooks[hook].name) : NULL;

	return symbol && symbol_is_function(symbol) ? symbol : NULL;
}

void hook_set_installed(unsigned hook, bool installed)
{
	states[hook].installed |= installed;
	states[hook].failed |= !installed;
}

void hook_set_lost(unsigned hook)
{
	states[hook].installed = false;
	states[hook].failed = true;
}

bool hook_is_installed(unsigned hook)
{
	return states[hook].installed;
}

bool hooks_cover_caller_lookups(void)
{
	for (unsigned hook = 1; hook < hook_count; hook++)
		if (hooks[hook].need == FOR_TAIL_CALLS && states[hook].failed)
			return false;
	return hook_is_installed(HOOK_THREAD_START);
}

void hooks_report_failures(void)
{
	static char bytes[HOOKS_MAX * sizeof hooks->name];
	struct text names = { .bytes = bytes, .capacity = sizeof bytes };

	for (unsigned hook = 1; hook < hook_count; hook++) {
		if (states[hook].failed && !states[hook].reported)
			TEXT_ADD(&names, names.length ? ", " : "", hooks[hook].name);
		states[hook].reported = states[hook].failed;
	}
	if (names.length)
		store_text(SP_TEXT_WARNING, TEXT_LIST("These functions of the runtime could not be hooked, "
		                                      "so soprof did not see what they did: ",
		                                      bytes, "."));
}

long hook_call_original(struct hooked_call *call)
{
	const struct probe *probe = probe_of_stub(objects_place_at(call->stub).stubs, call->stub);
	long (*function)(uintptr_t, ...) = (void *)probe->address;
	uintptr_t *in = call->registers;

	in[0] = (uintptr_t)function(in[0], in[1], in[2], in[3], in[4], in[5]);
	call->answered = true;
	return (long)in[0];
}

bool hooks_run(unsigned hook, struct hooked_call *call)
{
	/* That is hook_call_original(). */
	if (range_holds(recorder_object->code, *call->return_address))
		return false;
	call->arguments = call->registers;
	call->answered = false;
	hooks[hook].run(call);
	return call->answered;
}
