#include "tools/views/export/labels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/query/stacks.h"
#include "libprof/util/memory.h"
#include "tools/print/escape.h"
#include "tools/print/units.h"

/* Each is tried on the labels that are still alike. The last is for two builds of one library. */
enum detail {
	DETAIL_LIBRARY,
	DETAIL_ADDRESS,
	DETAIL_INDEX,
	DETAILS
};

static char *detailed_label(const struct profile *p, uint32_t index, enum detail detail)
{
	const struct prof_function *f = &p->functions[index];
	const char *library = p->libraries[f->library].name;
	AUTO_FREE char *label = NULL;

	if (f->source_place && detail == DETAIL_LIBRARY)
		label = prof_format("%s %s", f->name, f->source_place);
	else if (f->source_place && detail == DETAIL_ADDRESS)
		label = prof_format("%s (%s:%" PRIu32 ")", f->name, f->file, f->line);
	else if (detail == DETAIL_LIBRARY)
		label = prof_format("%s [%s]", f->name, library);
	else if (detail == DETAIL_ADDRESS)
		label = prof_format("%s [%s+0x%" PRIx64 "]", f->name, library, f->address);
	else
		label = prof_format("%s [%s#%" PRIu32 "]", f->name, library, index);
	return printable(label);
}

static int compare_labels(const void *left, const void *right, void *context)
{
	char **labels = context;

	return strcmp(labels[*(const uint32_t *)left], labels[*(const uint32_t *)right]);
}

/* Gives DETAIL to those of the COUNT SUSPECTS that share a label, keeps only them, and returns how many. */
static uint32_t separate(const struct profile *p, char **labels, uint32_t *suspects, uint32_t count,
                         enum detail detail)
{
	uint32_t alike = 0;
	bool like_previous = false;

	qsort_r(suspects, count, sizeof *suspects, compare_labels, labels);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t function = suspects[i];
		bool like_next = i + 1 < count && compare_labels(&suspects[i], &suspects[i + 1], labels) == 0;

		if (like_previous || like_next) {
			free(labels[function]);
			labels[function] = detailed_label(p, function, detail);
			suspects[alike++] = function;
		}
		like_previous = like_next;
	}
	return alike;
}

char **labels_new(const struct profile *p)
{
	char **labels = prof_alloc((size_t)p->function_count + 1, sizeof *labels);
	AUTO_FREE uint32_t *suspects = prof_alloc(p->function_count, sizeof *suspects);
	uint32_t count = p->function_count;

	for (uint32_t i = 0; i < count; i++) {
		labels[i] = printable(p->functions[i].name);
		suspects[i] = i;
	}
	for (enum detail detail = 0; detail < DETAILS; detail++)
		count = separate(p, labels, suspects, count, detail);
	return labels;
}

void labels_free(char **labels)
{
	for (char **label = labels; *label; label++)
		free(*label);
	free(labels);
}

void label_as_estimated(char **labels, uint32_t function)
{
	AUTO_FREE char *plain = labels[function];

	labels[function] = prof_format("%s [estimated]", plain);
}

char **stack_labels_new(const struct selection *selection)
{
	const struct profile *p = selection->profile;
	char **labels = labels_new(p);

	for (uint32_t i = 0; i < p->function_count; i++)
		if (!weighs_stacks(selection) && selection->basis == SORT_WALL_SELF &&
		    p->functions[i].wall_self.estimated)
			label_as_estimated(labels, i);
	return labels;
}

const char *weight_phrase(const struct selection *selection)
{
	static const char *const phrases[PROF_MEASURES] = {
		[PROF_MEASURE_CPU] = "CPU time, estimated from samples",
		[PROF_MEASURE_BLOCKED] = "time blocked in system calls",
		[PROF_MEASURE_WALL] = "wall time, estimated from samples and waits",
	};

	if (weighs_stacks(selection))
		return phrases[selection->measure];
	return selection->basis == SORT_WALL_SELF ? "wall time of timed calls" : "counted calls";
}

bool weights_are_calls(const struct selection *selection)
{
	return !weighs_stacks(selection) && selection->basis == SORT_CALLS;
}

char *profile_title(const struct profile *p)
{
	const char *name = *p->command ? p->command : p->path;

	if (!p->windowed)
		return prof_format("%s", name);
	return prof_format("%s (from %s s to %s s)", name, show_seconds(p->history.since_ns).text,
	                   show_seconds(p->history.until_ns).text);
}
