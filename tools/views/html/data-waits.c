/* The page's data on what blocked, and on files. */
#include "libprof/query/waits.h"
#include "tools/views/html/rows.h"

static void put_wait(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_wait *wait = &report->profile->waits[index];

	put_index(json, wait->context);
	put_index(json, wait_row_of(report->profile, wait).call);
	json_string(json, NULL, prof_wait_kind_name(wait->kind));
	put_number(json, wait->threads);
	put_number(json, wait->count);
	put_number(json, wait->open);
	put_number(json, wait->blocked_ns);
	put_number(json, wait->idle_ns);
	json_bool(json, NULL, wait->estimated);
	json_bool(json, NULL, wait->at_least);
}

static void put_io(struct json *json, const struct report *report, uint32_t index)
{
	const struct prof_io *io = &report->profile->ios[index];

	put_text(json, NULL, io->path);
	json_bool(json, NULL, io->kind == SP_FILE_PATH);
	put_index(json, io->function);
	put_number(json, io->reads);
	put_number(json, io->writes);
	put_number(json, io->bytes_read);
	put_number(json, io->bytes_written);
	put_number(json, io->wall_ns);
}

void put_waits_and_files(struct json *json, const struct report *report)
{
	const struct profile *p = report->profile;

	json_bool(json, "hasWaits", p->has_waits);
	put_text(json, "noWaitsReason", p->no_waits_reason);
	put_table(json, report, "waits", p->wait_count, put_wait);
	put_table(json, report, "files", p->io_count, put_io);
}
