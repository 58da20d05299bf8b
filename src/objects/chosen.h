/* src/objects/chosen.h: applies SOPROF_LIBS, and tells the user of patterns that matched nothing. */
#ifndef SRC_OBJECTS_CHOSEN_H
#define SRC_OBJECTS_CHOSEN_H

#include "src/objects/object.h"

/* The SP_LIBRARY_CHOSEN and SP_LIBRARY_RUNTIME flags of OBJECT, whose names and SP_LIBRARY_PROGRAM flag are
 * set. Called once for each load. */
unsigned chosen_classify(const struct object *object);

/* At exit, before the file is sealed: tells the user of patterns in SOPROF_LIBS that matched nothing.
 * OBJECTS is all that were ever loaded. */
void chosen_report_unmatched(const struct object *objects);

#endif
