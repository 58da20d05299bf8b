/* src/measure/counts/sites.h: call sites, which all threads share: who called, and whether the call may be
 * timed. Needs the recorder's lock. */
#ifndef SRC_MEASURE_COUNTS_SITES_H
#define SRC_MEASURE_COUNTS_SITES_H

#include "src/objects/functions.h"

/* In place of a return address: the site stands for all calls of its callee. */
#define ANY_CALLER UINTPTR_MAX

enum site_route {
	SITE_UNDECIDED, /* until one of its calls is to be timed */
	SITE_UNTIMED,
	SITE_OWN_THUNK,
	SITE_UNDER_THUNK, /* a tail call from a timed call, whose thunk ends both */
	SITE_RELEASING,   /* the same, but the callee must see the real return address */
};

struct site {
	struct trie node;
	struct function *caller, *callee, *via;
	struct sp_site *record;
	uintptr_t thunk;                  /* for SITE_OWN_THUNK, unless none was left */
	uintptr_t return_address, resume; /* for that thunk */
	sp_ref ref;
	uint8_t route;            /* enum site_route */
	bool may_hide_tail_calls; /* only a thunk would show those that its callee makes */
	bool tail_call;
	bool thinned; /* some thread lets calls pass untimed */
	/* A site under a thunk is in the list of the thunk's own site. */
	struct site *parent;
	struct tail_route *tail_routes;
};

/* The site of a call through PROBE.  NULL if memory is short. */
struct site *site_for_call(const struct probe_set *set, const struct probe *probe, uintptr_t return_address);

/* Gives an undecided site its route, and its thunk if it may have one. */
void site_decide(struct site *site);

/* From now on some of SITE's calls pass untimed. Takes no lock. */
void site_thin(struct site *site);

#endif
