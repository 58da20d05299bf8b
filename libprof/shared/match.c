#include "libprof/shared/match.h"

enum {
	STEM_MAX = 48
};

struct span {
	const char *at, *end;
};

static const char loader_names[] = "ld-linux*,ld-2.*,ld,ld64,linux-vdso*,linux-gate";

static const char runtime_names[] =
        "libc,libm,libdl,libpthread,librt,libutil,libresolv,libanl,libmvec,libBrokenLocale,libthread_db,"
        "libc_malloc_debug,libnss_files,libnss_dns,libnss_compat,libnss_hesiod,"
        "libgcc_s,libatomic,libstdc++,libc++,libc++abi,libunwind,"
        "lib[atl]san,libubsan,libhwasan,libclang_rt.*";

static struct span span_of(const char *text)
{
	struct span span = { text, text };

	while (*span.end)
		span.end++;
	return span;
}

static struct span span_of_pattern(const struct match_pattern *pattern)
{
	return (struct span){ pattern->text, pattern->text + pattern->length };
}

static bool skip_prefix(struct span *span, const char *prefix)
{
	const char *at = span->at;

	for (; *prefix; prefix++, at++)
		if (at == span->end || *at != *prefix)
			return false;
	span->at = at;
	return true;
}

static struct span last_part(struct span path)
{
	const char *at = path.end;

	while (at > path.at && at[-1] != '/')
		at--;
	return (struct span){ at, path.end };
}

static struct span before(struct span span, const char *marker)
{
	for (const char *at = span.at; at < span.end; at++)
		if (skip_prefix(&(struct span){ at, span.end }, marker))
			return (struct span){ span.at, at };
	return span;
}

struct match_pattern match_pattern_of(const char *text)
{
	return (struct match_pattern){ .text = text, .length = (size_t)(span_of(text).end - text) };
}

bool match_next(const char **list, struct match_pattern *pattern)
{
	const char *at = *list, *end;

	if (!at)
		return false;
	while (*at == ',' || *at == ' ')
		at++;
	if (!*at)
		return false;
	pattern->excludes = *at == '-';
	at += pattern->excludes;
	for (end = at; *end && *end != ','; end++)
		continue;
	*list = end;
	while (end > at && end[-1] == ' ')
		end--;
	pattern->text = at;
	pattern->length = (size_t)(end - at);
	return true;
}

/* SET is just past a '['. Returns the place past its ']', or NULL if it has none. */
static const char *match_set(struct span set, unsigned char letter, bool *matches)
{
	bool negated = skip_prefix(&set, "!") || skip_prefix(&set, "^");
	bool found = false;

	for (const char *at = set.at; at < set.end; at++) {
		unsigned char low = (unsigned char)*at, high = low;

		if (low == ']' && at > set.at) {
			*matches = found != negated;
			return at + 1;
		}
		if (set.end - at > 2 && at[1] == '-' && at[2] != ']') {
			at += 2;
			high = (unsigned char)*at;
		}
		found |= low <= letter && letter <= high;
	}
	return NULL;
}

/* Takes one element other than '*' off GLOB. */
static bool match_letter(struct span *glob, char letter)
{
	char first = *glob->at++;
	bool matches;

	if (first == '[') {
		const char *after = match_set(*glob, (unsigned char)letter, &matches);

		if (after) {
			glob->at = after;
			return matches;
		}
	}
	if (first == '\\' && glob->at < glob->end)
		return *glob->at++ == letter;
	return first == '?' || first == letter;
}

/* Only the last '*' is ever tried again, so the time is at most the product of the lengths. */
static bool glob_matches(struct span glob, struct span text)
{
	const char *after_star = NULL, *star_took_to = NULL;

	while (text.at < text.end) {
		if (skip_prefix(&glob, "*")) {
			if (glob.at == glob.end)
				return true;
			after_star = glob.at;
			star_took_to = text.at;
		} else if (glob.at < glob.end && match_letter(&glob, *text.at)) {
			text.at++;
		} else if (after_star) {
			glob.at = after_star;
			text.at = ++star_took_to;
		} else {
			return false;
		}
	}
	while (skip_prefix(&glob, "*"))
		continue;
	return glob.at == glob.end;
}

bool match_glob(const struct match_pattern *pattern, const char *text)
{
	return glob_matches(span_of_pattern(pattern), span_of(text));
}

/* Whether GLOB matches TEXT, or TEXT without an extension or a version. */
static bool matches_shortened(struct span glob, struct span text)
{
	for (const char *at = last_part(text).at; at + 1 < text.end; at++) {
		bool may_end = at[0] == '.' || (at[0] == '-' && at[1] >= '0' && at[1] <= '9');

		if (may_end && glob_matches(glob, (struct span){ text.at, at }))
			return true;
	}
	return glob_matches(glob, text);
}

static bool matches_name(struct span glob, struct span name)
{
	return matches_shortened(glob, name) || (skip_prefix(&name, "lib") && matches_shortened(glob, name));
}

static bool matches_path_start(struct span glob, struct span path)
{
	if (glob.end[-1] != '/')
		return matches_shortened(glob, path);
	for (const char *at = path.at; at < path.end; at++)
		if (*at == '/' && glob_matches(glob, (struct span){ path.at, at + 1 }))
			return true;
	return false;
}

static bool matches_path(struct span glob, struct span path)
{
	if (*glob.at == '/')
		return matches_path_start(glob, path);
	while (skip_prefix(&glob, "./") || skip_prefix(&glob, "../"))
		continue;
	for (const char *at = path.at; at < path.end && glob.at < glob.end; at++)
		if ((at == path.at || at[-1] == '/') &&
		    matches_path_start(glob, (struct span){ at, path.end }))
			return true;
	return false;
}

bool match_library(const struct match_pattern *pattern, const char *name, const char *path)
{
	struct span glob = span_of_pattern(pattern);

	if (glob.at == glob.end)
		return false;
	if (last_part(glob).at != glob.at)
		return path && matches_path(glob, span_of(path));
	return (name && matches_name(glob, span_of(name))) ||
	       (path && matches_name(glob, last_part(span_of(path))));
}

static bool is_listed(const char *list, const char *name)
{
	struct span whole = span_of(name), stem = before(whole, ".so");
	struct match_pattern pattern;

	while (stem.end != whole.end && match_next(&list, &pattern))
		if (glob_matches(span_of_pattern(&pattern), stem))
			return true;
	return false;
}

bool match_is_loader(const char *name)
{
	return is_listed(loader_names, name);
}

bool match_is_runtime(const char *name, const char *path)
{
	/* glibc's converters between character sets are known only by their folder. */
	return is_listed(runtime_names, name) || match_is_loader(name) ||
	       (path && glob_matches(span_of("*/gconv/*.so"), span_of(path)));
}

static struct span stem_of(struct span name)
{
	struct span stem = before(last_part(name), ".so");

	skip_prefix(&stem, "lib");
	if (stem.end - stem.at > STEM_MAX)
		stem.end = stem.at + STEM_MAX;
	return stem;
}

static unsigned least(unsigned a, unsigned b)
{
	return a < b ? a : b;
}

/* An edit distance that ignores case, and in which leaving out a letter of NAME is half a mistake. */
static unsigned distance(struct span typed, struct span name)
{
	size_t length = (size_t)(name.end - name.at);
	unsigned char row[STEM_MAX + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = (unsigned char)i;
	for (; typed.at < typed.end; typed.at++) {
		unsigned diagonal = row[0];

		row[0] += 2;
		for (size_t i = 1; i <= length; i++) {
			unsigned replaced =
			        diagonal + ((*typed.at | 0x20) == (name.at[i - 1] | 0x20) ? 0 : 3);

			diagonal = row[i];
			row[i] = (unsigned char)least(replaced, least(row[i] + 2U, row[i - 1] + 1U));
		}
	}
	/* In proportion, or the shortest names would be near to everything. */
	return row[length] * 100U / (unsigned)(row[0] + length + 1);
}

static bool was_kept(const struct match_closest *closest, const char *name)
{
	for (size_t i = 0; i < closest->count; i++) {
		struct span kept = span_of(closest->names[i]);

		if (skip_prefix(&kept, name) && kept.at == kept.end)
			return true;
	}
	return false;
}

void match_offer(struct match_closest *closest, const char *name)
{
	unsigned far = distance(stem_of(span_of_pattern(&closest->pattern)), stem_of(span_of(name)));
	size_t place = closest->count;

	if (was_kept(closest, name) || (place == MATCH_CLOSEST && far >= closest->distances[place - 1]))
		return;
	if (place == MATCH_CLOSEST)
		place--;
	else
		closest->count++;
	for (; place > 0 && far < closest->distances[place - 1]; place--) {
		closest->names[place] = closest->names[place - 1];
		closest->distances[place] = closest->distances[place - 1];
	}
	closest->names[place] = name;
	closest->distances[place] = far;
}
