/* CPU use over time: a chart for the whole run, then a strip for each library and thread. */
#include "tools/views/text/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/series.h"
#include "libprof/util/memory.h"
#include "tools/print/escape.h"

enum {
	LABEL_COLUMNS = 22,
	TOTAL_COLUMNS = 8,
	CHART_LINES = 6,
	STRIPS_SHOWN = 8,
	PERIODS_FOR_A_COLUMN = 4, /* over fewer, steady work would look like bursts */
	TICK_COLUMNS = 11,
};

/* A column this much over a whole number of cores is the chance of sampling, not another core. */
static const double CORE_SLACK = 0.4;

struct chart {
	struct text *text;
	size_t columns;
	double span_ns;
	double window_ns; /* that one column averages over */
};

static struct chart plan_chart(struct text *text)
{
	const struct profile *profile = text->profile;
	struct chart chart = {
		.text = text,
		.columns = MIN(text->page.width - LABEL_COLUMNS - TOTAL_COLUMNS - strlen(" ||"),
		               PROF_TIMELINE_BUCKETS),
		.span_ns = (double)profile->bucket_ns * profile->bucket_count,
	};

	chart.window_ns = MAX(chart.span_ns / (double)chart.columns,
	                      PERIODS_FOR_A_COLUMN * (double)profile->sample_period_ns);
	return chart;
}

/* The cores that SERIES kept busy around COLUMN. */
static double cores_at(const struct chart *chart, const struct series *series, size_t column)
{
	double middle = chart->span_ns * ((double)column + 0.5) / (double)chart->columns;

	return series_cores(chart->text->profile, series, MAX(0, middle - chart->window_ns / 2),
	                    MIN(chart->span_ns, middle + chart->window_ns / 2));
}

/* Draws the part of SERIES that lies between LOW and HIGH cores. */
static void draw_strip(const struct chart *chart, const struct series *series, const char *label, double low,
                       double high)
{
	struct page *page = &chart->text->page;
	AUTO_FREE char *safe = printable(label);
	AUTO_FREE char *fitted = text_elided(safe, LABEL_COLUMNS);
	AUTO_FREE char *strip = prof_alloc(chart->columns + 1, strlen(page_level(page, 1)));
	char *end = strip;

	for (size_t i = 0; i < chart->columns; i++)
		end = stpcpy(end, page_level(page, (cores_at(chart, series, i) - low) / (high - low)));
	fprintf(page->out, "%*s%s |", (int)(LABEL_COLUMNS - text_columns(fitted)), "", fitted);
	page_put(page, STYLE_BAR, strip);
	fputc('|', page->out);
	if (low == 0)
		fprintf(page->out, "%*s", TOTAL_COLUMNS, show_duration(series->total_ns).text);
	page_end_line(page);
}

static void draw_axis(const struct chart *chart)
{
	struct page *page = &chart->text->page;
	size_t ticks = MAX(chart->columns / TICK_COLUMNS, 1), written = 0;

	for (size_t i = 0; i <= ticks; i++) {
		uint64_t since_ns = chart->text->profile->history.since_ns;
		uint64_t ns = (uint64_t)(chart->span_ns / (double)ticks * (double)i);
		struct figure time =
		        since_ns ? show_text("%ss", show_seconds(since_ns + ns).text) : show_duration(ns);
		size_t start = LABEL_COLUMNS + strlen(" ") + (chart->columns + 1) * i / ticks -
		               strlen(time.text) / 2;

		fprintf(page->out, "%*s", (int)(start - MIN(start, written)), "");
		page_put(page, STYLE_FAINT, time.text);
		written = start + strlen(time.text);
	}
	page_end_line(page);
}

/* Returns the number of cores at the top of the chart. */
static double draw_total(const struct chart *chart, const struct series *total)
{
	double cores = 1;

	for (size_t i = 0; i < chart->columns; i++)
		cores = MAX(cores, ceil(cores_at(chart, total, i) - CORE_SLACK));
	cores = MIN(cores, MAX(chart->text->profile->thread_count, 1));
	for (int line = CHART_LINES; line > 0; line--) {
		struct figure label = line == CHART_LINES ? show_amount((uint64_t)cores, "core")
		                                          : show_text("%s", line == 1 ? "0" : "");

		draw_strip(chart, total, label.text, cores * (line - 1) / CHART_LINES,
		           cores * line / CHART_LINES);
	}
	draw_axis(chart);
	return cores;
}

static void draw_strips(const struct chart *chart, bool by_thread, double cores)
{
	struct text *text = chart->text;
	const struct profile *profile = text->profile;
	uint32_t count;
	AUTO_FREE struct series *all = series_ranked(profile, by_thread, &count);
	size_t shown = text->options->all_rows || text->options->rules.top ? rows_to_show(text, count, 0)
	                                                                   : MIN(count, STRIPS_SHOWN);
	page_heading(&text->page, "By %s; full height is %s", by_thread ? "thread" : "library",
	             show_amount((uint64_t)cores, "core").text);
	for (size_t i = 0; i < shown; i++) {
		uint32_t owner = all[i].owner;
		AUTO_FREE char *label = by_thread ? prof_format("%s %u", profile->threads[owner].name,
		                                                profile->threads[owner].tid)
		                                  : prof_format("%s", profile->libraries[owner].name);

		draw_strip(chart, &all[i], label, 0, cores);
	}
	show_rest(text, count - shown, by_thread ? "thread" : "library", "--all");
}

bool show_timeline(struct text *text)
{
	const struct profile *profile = text->profile;

	page_heading(&text->page, "CPU use over time");
	if (!require_samples(text))
		return true;
	if (!profile->timeline_count || !profile->bucket_count || !profile->bucket_ns) {
		show_nothing(text, "This profile does not say when its samples were taken.");
		return true;
	}

	struct series total = series_total(profile);
	struct chart chart = plan_chart(text);
	draw_strips(&chart, false, draw_total(&chart, &total));
	if (profile->thread_count > 1)
		draw_strips(&chart, true, 1);
	return true;
}
