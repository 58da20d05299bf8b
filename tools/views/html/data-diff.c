/* The page's data for --diff. */
#include "tools/views/html/rows.h"

static void put_change_members(struct json *json, const struct diff_row *row)
{
	put_index(json, row->new_library);
	put_text(json, NULL, row->library);
	put_text(json, NULL, row->short_name);
	put_text(json, NULL, row->name);
	json_string(json, NULL, diff_verdict_name(row->verdict));
	json_string(json, NULL, diff_verdict_word(row));
	json_bool(json, NULL, row->fails);
	json_string(json, NULL, diff_measure_word(row->measure));
	json_double(json, NULL, row->change_percent);
	put_number(json, row->noise_ns);
	for (int after = 0; after <= 1; after++) {
		const struct diff_side *side = after ? &row->after : &row->before;

		json_begin_array(json, NULL);
		json_bool(json, NULL, side->present);
		put_number(json, after ? row->after_ns : row->before_ns);
		json_bool(json, NULL, row->measure == DIFF_BY_WALL && side->wall_self.estimated);
		put_number(json, side->calls);
		json_string(json, NULL, prof_counted_name(side->counted));
		json_end_array(json);
	}
}

static void put_change(struct json *json, const struct report *report, uint32_t index)
{
	put_change_members(json, &report->diff->rows[index]);
}

static void put_library_change(struct json *json, const struct report *report, uint32_t index)
{
	put_change_members(json, &report->diff->library_totals[index]);
}

static void put_compared_run(struct json *json, const char *key, const struct profile *p,
                             const struct diff_side *compared)
{
	json_begin_object(json, key);
	put_text(json, "path", p->path);
	put_text(json, "command", p->command);
	json_uint(json, "since", p->history.since_ns);
	json_uint_if(json, "until", p->history.ranged, p->history.since_ns + p->elapsed_ns);
	json_uint_if(json, "cpu", p->sample_period_ns, p->cpu_ns);
	json_uint(json, "recorderCpu", p->cpu_recorder_ns);
	json_uint(json, "comparedCpu", compared->cpu_self_ns);
	json_end_object(json);
}

void put_diff(struct json *json, const struct report *report)
{
	const struct diff *diff = report->diff;

	json_begin_object(json, "diff");
	put_compared_run(json, "before", diff->before, &diff->total.before);
	put_compared_run(json, "after", diff->after, &diff->total.after);
	json_double(json, "failAbove", diff->fail_above);
	json_bool(json, "failed", diff->failed);
	json_begin_array(json, "warnings");
	for (uint32_t i = 0; i < diff->warning_count; i++)
		put_text(json, NULL, diff->warnings[i]);
	json_end_array(json);
	json_begin_array(json, "total");
	put_change_members(json, &diff->total);
	json_end_array(json);
	put_table(json, report, "libraries", diff->after->library_count, put_library_change);
	put_table(json, report, "rows", diff->row_count, put_change);
	json_end_object(json);
}
