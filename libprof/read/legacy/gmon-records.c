/* Splits a gmon file into its records. */
#include "libprof/read/legacy/gmon-records.h"

#include <stdlib.h>

#include "libprof/shared/gmon-write.h"
#include "libprof/util/memory.h"

static bool take_histogram(struct legacy_input *in, struct gmon_records *records)
{
	struct histogram h;

	if (!histogram_take(in, &h) || (records->histogram_count && h.rate != records->histograms[0].rate))
		return false;
	*PROF_APPEND(records->histograms, records->histogram_count) = h;
	return true;
}

static void take_arc(struct legacy_input *in, struct gmon_records *records)
{
	struct gmon_arc arc;

	arc.from = cursor_number(&in->cursor, in->address_size);
	arc.to = cursor_number(&in->cursor, in->address_size);
	arc.calls = (uint32_t)cursor_number(&in->cursor, 4);
	if (arc.calls)
		*PROF_APPEND(records->arcs, records->arc_count) = arc;
}

static bool take_record(struct legacy_input *in, struct gmon_records *records)
{
	struct cursor *c = &in->cursor;

	switch (cursor_number(c, 1)) {
	case GMON_TAG_HISTOGRAM:
		return take_histogram(in, records) && !c->overrun;
	case GMON_TAG_ARC:
		take_arc(in, records);
		return !c->overrun;
	case GMON_TAG_BLOCKS: /* counts of basic blocks, which no view shows */
		cursor_take(c, cursor_number(c, 4), 2 * (size_t)in->address_size);
		return !c->overrun;
	default:
		return false;
	}
}

static bool is_own(const struct histogram *first)
{
	return first->bin_count == 1 && first->high - first->low == GMON_OWN_BIN_WIDTH;
}

bool gmon_read(struct legacy_input *in)
{
	struct gmon_records records = { 0 };
	bool sound = true, added;

	while (sound && in->cursor.left)
		sound = take_record(in, &records);
	if (!records.histogram_count)
		return prof_fail(in->err, in->path, "is a gmon file with a damaged header; record a new run");
	if (!sound)
		prof_warn(in->profile,
		          "%s: it is %s, so calls and time from there on are lost; copy it again or record a "
		          "new run",
		          in->path, in->cursor.overrun ? "cut short" : "damaged partway");

	added = is_own(records.histograms) ? gmon_add_own(in, &records) : gmon_add_pg(in, &records);
	free(records.histograms);
	free(records.arcs);
	return added;
}
