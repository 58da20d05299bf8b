/* The recorder's entry points: the loader's audit interface. la_pltenter and la_pltexit must stay
 * undefined, since they would send every call through the loader's resolver. */
#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/text.h"
#include "src/code-changes.h"
#include "src/measure/history/events.h"
#include "src/measure/history/long-calls.h"
#include "src/measure/counts/sites.h"
#include "src/setup/debugger.h"
#include "src/glibc/workarounds.h"
#include "src/patch/hooks.h"
#include "src/objects/needed.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"
#include "src/patch/bind.h"
#include "src/patch/nearby.h"
#include "src/patch/patch.h"
#include "src/python/interpreter.h"
#include "src/store/process.h"
#include "src/measure/samples/sampler.h"
#include "src/setup/platform.h"
#include "src/setup/run.h"
#include "src/setup/settings.h"
#include "src/store/store.h"
#include "src/patch/thunks.h"
#include "src/exit.h"
#include "src/handlers.h"
#include "src/measure/stacks/stacks.h"
#include "src/measure/waits/waits.h"
#include "src/measure/times/timing.h"

#define EXPORT __attribute__((visibility("default")))

static enum {
	IDLE,
	STARTING,
	RUNNING,
	EXITING
} phase;

static struct object *program, *loader;
static unsigned closing_count;
static bool putting_off = true; /* patches, since the program may yet have to start again */

static bool start_parts(void)
{
	uintptr_t vdso_clock;

	if (!memory_start() || !lock_start() || !platform_detect() || !objects_start(&vdso_clock))
		return false;
	clock_start(vdso_clock, vdso_clock && vdso_object->frames.count);
	return store_start() && functions_start() && handlers_start() && stacks_start() && waits_start() &&
	       unwind_cache_start();
}

EXPORT unsigned la_version(unsigned offered)
{
	/* ldd runs the loader only to list libraries, and its list must not change. */
	if (!startup.page_size || startup_variable("LD_TRACE_LOADED_OBJECTS"))
		return 0;
	arch_start();
	say_start();
	if (!start_parts()) {
		SAY("not enough memory to record; the program runs unprofiled. Raise ulimit -v");
		return 0;
	}
	static_tls_start(recorder_object);
	tls_vector_remember();
	settings_read();
	const char *const *limits = platform_limit_settings();

	debugger_detect();
	if (debugger_attached)
		settings.sample_period_ns = 0;
	if (!run_start() || !process_start(libraries_record_all) || !events_start() || !long_calls_start())
		return 0;
	for (; *limits; limits++)
		store_text(SP_TEXT_WARNING, TEXT_LIST(*limits));
	if (debugger_attached)
		store_text(SP_TEXT_WARNING, TEXT_LIST("The program ran under a debugger or valgrind, so it "
		                                      "was not sampled and only calls "
		                                      "through PLT slots were counted."));
	phase = STARTING;
	return (unsigned)smaller(offered, ARCH_AUDIT_VERSION);
}

static void retire(struct object *object)
{
	for (struct thread *thread = threads_first(); thread; thread = thread->next)
		counters_forget(thread, object);
	objects_remove(object);
	old_loader_object_gone(object);
	nearby_trim(object, 0);
	probe_set_free(object->patches);
	probe_set_free(object->syscalls);
	probe_set_free(object->redirects);
	probe_set_free(object->bindings);
	closing_count--;
}

/* The loader closes objects one by one while others' destructors may still call them. They are unmapped once
 * it has DELETED some, though at exit it says that of dlmopen namespaces and leaves them. Otherwise it shows
 * when their code is gone, or when NEWCOMER lies in their place. */
static void retire_unmapped(bool deleted, const struct link_map *newcomer)
{
	for (struct object *object = objects; object && closing_count; object = object->next) {
		if (object->state != OBJECT_CLOSING)
			continue;
		bool replaced = newcomer && (range_holds(object->image, (uintptr_t)newcomer->l_ld) ||
		                             range_holds(object->image, newcomer->l_addr));

		if (replaced || (deleted && object->namespace == LM_ID_BASE) ||
		    (may(MAY_CALL_KERNEL) && !sys_readable(object->image.start)))
			retire(object);
	}
}

static struct object *open_object(struct link_map *map, Lmid_t namespace)
{
	lock_take();
	retire_unmapped(false, map);
	struct object *object = objects_open(map, namespace);

	if (object)
		nearby_reserve(object);
	/* One that is known already is the loader, seen from another namespace. */
	if (!object && may(MAY_CALL_KERNEL) && !objects_place_at((uintptr_t)map->l_ld).object) {
		process_open_profile();
		store_text(SP_TEXT_WARNING, TEXT_LIST(map->l_name[0] ? map->l_name : "The program",
		                                      " was loaded but not watched: its headers could not be "
		                                      "read, or memory ran out."));
	}
	lock_release();
	return object;
}

/* The loader is announced right after the program, before it looks at what the program needs. */
static void note_loader(struct object *object)
{
	loader = object;
	too_old_leave(loader);
	old_loader_detect(loader);
	if (program && settings.timing != SP_TIMING_OFF && !arch_why_no_thunks() &&
	    objects_locate_recorder(loader))
		second_copy_request(program, recorder_object);
}

static void note_start_up_object(struct object *object)
{
	if (object->flags & SP_LIBRARY_PROGRAM)
		program = object;
	else if (!loader && symbol_find(object, "_rtld_global"))
		note_loader(object);
	if (loader)
		early_malloc_object_opened(object == loader ? program : object, loader);
	static_tls_object_opened(object);
	needed_note_object(object);
}

static void watch(struct object *object)
{
	lock_take();
	struct thread *thread = thread_attach();
	bool timing = thread && timing_in_progress(thread);
	uint64_t start_ns = timing ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;

	interpreter_note_object(object);
	sampler_note_object(object);
	patch_object(object);
	nearby_trim(object, object->patched_count ? nearby_size_for_redirects(object) : 0);
	old_loader_object_opened(object);
	if (object->flags & SP_LIBRARY_CHOSEN)
		process_open_profile();
	if (store_header()) {
		library_record(object);
		functions_record_unpatched(object);
		/* Where none could be hooked, another warning says so. */
		if (hook_is_installed(HOOK_THREAD_START))
			hooks_report_failures();
	}
	if (timing)
		thread->overhead += clock_ticks_from_ns(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	lock_release();
}

static void stop_putting_off(void)
{
	if (!putting_off)
		return;
	putting_off = false;
	static_tls_all_opened();
	for (struct object *object = objects; object; object = object->next)
		if (object->put_off)
			watch(object);
}

EXPORT char *la_objsearch(const char *name, uintptr_t *cookie __attribute__((unused)), unsigned flag)
{
	if (putting_off && loader && flag == LA_SER_ORIG) {
		needed_note_search(name);
		if (!needed_some_remain())
			stop_putting_off();
	}
	return (char *)name;
}

EXPORT unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
	*cookie = 0;
	/* What comes before the program belongs to an auditor that follows this one. */
	if (!program && namespace != LM_ID_BASE)
		return 0;
	if (phase == STARTING && second_copy_opened(map)) {
		thunks_start(map->l_addr - recorder_object->bias);
		return 0;
	}
	struct object *object = open_object(map, namespace);

	if (!object)
		return 0;
	*cookie = (uintptr_t)object;
	object->due_at_exit = phase != EXITING;
	if (phase == STARTING)
		note_start_up_object(object);
	if (loader && !needed_some_remain())
		stop_putting_off();
	object->put_off = putting_off && loader && object != loader && object->flags & SP_LIBRARY_CHOSEN;
	if (!object->put_off)
		watch(object);
	/* The program comes before the loader, whose version is then not yet known. */
	return LA_FLG_BINDFROM |
	       (old_loader || object->flags & (SP_LIBRARY_CHOSEN | SP_LIBRARY_PROGRAM) ? LA_FLG_BINDTO : 0);
}

static const char *why_no_thunks(void)
{
	const char *reason = arch_why_no_thunks();

	return reason ? reason
	              : "the loader did not open the recorder's second copy, without which exceptions "
	                "could not pass a timed call.";
}

static void finish_start_up(void)
{
	stop_putting_off();
	phase = RUNNING;
	second_copy_finish();
	static_tls_all_opened();
	if (loader)
		tls_vector_repair(loader);
	if (settings.timing != SP_TIMING_OFF && !thunks_available())
		store_text(SP_TEXT_WARNING, TEXT_LIST("Calls were counted but not timed: ", why_no_thunks()));
	if (settings.sample_period_ns && !hook_is_installed(HOOK_THREAD_START))
		store_text(SP_TEXT_WARNING, TEXT_LIST("The C library could not be hooked, so a thread was "
		                                      "sampled only from its first counted call on."));
}

EXPORT void la_activity(uintptr_t *cookie __attribute__((unused)), unsigned flag)
{
	static unsigned previous;
	bool deleted = previous == LA_ACT_DELETE && phase != EXITING;

	previous = flag;
	if (flag != LA_ACT_CONSISTENT || !program || (phase == EXITING && !closing_count))
		return;
	if (phase == STARTING)
		finish_start_up();
	lock_take();
	retire_unmapped(deleted, NULL);
	memory_free_scratch();
	process_update(false);
	lock_release();
}

EXPORT void la_preinit(uintptr_t *cookie __attribute__((unused)))
{
	lock_take();
	thread_attach();
	sampler_keep_signal();
	lock_release();
	handlers_watch_forks();
}

EXPORT uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index __attribute__((unused)), uintptr_t *caller,
                              uintptr_t *definer, unsigned *flags, const char *name)
{
	if (program)
		stop_putting_off();
	if (*flags & LA_SYMB_DLSYM && phase == STARTING && strcmp(name, "calloc") == 0)
		early_malloc_prepare(symbol->st_value);
	/* dlsym gives an address that the program can see. */
	if (*flags & LA_SYMB_DLSYM || !*definer)
		return symbol->st_value;
	uintptr_t target = bind_target_in((struct object *)*definer, symbol->st_value, name);

	*flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
	if (old_loader && *caller) {
		lock_take();
		old_loader_bind((struct object *)*caller, name, target);
		lock_release();
	}
	return target;
}

EXPORT unsigned la_objclose(uintptr_t *cookie)
{
	struct object *object = objects;

	/* The cookie of an object that was never announced is not the recorder's. */
	while (object && (uintptr_t)object != *cookie)
		object = object->next;
	if (!object)
		return 0;
	if (object == program)
		phase = EXITING;
	/* At exit every object is closed once, and stays. A destructor's dlclose may yet close it for good.
	 */
	if (phase == EXITING && object->due_at_exit) {
		object->due_at_exit = false;
	} else if (object->state == OBJECT_OPEN) {
		closing_count++;
		lock_take();
		code_changes_check(object);
		lock_release();
		objects_close(object);
	}
	return 0;
}

/* The loader runs an auditor's destructors after all others. */
__attribute__((destructor)) static void finish_without_hook(void)
{
	if (phase == IDLE)
		return;
	if (lock_try()) {
		code_changes_check_runtime();
		lock_release();
	}
	if (!hook_is_installed(HOOK_EXIT))
		exit_finish(-1);
}
