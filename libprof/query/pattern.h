/* libprof/query/pattern.h: finds functions by what people type.
 *
 * A pattern is tried on the symbol, its aliases, the demangled name, the short name and each tail of that
 * after a "::". The first of these readings that fits is taken:
 *   /TEXT/                                a regular expression, found anywhere in a name
 *   the whole name of some function       that function, even if it is "operator*"
 *   text with one of ^ $ | \ .* .+ ]+     a regular expression
 *   text with one of * ? [                a glob over the whole name
 *   any other text                        a part of a name */
#ifndef LIBPROF_QUERY_PATTERN_H
#define LIBPROF_QUERY_PATTERN_H

#include "libprof/model/model.h"
#include "libprof/util/error.h"

/* Fails if PATTERN can only be a regular expression and is a broken one. */
bool pattern_check(const char *pattern, struct prof_error *err);

/* Sets MATCHES[i] for each function i that PATTERN matches, leaves the rest alone and returns how many. */
uint32_t pattern_mark(const struct profile *profile, const char *pattern, bool *matches);

/* A short pattern that matches FUNCTION, and no other unless it has the same short name. */
const char *pattern_for(const struct profile *profile, uint32_t function);

/* For a PATTERN that matches nothing: "; did you mean ...?" or "", to free(). */
char *pattern_suggest(const struct profile *profile, const char *pattern);

#endif
