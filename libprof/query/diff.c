#include "libprof/query/diff.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/elf/demangle.h"
#include "libprof/query/diff-noise.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	SAME_PERCENT = 10
};

/* One function of one of the two profiles. */
struct entry {
	const struct prof_function *function;
	const struct prof_library *library;
	bool is_new, pooled;
	char *key;                         /* equal for the functions that are to be compared */
	const struct prof_library *in_new; /* its library in the new profile, or NULL */
};

struct entries {
	struct entry *at;
	size_t count;
};

const char *diff_verdict_name(enum diff_verdict verdict)
{
	static const char *const names[] = {
		[DIFF_SAME] = "same", [DIFF_SLOWER] = "slower", [DIFF_FASTER] = "faster"
	};

	return names[verdict];
}

static const struct {
	const char *name, *word;
} measures[DIFF_MEASURES] = {
	[DIFF_BY_CPU] = { "cpu_self", "CPU" },
	[DIFF_BY_WALL] = { "wall_self", "wall" },
	[DIFF_BY_CHARGED] = { "cpu_charged", "charged" },
	[DIFF_BY_BLOCKED] = { "blocked_self", "blocked" },
};

const char *diff_measure_name(enum diff_measure measure)
{
	return measures[measure].name;
}

const char *diff_measure_word(enum diff_measure measure)
{
	return measures[measure].word;
}

const char *diff_verdict_word(const struct diff_row *row)
{
	bool is_large = percent_of(llabs(row->change_ns), row->before_ns) > SAME_PERCENT ||
	                (row->after_ns && !row->before_ns);

	if (row->verdict == DIFF_SAME && (is_large || row->before.present != row->after.present))
		return "unsure";
	return diff_verdict_name(row->verdict);
}

/* "libfoo" of "libfoo.so.2", since a rebuild may change the version. */
static int stem_length(const char *library)
{
	const char *suffix = strstr(library, ".so");

	return suffix ? suffix - library : (int)strlen(library);
}

/* Of libraries with one name, those are the same that lie in the same place, or in the most alike. */
static size_t likeness(const struct prof_library *a, const struct prof_library *b)
{
	size_t a_length = strlen(a->path), b_length = strlen(b->path), common = 0;

	while (common < MIN(a_length, b_length) &&
	       a->path[a_length - 1 - common] == b->path[b_length - 1 - common])
		common++;
	return 1 + 2 * common + (strcmp(a->build_id, b->build_id) == 0);
}

static const struct prof_library *most_alike(const struct prof_library *library, const struct profile *other)
{
	int length = stem_length(library->soname);
	const struct prof_library *best = NULL;

	FOR_EACH (const struct prof_library, each, other->libraries, other->library_count) {
		if (stem_length(each->soname) == length &&
		    strncmp(each->soname, library->soname, length) == 0 &&
		    (!best || likeness(library, each) > likeness(library, best)))
			best = each;
	}
	return best;
}

static const struct prof_library *counterpart(const struct prof_library *library, const struct profile *own,
                                              const struct profile *other)
{
	const struct prof_library *found = most_alike(library, other);

	return found && strcmp(most_alike(found, own)->path, library->path) == 0 ? found : NULL;
}

/* The length of a symbol less ".isra.0", ".cold" and the like, which come and go between builds. */
static int original_length(const char *symbol)
{
	static const char *const suffixes[] = { ".isra.",     ".constprop.", ".part.",     ".cold",
		                                ".lto_priv.", ".llvm.",      ".localalias" };
	size_t length = strlen(symbol);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(symbol, suffixes[i]);

		if (suffix)
			length = MIN(length, (size_t)(suffix - symbol));
	}
	return length;
}

static bool same_build(const struct prof_library *library, const struct prof_library *other)
{
	return other && *library->build_id && strcmp(library->build_id, other->build_id) == 0;
}

static bool lacks_hidden_names(const struct prof_library *library)
{
	return library->nameless && library->symbols != PROF_SYMBOLS_FULL;
}

/* An address means the same only within one build; otherwise a library's nameless functions are one row, with
 * those that the other build would not name. */
static bool is_pooled(const struct prof_function *function, const struct prof_library *library,
                      const struct prof_library *other)
{
	if (same_build(library, other) || function->language != PROF_NATIVE)
		return false;
	if (!function->symbol)
		return true;
	return other && !(function->flags & SP_FUNCTION_EXPORTED) &&
	       (lacks_hidden_names(library) || lacks_hidden_names(other));
}

/* A library that only one profile has may have been renamed, so its name is left out. */
static char *make_key(const struct entry *entry, const struct prof_library *other)
{
	const struct prof_function *function = entry->function;
	AUTO_FREE char *library =
	        other ? prof_format("%s %s", entry->in_new->soname, entry->in_new->path) : prof_alloc(1, 1);

	if (entry->pooled)
		return prof_format("%s?", library);
	if (same_build(entry->library, other))
		return prof_format("%s@%llx", library, (unsigned long long)function->address);
	if (function->language != PROF_NATIVE)
		return prof_format("%s %s", library, function->symbol);
	if (symbol_is_rust(function->symbol))
		return prof_format("%s %s", library, prof_own_name(function).name);
	return prof_format("%s %.*s", library, original_length(function->symbol), function->symbol);
}

static void gather(struct entries *entries, const struct profile *profile, const struct profile *other,
                   const struct selection_rules *rules, bool is_new)
{
	struct selection *selection = selection_new(profile, rules);
	AUTO_FREE const struct prof_library **others = prof_alloc(profile->library_count, sizeof *others);

	for (uint32_t i = 0; i < profile->library_count; i++)
		others[i] = counterpart(&profile->libraries[i], profile, other);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];
		const struct prof_library *library = &profile->libraries[function->library];

		if (!selection_admits(selection, i) || !function_is_active(function) ||
		    library->flags & SP_LIBRARY_RECORDER)
			continue;
		struct entry entry = { function, library,
			               is_new,   is_pooled(function, library, others[function->library]),
			               NULL,     is_new ? library : others[function->library] };

		entry.key = make_key(&entry, others[function->library]);
		entries->at[entries->count++] = entry;
	}
	selection_free(selection);
}

/* Within a row the new profile and the original, whose name is the shortest, come first: they name it. */
static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = strcmp(a->key, b->key);

	if (order == 0)
		order = b->is_new - a->is_new;
	return order ? order : descending(strlen(b->function->id), strlen(a->function->id));
}

/* A Python function may move within its file, and a script may be renamed. So only where one profile has
 * several of a name do their files count. ENTRIES are in order, and stay so. */
static void separate_by_file(struct entries *entries)
{
	for (struct entry *first = entries->at, *end; first && first < entries->at + entries->count;
	     first = end) {
		size_t sides[2] = { 0 };

		for (end = first; end < entries->at + entries->count && strcmp(end->key, first->key) == 0;
		     end++)
			sides[end->is_new] += end->function->source_place != NULL;
		for (struct entry *entry = first; entry < end && MAX(sides[0], sides[1]) > 1; entry++) {
			AUTO_FREE char *key = entry->key;

			entry->key =
			        prof_format("%s\n%s", key, prof_module_file(entry->function->file ?: ""));
		}
		qsort(first, (size_t)(end - first), sizeof *first, compare_entries);
	}
}

static void add_to_side(struct diff_side *side, const struct prof_function *function)
{
	side->counted = !side->present || side->counted == function->counted ? function->counted
	                                                                     : PROF_COUNTED_PARTIAL;
	side->present = true;
	side->calls += function->calls;
	side->cpu_self_ns += function->cpu_self_ns;
	side->cpu_charged_ns += function->cpu_charged_ns;
	side->blocked_self_ns += function->blocked_self_ns;
	side->idle_ns += function->blocked_idle_ns;
	side->dependent_ns += function->blocked_dependent_ns;
	prof_time_add(&side->wall_self, function->wall_self);
	/* Clones call each other, so their totals overlap. */
	side->cpu_total_ns = MAX(MAX(side->cpu_total_ns, function->cpu_total_ns), side->cpu_self_ns);
	if (function->wall_total.known && function->wall_total.ns >= side->wall_total.ns)
		side->wall_total = function->wall_total;
}

static struct diff_row start_row(const struct diff *diff, const struct entry *entry)
{
	const struct prof_function *function = entry->function;
	bool pooled = entry->pooled;

	return (struct diff_row){
		.library = entry->library->name,
		.name = pooled ? "(functions with no symbol)" : function->name,
		.short_name = pooled ? "(functions with no symbol)" : function->short_name,
		.symbol = pooled ? NULL : function->symbol,
		.file = function->language == PROF_PYTHON ? function->file : NULL,
		.new_library = entry->in_new ? (uint32_t)(entry->in_new - diff->after->libraries) : PROF_NONE,
	};
}

static void add_to_row(struct diff_row *row, const struct entry *entry)
{
	add_to_side(entry->is_new ? &row->after : &row->before, entry->function);
}

static void match(struct diff *diff, const struct selection_rules *rules)
{
	size_t most = (size_t)diff->before->function_count + diff->after->function_count;
	struct entries entries = { .at = prof_alloc(most, sizeof *entries.at) };

	gather(&entries, diff->before, diff->after, rules, false);
	gather(&entries, diff->after, diff->before, rules, true);
	qsort(entries.at, entries.count, sizeof *entries.at, compare_entries);
	separate_by_file(&entries);

	diff->rows = prof_alloc(entries.count, sizeof *diff->rows);
	FOR_EACH (const struct entry, entry, entries.at, entries.count) {
		if (entry == entries.at || strcmp(entry[-1].key, entry->key) != 0)
			diff->rows[diff->row_count++] = start_row(diff, entry);
		struct diff_row *row = &diff->rows[diff->row_count - 1];
		add_to_row(row, entry);
		add_to_row(&diff->total, entry);
		if (row->new_library != PROF_NONE)
			add_to_row(&diff->library_totals[row->new_library], entry);
	}
	for (size_t i = 0; i < entries.count; i++)
		free(entries.at[i].key);
	free(entries.at);
}

static uint64_t calls_changed(const struct diff_row *row)
{
	return MAX(row->before.calls, row->after.calls) - MIN(row->before.calls, row->after.calls);
}

/* A real change matters by its size, any other by how near it came to being real. */
static uint64_t importance(const struct diff_row *row)
{
	uint64_t size = llabs(row->change_ns);

	return row->verdict != DIFF_SAME ? size : (uint64_t)(1e6 * percent_of(size, row->noise_ns));
}

static int compare_rows(const void *left, const void *right)
{
	static const int ranks[] = { [DIFF_SLOWER] = 0, [DIFF_FASTER] = 1, [DIFF_SAME] = 2 };
	const struct diff_row *a = left, *b = right;

	if (a->verdict != b->verdict)
		return ranks[a->verdict] - ranks[b->verdict];
	if (importance(a) != importance(b))
		return descending(importance(a), importance(b));
	if (calls_changed(a) != calls_changed(b))
		return descending(calls_changed(a), calls_changed(b));
	return strcmp(a->name, b->name);
}

static void warn(struct diff *diff, char *sentence)
{
	*PROF_APPEND(diff->warnings, diff->warning_count) = sentence;
}

static void check_comparable(struct diff *diff)
{
	enum {
		ALIKE_PERCENT = 95
	};
	const struct profile *before = diff->before, *after = diff->after;

	if (before->sources != after->sources)
		warn(diff, prof_format("the two profiles were made by different tools"));
	else if (before->scope != after->scope || before->has_waits != after->has_waits ||
	         before->timing != after->timing || !before->sample_period_ns != !after->sample_period_ns ||
	         strcmp(before->libs_setting, after->libs_setting) != 0 ||
	         strcmp(before->functions_setting, after->functions_setting) != 0)
		warn(diff, prof_format("the two runs were recorded with different settings, which changes "
		                       "what is counted"));
	if (before->windowed && after->windowed &&
	    percent_of(u64_min(before->elapsed_ns, after->elapsed_ns),
	               u64_max(before->elapsed_ns, after->elapsed_ns)) < ALIKE_PERCENT)
		warn(diff,
		     prof_format(
		             "the old part lasts %.3f s and the new %.3f s, and times are not scaled to that",
		             (double)before->elapsed_ns / NS_PER_SECOND,
		             (double)after->elapsed_ns / NS_PER_SECOND));
	if ((before->running && !before->windowed) || (after->running && !after->windowed))
		warn(diff, prof_format("the %s run is not over yet", after->running ? "new" : "old"));
	for (uint32_t i = 0; i < before->warning_count; i++)
		warn(diff, prof_format("in the old run, %s", before->warnings[i]));
}

/* The errors of many functions add up to more than the run. */
static void limit_sums(const struct diff *diff, struct diff_row *row)
{
	row->before.wall_self = prof_time_within(row->before.wall_self, diff->before->thread_time_ns);
	row->after.wall_self = prof_time_within(row->after.wall_self, diff->after->thread_time_ns);
}

static void apply_gate(struct diff *diff, struct diff_row *row)
{
	row->fails = diff->fail_above >= 0 && row->verdict == DIFF_SLOWER &&
	             row->change_percent > diff->fail_above;
	diff->failed |= row->fails;
}

struct diff *diff_new(const struct profile *before, const struct profile *after,
                      const struct selection_rules *rules, double fail_above)
{
	struct diff *diff = prof_alloc(1, sizeof *diff);

	*diff = (struct diff){
		.before = before,
		.after = after,
		.total = { .library = "", .name = "the total", .short_name = "the total" },
		.library_totals = prof_alloc(after->library_count, sizeof *diff->library_totals),
		.fail_above = fail_above,
	};
	diff->total.new_library = PROF_NONE;
	for (uint32_t i = 0; i < after->library_count; i++) {
		diff->library_totals[i] = diff->total;
		diff->library_totals[i].library = after->libraries[i].name;
		diff->library_totals[i].new_library = i;
	}
	match(diff, rules);
	check_comparable(diff);
	limit_sums(diff, &diff->total);
	for (uint32_t i = 0; i < after->library_count; i++)
		limit_sums(diff, &diff->library_totals[i]);

	struct noise_model model = noise_model_for(before, after);
	diff->has_time = judge_change(&model, &diff->total, true);
	apply_gate(diff, &diff->total);
	for (uint32_t i = 0; i < after->library_count; i++)
		judge_change(&model, &diff->library_totals[i], true);
	for (uint32_t i = 0; i < diff->row_count; i++) {
		judge_change(&model, &diff->rows[i], false);
		apply_gate(diff, &diff->rows[i]);
	}
	qsort(diff->rows, diff->row_count, sizeof *diff->rows, compare_rows);
	return diff;
}

const struct diff_row *diff_worst(const struct diff *diff)
{
	for (uint32_t i = 0; i < diff->row_count; i++) {
		if (diff->rows[i].fails)
			return &diff->rows[i];
	}
	return &diff->total;
}

void diff_free(struct diff *diff)
{
	if (!diff)
		return;
	for (uint32_t i = 0; i < diff->warning_count; i++)
		free(diff->warnings[i]);
	free(diff->warnings);
	free(diff->rows);
	free(diff->library_totals);
	free(diff);
}
