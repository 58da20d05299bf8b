#include "libprof/util/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/util/memory.h"

enum {
	WORD_MAX = 128,
	LETTERS_PER_MISTAKE = 3,
	MISTAKES_MAX = 3,
};

static bool is_alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) || (strchr("-_", a) && strchr("-_", b));
}

/* Letters that are missing, spare, wrong, or swapped with the next. */
static size_t count_mistakes(const char *typed, size_t typed_length, const char *word, size_t length)
{
	size_t rows[3][WORD_MAX + 1] = { 0 };

	for (size_t i = 0; i <= typed_length; i++) {
		size_t *row = rows[i % 3], *last = rows[(i + 2) % 3], *before_last = rows[(i + 1) % 3];

		for (size_t k = 0; k <= length; k++) {
			if (i == 0 || k == 0) {
				row[k] = i + k;
				continue;
			}
			row[k] = MIN(MIN(row[k - 1], last[k]) + 1,
			             last[k - 1] + !is_alike(typed[i - 1], word[k - 1]));
			if (i > 1 && k > 1 && is_alike(typed[i - 1], word[k - 2]) &&
			    is_alike(typed[i - 2], word[k - 1]))
				row[k] = MIN(row[k], before_last[k - 2] + 1);
		}
	}
	return rows[typed_length % 3][length];
}

/* SIZE_MAX if WORD is far. One that only starts or ends otherwise is as far as a word may be. */
static size_t distance(const char *typed, const char *word)
{
	size_t typed_length = strlen(typed), length = strnlen(word, WORD_MAX + 1);
	size_t allowed = MIN(typed_length / LETTERS_PER_MISTAKE, MISTAKES_MAX);

	if (length > WORD_MAX)
		return SIZE_MAX;
	if (MAX(length, typed_length) - MIN(length, typed_length) <= allowed) {
		size_t mistakes = count_mistakes(typed, typed_length, word, length);

		if (mistakes <= allowed)
			return mistakes;
	}
	bool starts = typed_length && strncasecmp(word, typed, typed_length) == 0;
	bool overlaps = MIN(length, typed_length) > LETTERS_PER_MISTAKE &&
	                (strcasestr(word, typed) || strcasestr(typed, word));

	return starts || overlaps ? allowed : SIZE_MAX;
}

void guesses_offer(struct guesses *guesses, const char *spelling, const char *answer)
{
	size_t mistakes = distance(guesses->typed, spelling);

	if (mistakes == SIZE_MAX || (guesses->count && mistakes > guesses->mistakes))
		return;
	if (mistakes < guesses->mistakes)
		guesses->count = 0;
	guesses->mistakes = mistakes;
	for (size_t i = 0; i < guesses->count; i++)
		if (strcmp(guesses->at[i], answer) == 0)
			return;
	if (guesses->count < GUESSES_MAX)
		guesses->at[guesses->count++] = answer;
}

char *guesses_question(const struct guesses *guesses, const char *prefix)
{
	char *question = prof_alloc(1, 1);

	for (size_t i = 0; i < guesses->count; i++) {
		AUTO_FREE char *start = question;
		bool last = i + 1 == guesses->count;

		question = prof_format("%s%s%s%s%s", start,
		                       i == 0 ? "; did you mean "
		                       : last ? " or "
		                              : ", ",
		                       prefix, guesses->at[i], last ? "?" : "");
	}
	return question;
}
