/* tools/views/export/labels.h: a printable name for each function that no other function has. Most viewers
 * know a function by its name alone, and would merge two static `init`s or the variants of a constructor. */
#ifndef TOOLS_VIEWS_EXPORT_LABELS_H
#define TOOLS_VIEWS_EXPORT_LABELS_H

#include "libprof/query/selection.h"

/* Returns the labels, by function and ended by NULL. A name that is not unique gets " [libfoo.so.1]" or, if
 * that is not enough, " [libfoo.so.1+0x1130]". */
char **labels_new(const struct profile *p);
void labels_free(char **labels);

/* Adds " [estimated]" to FUNCTION's label, for formats that have no other place for the mark. */
void label_as_estimated(char **labels, uint32_t function);

/* labels_new(), with the mark on the functions whose weight by stacks_measure() is an estimate. */
char **stack_labels_new(const struct selection *selection);

/* What MEASURE is, as a phrase. */
const char *measure_phrase(enum sort_key measure);

#endif
