/* One row for each function. The columns have the JSON's names, and what is not known is empty. */
#include <inttypes.h>
#include <string.h>

#include "libprof/util/memory.h"
#include "tools/print/escape.h"
#include "tools/views/export/export.h"

#define HEADING                                                                                              \
	"library,address,symbol,name,calls,counted,cpu_self_ns,cpu_total_ns,samples,"                        \
	"wall_self_ns,wall_self_error_ns,wall_self_estimated,"                                               \
	"wall_total_ns,wall_total_error_ns,wall_total_estimated,"                                            \
	"median_ns,p99_ns,longest_ns,reason,cpu_charged_ns,blocked_self_ns,blocked_total_ns\n"

/* A spreadsheet runs a cell that starts like a formula, quoted or not. An apostrophe makes it text. */
static void write_text_cell(FILE *out, const char *text)
{
	AUTO_FREE char *safe = printable(text ? text : "");
	char first = safe[strspn(safe, " ")];

	if (!*safe)
		return;
	fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
	for (const char *at = safe; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	fputc('"', out);
}

static void next_text(FILE *out, const char *text)
{
	fputc(',', out);
	write_text_cell(out, text);
}

static void next_number(FILE *out, bool known, uint64_t value)
{
	fputc(',', out);
	if (known)
		fprintf(out, "%" PRIu64, value);
}

static void next_time(FILE *out, struct prof_time time)
{
	next_number(out, time.known, time.ns);
	next_number(out, time.known, time.error_ns);
	fputc(',', out);
	if (time.known)
		fputs(time.estimated ? "true" : "false", out);
}

static void write_row(FILE *out, const struct profile *p, const struct prof_function *f)
{
	bool sampled = p->sample_period_ns != 0;

	write_text_cell(out, p->libraries[f->library].name);
	fprintf(out, ",0x%" PRIx64, f->address);
	next_text(out, f->symbol);
	next_text(out, f->name);
	next_number(out, f->counted != PROF_COUNTED_NONE, f->calls);
	fprintf(out, ",%s", prof_counted_name(f->counted));
	next_number(out, sampled, f->cpu_self_ns);
	next_number(out, sampled, f->cpu_total_ns);
	next_number(out, sampled, f->samples);
	next_time(out, f->wall_self);
	next_time(out, f->wall_total);
	next_number(out, f->durations.known, f->durations.median_ns);
	next_number(out, f->durations.known, f->durations.p99_ns);
	next_number(out, f->durations.known, f->durations.longest_ns);
	next_text(out, f->reason);
	next_number(out, sampled && p->has_stacks, f->cpu_charged_ns);
	next_number(out, p->has_waits, f->blocked_self_ns);
	next_number(out, p->has_waits, f->blocked_total_ns);
	fputc('\n', out);
}

bool write_csv(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct profile *p = report->profile;

	(void)err;
	fputs(HEADING, out);
	for (uint32_t i = 0; i < report->selection->count; i++)
		write_row(out, p, &p->functions[report->selection->functions[i]]);
	return true;
}
