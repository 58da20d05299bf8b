/* libprof/model/builder.h: how readers fill a profile. Adding an item may move its array, so hold indexes,
 * not pointers. Strings are copied. prof_finish works out everything that follows from what was added. */
#ifndef LIBPROF_MODEL_BUILDER_H
#define LIBPROF_MODEL_BUILDER_H

#include "libprof/model/model.h"
#include "libprof/model/options.h"
#include "libprof/util/error.h"

struct profile *prof_new(void);

/* A copy of TEXT that lives as long as the profile. Equal texts give one pointer. */
const char *prof_intern(struct profile *p, const char *text);

/* Adds a warning, unless it is already there. */
void prof_warn(struct profile *p, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Finds or adds the library with LIKE's name, path, build_id, code bounds, file size and time, and flags. */
uint32_t prof_add_library(struct profile *p, const struct prof_library *like);

/* Finds or adds a function. FLAGS is enum sp_function_flag; SP_FUNCTION_UNBOUNDED with address 0 stands for
 * all of the library's code that no function covers. */
uint32_t prof_add_function(struct profile *p, uint32_t library, uint64_t address, uint32_t size,
                           unsigned flags);

/* The first name becomes the function's symbol; later ones that differ, its aliases. */
void prof_add_name(struct profile *p, uint32_t function, const char *symbol);

/* The one function, "<outside>", in a library of its own, that stands for callers that a file does not name.
 */
uint32_t prof_add_outside(struct profile *p);

/* Says that a source saw every call of FUNCTION (REASON is NULL), or why not, as a phrase. A function is
 * exact if some source says so and none says otherwise; else it is partial if it has calls. */
void prof_set_watched(struct profile *p, uint32_t function, const char *reason);

/* Adds untimed calls to an arc and its callee, and returns the arc. */
uint32_t prof_add_calls(struct profile *p, uint32_t caller, uint32_t callee, bool tail_call, uint64_t calls);

/* Adds samples that came without a stack, to the function, its hotspots and the totals. The reader also sets
 * p->sample_period_ns. */
void prof_add_flat_samples(struct profile *p, uint32_t function, uint64_t address, uint64_t samples,
                           uint64_t cpu_ns);

#endif
