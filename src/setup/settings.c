#include "src/setup/settings.h"

#include "libprof/shared/match.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/process-tree.h"

enum {
	NS_PER_SECOND = 1000000000,
	DEFAULT_RATE = 250,
	HIGHEST_RATE = 10000,
	WORDS = 3,
};

/* A variable whose value is one of two or three words. A word's index is its enum's value. */
struct choice {
	char variable[16];
	char words[WORDS][12];
};

static const struct choice scope_choice = {
	"SOPROF_SCOPE",
	{ [SP_SCOPE_BOUND] = "bound", [SP_SCOPE_EXPORTED] = "exported", [SP_SCOPE_ALL] = "all" },
};

static const struct choice timing_choice = {
	"SOPROF_TIMING",
	{ [SP_TIMING_OFF] = "off", [SP_TIMING_AUTO] = "auto", [SP_TIMING_EVERY] = "every" },
};

static const struct choice callers_choice = {
	"SOPROF_CALLERS",
	{ [SP_CALLERS_EXACT] = "exact", [SP_CALLERS_SAMPLED] = "sampled" },
};

static const struct choice waits_choice = { "SOPROF_WAITS", { [false] = "off", [true] = "on" } };
static const struct choice python_choice = { "SOPROF_PYTHON", { [false] = "off", [true] = "on" } };

struct settings settings;

static struct {
	struct match_pattern *patterns;
	size_t count;
	bool names_some; /* not every pattern excludes */
} functions;

/* An empty variable counts as not set. */
static const char *value_of(const char *variable)
{
	const char *value = startup_variable(variable);

	return value && *value ? value : NULL;
}

static unsigned read_choice(const struct choice *choice, unsigned usual)
{
	const char *value = value_of(choice->variable);
	bool three = choice->words[2][0];

	if (!value)
		return usual;
	for (unsigned i = 0; i < WORDS; i++)
		if (strcmp(value, choice->words[i]) == 0)
			return i;
	COMPLAIN(COMPLAINT_SETTINGS, choice->variable, "=", value, " is not ", choice->words[0],
	         three ? ", " : " or ", choice->words[1], three ? " or " : "", choice->words[2], "; using ",
	         choice->words[usual]);
	return usual;
}

static unsigned read_rate(void)
{
	const char *value = value_of("SOPROF_SAMPLE"), *at = value;
	unsigned rate = 0;

	if (!value)
		return DEFAULT_RATE;
	for (; *at >= '0' && *at <= '9' && rate <= HIGHEST_RATE; at++)
		rate = rate * 10 + (unsigned)(*at - '0');
	if (!*at && rate <= HIGHEST_RATE)
		return rate;
	COMPLAIN(COMPLAINT_SETTINGS, "SOPROF_SAMPLE=", value,
	         " is not a number of samples a second from 0 to 10000; using 250");
	return DEFAULT_RATE;
}

static size_t count_patterns(const char *list)
{
	struct match_pattern pattern;
	size_t count = 0;

	while (match_next(&list, &pattern))
		count++;
	return count;
}

static const char *read_list(const char *variable)
{
	const char *value = value_of(variable);

	return count_patterns(value) ? memory_copy_string(value) : NULL;
}

static void split_functions(const char *list)
{
	struct match_pattern pattern;

	functions.patterns = memory_inherited(count_patterns(list) * sizeof pattern);
	while (functions.patterns && match_next(&list, &pattern)) {
		functions.patterns[functions.count++] = pattern;
		functions.names_some |= !pattern.excludes;
	}
}

void settings_read(void)
{
	unsigned rate = read_rate();

	settings.sample_period_ns = rate ? NS_PER_SECOND / rate : 0;
	settings.scope = read_choice(&scope_choice, SP_SCOPE_EXPORTED);
	settings.timing = read_choice(&timing_choice, SP_TIMING_AUTO);
	settings.waits = read_choice(&waits_choice, settings.timing != SP_TIMING_OFF);
	settings.callers = read_choice(&callers_choice, SP_CALLERS_EXACT);
	/* A timed call needs its site. */
	if (settings.callers == SP_CALLERS_SAMPLED && settings.timing == SP_TIMING_EVERY) {
		COMPLAIN(COMPLAINT_SETTINGS, "SOPROF_TIMING=every needs SOPROF_CALLERS=exact; using exact");
		settings.callers = SP_CALLERS_EXACT;
	}
	settings.python = read_choice(&python_choice, true) && (rate || settings.waits);
	settings.libs = read_list("SOPROF_LIBS");
	settings.functions = read_list("SOPROF_FUNCTIONS");
	if (settings.functions)
		split_functions(settings.functions);
}

enum verdict settings_judge_function(const char *symbol)
{
	enum verdict verdict = functions.names_some ? VERDICT_UNMATCHED : VERDICT_CHOSEN;

	for (size_t i = 0; i < functions.count; i++) {
		const struct match_pattern *pattern = &functions.patterns[i];

		if (pattern->excludes && match_glob(pattern, symbol))
			return VERDICT_EXCLUDED;
		if (!pattern->excludes && verdict == VERDICT_UNMATCHED && match_glob(pattern, symbol))
			verdict = VERDICT_CHOSEN;
	}
	return verdict;
}
