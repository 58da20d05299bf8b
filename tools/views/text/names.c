/* How a text report names functions, and finds those that the user names. */
#include "tools/views/text/sections.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/query/pattern.h"
#include "libprof/util/index-map.h"
#include "libprof/util/memory.h"

enum {
	BRIEF_SIGNATURE = 36, /* an overload with a full name up to this long is shown by it */
};

static int compare_busiest(const void *left, const void *right, void *context)
{
	const struct prof_function *functions = ((const struct profile *)context)->functions;
	const struct prof_function *a = &functions[*(const uint32_t *)left],
	                           *b = &functions[*(const uint32_t *)right];
	const enum sort_key keys[] = { SORT_CPU_SELF, SORT_WALL_SELF, SORT_CPU_TOTAL, SORT_CALLS };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (sort_value(a, keys[i]) != sort_value(b, keys[i]))
			return descending(sort_value(a, keys[i]), sort_value(b, keys[i]));
	}
	return descending(b->address, a->address);
}

static int compare_short_names(const struct prof_function *a, const struct prof_function *b)
{
	return a->library != b->library ? descending(a->library, b->library)
	                                : strcmp(a->short_name, b->short_name);
}

static int compare_namesakes(const void *left, const void *right, void *context)
{
	const struct prof_function *functions = ((const struct profile *)context)->functions;
	int order = compare_short_names(&functions[*(const uint32_t *)left],
	                                &functions[*(const uint32_t *)right]);

	return order ? order : compare_busiest(left, right, context);
}

static bool signatures_tell_apart(const struct profile *profile, const uint32_t *namesakes, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const char *name = profile->functions[namesakes[i]].name;

		if (strlen(name) > BRIEF_SIGNATURE)
			return false;
		for (uint32_t j = 0; j < i; j++) {
			if (strcmp(name, profile->functions[namesakes[j]].name) == 0)
				return false;
		}
	}
	return true;
}

/* Overloads, template instances and static functions share short names. The busiest keeps the plain one. */
static uint32_t *number_namesakes(const struct profile *profile)
{
	enum {
		FEW = 8
	};
	uint32_t *places = prof_alloc(profile->function_count, sizeof *places);
	AUTO_FREE uint32_t *order = prof_alloc(profile->function_count, sizeof *order);
	const struct prof_function *functions = profile->functions;

	for (uint32_t i = 0; i < profile->function_count; i++)
		order[i] = i;
	qsort_r(order, profile->function_count, sizeof *order, compare_namesakes, (void *)profile);
	for (uint32_t first = 0, count; first < profile->function_count; first += count) {
		for (count = 1; first + count < profile->function_count; count++) {
			if (compare_short_names(&functions[order[first]], &functions[order[first + count]]) !=
			    0)
				break;
		}
		bool by_signature = count <= FEW && signatures_tell_apart(profile, order + first, count);
		for (uint32_t i = 0; count > 1 && i < count; i++)
			places[order[first + i]] = by_signature ? PROF_NONE : i + 1;
	}
	return places;
}

/* Static functions, the variants of a constructor and Rust's instances share even their full names. */
static bool *find_twins(const struct profile *profile)
{
	bool *twins = prof_alloc(profile->function_count, sizeof *twins);
	struct index_map firsts = { 0 };

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];
		uint32_t first = index_map_intern(&firsts, (uintptr_t)function->name, function->library, i);

		if (first != i)
			twins[first] = twins[i] = true;
	}
	index_map_free(&firsts);
	return twins;
}

static uint32_t place_among_namesakes(struct text *text, uint32_t index)
{
	if (!text->namesakes)
		text->namesakes = number_namesakes(text->profile);
	return text->namesakes[index];
}

char *function_label(struct text *text, uint32_t index)
{
	const struct prof_function *function = &text->profile->functions[index];

	if (!function->symbol && *function_place(text, index))
		return prof_format("%s", function->id);
	if (function->source_place && text->options->full_names)
		return prof_format("%s (%s:%u)", function->name, short_path(function->file), function->line);
	if (function->source_place && place_among_namesakes(text, index))
		return prof_format("%s %s", function->name, function->source_place);
	if (!text->has_twin && text->options->full_names)
		text->has_twin = find_twins(text->profile);

	uint32_t place = place_among_namesakes(text, index);
	if (text->options->full_names && text->has_twin[index])
		return prof_format("%s [0x%" PRIx64 "]", function->name, function->address);
	if (text->options->full_names || place == PROF_NONE)
		return prof_format("%s", function->name);
	if (place <= 1)
		return prof_format("%s", function->short_name);
	text->marks |= MARK_NAMESAKE;
	return prof_format("%s#%u", function->short_name, place);
}

const char *function_place(struct text *text, uint32_t index)
{
	const struct prof_function *function = &text->profile->functions[index];
	const char *name = text->options->full_names ? function->name : function->short_name;
	size_t length = strlen(function->id);

	if (function->source_place && !text->options->full_names && !place_among_namesakes(text, index))
		return function->source_place;
	if (function->symbol || strncmp(name, function->id, length) != 0 || name[length] != ' ')
		return "";
	text->marks |= MARK_NAMELESS;
	return name + length + 1;
}

void name_cell(struct text *text, struct table *table, size_t column, uint32_t function)
{
	AUTO_FREE char *label = function_label(text, function);

	table_cell(table, column, "%s", label);
	table_note(table, "%s", function_place(text, function));
}

const char *library_label(const struct text *text, uint32_t function)
{
	const struct profile *profile = text->profile;
	const struct prof_library *library = &profile->libraries[profile->functions[function].library];

	if (!text->report->library || !library->selected)
		return library->name;
	for (uint32_t i = 0; i < profile->library_count; i++) {
		if (profile->libraries[i].selected && strcmp(profile->libraries[i].name, library->name) != 0)
			return library->name;
	}
	return "";
}

uint32_t *find_functions(struct text *text, const char *pattern, uint32_t *count)
{
	const struct profile *profile = text->profile;
	AUTO_FREE bool *matches = prof_alloc(profile->function_count, sizeof *matches);
	uint32_t *found = prof_alloc(pattern_mark(profile, pattern, matches), sizeof *found);

	*count = 0;
	for (int selected = 1; selected >= 0 && *count == 0; selected--) {
		for (uint32_t i = 0; i < profile->function_count; i++) {
			if (matches[i] && function_is_active(&profile->functions[i]) &&
			    profile->libraries[profile->functions[i].library].selected == selected)
				found[(*count)++] = i;
		}
	}
	qsort_r(found, *count, sizeof *found, compare_busiest, (void *)profile);
	if (*count == 0) {
		AUTO_FREE char *question = pattern_suggest(profile, pattern);

		prof_fail(text->err, profile->path, "no function that was called or sampled matches '%s'%s",
		          pattern, *question ? question : "; -p lists them");
	}
	return found;
}
