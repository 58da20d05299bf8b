/* libprof/read/legacy/gmon-records.h: the records of a gmon file, and the two meanings that they can have. */
#ifndef LIBPROF_READ_LEGACY_GMON_RECORDS_H
#define LIBPROF_READ_LEGACY_GMON_RECORDS_H

#include "libprof/read/legacy/input.h"

struct gmon_arc {
	uint64_t from, to;
	uint32_t calls;
};

struct gmon_records {
	struct histogram *histograms; /* at least one */
	struct gmon_arc *arcs;
	size_t histogram_count, arc_count;
};

/* Adds the records of a program that was built with `gcc -pg`. */
bool gmon_add_pg(struct legacy_input *in, const struct gmon_records *records);

/* Adds records that libprof/shared/gmon-write.h wrote. */
bool gmon_add_own(struct legacy_input *in, const struct gmon_records *records);

#endif
