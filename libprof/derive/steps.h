/* libprof/derive/steps.h: the steps of prof_finish, in their order. */
#ifndef LIBPROF_DERIVE_STEPS_H
#define LIBPROF_DERIVE_STEPS_H

#include "libprof/model/store.h"

/* Makes each library's name unique. */
void library_names_finish(struct profile *p);

/* Links the tree, and works out CPU and blocked times of functions, arcs and libraries. Adds the arcs that
 * only samples saw. */
void cpu_finish(struct profile *p);

/* Lists each function's arcs and finds the cycles. Returns the functions, to free(), with callees before
 * their callers and the members of a cycle adjacent. */
uint32_t *graph_finish(struct profile *p);

/* For a profile with no stacks, shares out CPU totals by call count. */
void cpu_infer_totals(struct profile *p, const uint32_t *callees_first);

/* Turns sums into wall times that agree with each other, and into waiting times. */
void wall_finish(struct profile *p, const uint32_t *callees_first);

void cycles_finish(struct profile *p);

/* Sets each function's id, name, short_name and scope. */
void names_finish(struct profile *p);

/* Its parts: what SYMBOL is called; and for F, which has been named after its symbol, the names of the
 * functions that share its code. */
struct prof_name names_of_symbol(struct profile *p, const char *symbol);
void merged_names_find(struct profile *p, struct prof_function *f);

/* Gives each process a title. */
void titles_finish(struct profile *p);

/* Warns of figures that cannot be trusted. */
void warnings_finish(struct profile *p);

/* Completes the figures of Python functions, and says how generated code could get names. */
void languages_finish(struct profile *p);

/* Finds why the selected libraries have nothing to show, if that is so. */
void empty_explain(struct profile *p, const struct prof_options *options);

#endif
