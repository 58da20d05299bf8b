#include "src/measure/counts/sites.h"

#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/patch/hooks.h"
#include "src/objects/objects.h"
#include "src/store/store.h"
#include "src/patch/thunks.h"
#include "src/patch/unwinders.h"
#include "src/patch/inspection.h"

struct call {
	struct object *object; /* where it returns to */
	uintptr_t return_address;
	struct function *caller, *callee;
	struct function *timed; /* the function whose thunk it returns through, if any */
};

/* Notes that a tail call reached `callee` from under one return address. */
struct tail_route {
	struct trie node;
	struct site *site;
	struct tail_route *next; /* under the same thunk */
};

_Static_assert(sizeof(struct site) <= 128, "there are tens of thousands, each in whole cache lines");

static struct object *object_or_anonymous(uintptr_t address)
{
	struct place place = objects_place_at(address);

	return place.object && !place.stubs ? place.object : &anonymous_object;
}

/* A word that no other place has. All generated code counts as one place, so that the profile stays
 * bounded. */
static uint64_t place_key(const struct call *call)
{
	uint64_t offset =
	        call->object == &anonymous_object ? 0 : call->return_address - call->object->image.start;

	return (uint64_t)call->object->number << 40 | offset;
}

/* Each caller has its own map of sites. It is small, and stays in the cache while they get their first calls.
 */
static struct site *find_site(struct function *caller, uint64_t place, const struct function *callee)
{
	return trie_find(&caller->sites, place, (uintptr_t)callee);
}

/* Decoding a function takes microseconds, so it waits until the answer is needed. */
static const struct function *inspected(struct function *function)
{
	uintptr_t start = function->object->bias + function->address;

	if (function->inspected)
		return function;
	unsigned found = inspect_function(function->object, start, start + function->size);

	function->inspected = true;
	function->sees_caller = found & ARCH_READS_RETURN_ADDRESS;
	function->makes_tail_calls = found & ARCH_MAKES_TAIL_CALLS;
	function->record->record.flags |= (function->sees_caller ? SP_FUNCTION_SEES_CALLER : 0) |
	                                  (function->makes_tail_calls ? SP_FUNCTION_TAIL_CALLS : 0);
	return function;
}

static enum site_route first_route(const struct call *call)
{
	if (call->timed)
		return inspected(call->callee)->sees_caller ? SITE_RELEASING : SITE_UNDER_THUNK;
	return thunks_available() && call->object != &anonymous_object ? SITE_UNDECIDED : SITE_UNTIMED;
}

static bool may_have_thunk(const struct site *site)
{
	const struct function *callee = inspected(site->callee);

	/* Without its hook, a tail call to dlopen would take the thunk for its caller. */
	return !callee->sees_caller && (!callee->makes_tail_calls || hooks_cover_caller_lookups()) &&
	       unwinders_allow_thunk(site->caller->object, site->return_address, callee->object);
}

static void renew_thunk(struct site *site)
{
	PUBLISH(site->thunk, thunk_for(site->thunk, site->return_address, site->resume,
	                               site->callee->object->bias + site->callee->address));
}

void site_decide(struct site *site)
{
	if (site->route != SITE_UNDECIDED)
		return;
	if (may_have_thunk(site))
		renew_thunk(site);
	if (!site->thunk)
		site->record->record.flags |= SP_SITE_UNTIMED;
	PUBLISH(site->route, site->thunk ? SITE_OWN_THUNK : SITE_UNTIMED);
}

static struct function *direct_callee(const struct call *call)
{
	struct direct_callee callee = inspect_direct_callee(call->object, call->return_address);

	if (callee.probe)
		return function_of_probe(callee.object, callee.probe);
	return callee.object ? function_at(callee.object, callee.address) : NULL;
}

static void mark_as_tail_call(struct site *site)
{
	site->tail_call = true;
	site->record->record.flags |= SP_SITE_TAIL_CALL;
}

/* Without timing, a chain of tail calls that comes back to the function that was called looks like more
 * direct calls. That can happen once another link of the chain makes tail calls itself. */
static void suspect_return_trip(const struct site *site, const struct call *call)
{
	struct site *first = find_site(call->caller, place_key(call), site->via);

	if (first && !first->thunk && inspected(site->callee)->makes_tail_calls)
		mark_as_tail_call(first);
}

/* A tail call leaves no trace of its own. The call instruction shows one if it names another function. An
 * indirect one does not, but the first calls of such a site are timed, and their thunk gives them away. */
static void trace_origin(struct site *site, const struct call *call)
{
	if (call->timed) {
		site->via = call->timed;
		site->tail_call = true;
		site->parent = find_site(call->caller, place_key(call), call->timed);
		return;
	}
	struct function *direct = direct_callee(call);
	const struct tail_route *route = trie_find(&call->callee->tail_routes, place_key(call), 0);

	site->may_hide_tail_calls =
	        !direct && site->route == SITE_UNDECIDED && inspected(call->callee)->makes_tail_calls;
	if (direct && direct != call->callee)
		site->via = direct;
	else if (!direct && route && route->site->parent && route->site->parent->thinned)
		site->via = route->site->via;
	site->tail_call = site->via || (route && route->site->parent && route->site->parent->thinned);
	if (direct && site->via)
		suspect_return_trip(site, call);
}

static void note_tail_route(struct site *site, const struct call *call)
{
	struct tail_route *route = memory_per_process(sizeof *route);

	if (!route)
		return;
	route->site = site;
	trie_add(&call->callee->tail_routes, &route->node, place_key(call), 0);
	if (site->parent) {
		route->next = site->parent->tail_routes;
		PUBLISH(site->parent->tail_routes, route);
	}
}

void site_thin(struct site *site)
{
	site->thinned = true;
	/* Tail calls that were told apart by this site's thunk will now be counted with the direct calls. */
	for (const struct tail_route *route = site->tail_routes; route; route = route->next) {
		struct site *direct = find_site(site->caller, site->node.key[0], route->site->callee);

		if (direct)
			mark_as_tail_call(direct);
	}
}

static struct site *new_site(const struct call *call)
{
	struct site *site = memory_per_process(sizeof *site);
	bool any_caller = call->return_address == ANY_CALLER;

	if (!site)
		return NULL;
	site->caller = call->caller;
	site->callee = call->callee;
	site->route = first_route(call);
	trace_origin(site, call);
	if (!(site->record = store_add(sizeof *site->record, SP_LOST_CALL_SITES, &site->ref)))
		return NULL;
	site->record->return_address =
	        call->object == &anonymous_object ? 0 : call->return_address - call->object->bias;
	site->record->caller = site->caller->ref;
	site->record->callee = site->callee->ref;
	site->record->via = site->via ? site->via->ref : 0;
	store_finish(
	        site->record, SP_SITE,
	        (site->tail_call ? SP_SITE_TAIL_CALL : 0) | (any_caller ? SP_SITE_ANY_CALLER : 0) |
	                (site->route == SITE_UNTIMED || site->route == SITE_RELEASING ? SP_SITE_UNTIMED : 0));
	if (call->timed) {
		trie_add(&call->callee->tail_routes, &site->node, place_key(call), (uintptr_t)call->timed);
		note_tail_route(site, call);
	} else {
		trie_add(&call->caller->sites, &site->node, place_key(call), (uintptr_t)call->callee);
	}
	if (site->parent && site->parent->thinned)
		site_thin(site->parent);
	return site;
}

struct site *site_for_call(const struct probe_set *set, const struct probe *probe, uintptr_t return_address)
{
	struct call call = { .return_address = return_address,
		             .callee = function_of_probe(set->object, probe) };
	const struct thunk *outer = thunk_at(return_address);

	if (!call.callee)
		return NULL;
	if (outer) {
		call.return_address = outer->return_address;
		call.timed = function_at(object_or_anonymous(outer->callee), outer->callee);
	}
	call.object = object_or_anonymous(call.return_address);
	call.caller = return_address == ANY_CALLER ? call.callee
	                                           : function_at(call.object, call.return_address - 1);
	if (!call.caller)
		return NULL;
	struct site *site =
	        call.timed ? trie_find(&call.callee->tail_routes, place_key(&call), (uintptr_t)call.timed)
	                   : find_site(call.caller, place_key(&call), call.callee);

	if (!site && !(site = new_site(&call)))
		return NULL;
	/* A library that is loaded again may lie elsewhere. */
	site->return_address = return_address;
	site->resume = arch_stub_resume((uintptr_t)set->area, probe);
	if (site->route == SITE_OWN_THUNK)
		renew_thunk(site);
	return site;
}
