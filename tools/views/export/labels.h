/* tools/views/export/labels.h: a printable name for each function that no other function has. Most viewers
 * know a function by its name alone, and would merge two static `init`s or the variants of a constructor. */
#ifndef TOOLS_VIEWS_EXPORT_LABELS_H
#define TOOLS_VIEWS_EXPORT_LABELS_H

#include "libprof/query/stacks.h"

/* Returns the labels, by function and ended by NULL. A name that is not unique gets " [libfoo.so.1]" or, if
 * that is not enough, " [libfoo.so.1+0x1130]". */
char **labels_new(const struct profile *p);
void labels_free(char **labels);

/* Adds " [estimated]" to FUNCTION's label, for formats that have no other place for the mark. */
void label_as_estimated(char **labels, uint32_t function);

/* labels_new(), with the mark on the functions whose weight is an estimate. */
char **stack_labels_new(const struct selection *selection);

/* The command, or else the path, and the part of the run if it is only that. To free(). */
char *profile_title(const struct profile *p);

/* What the weights of libprof/query/stacks.h are, as a phrase. Unless they are calls, they are nanoseconds.
 */
const char *weight_phrase(const struct selection *selection);
bool weights_are_calls(const struct selection *selection);

#endif
