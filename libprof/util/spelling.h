/* libprof/util/spelling.h: guesses what a mistyped word was meant to be. */
#ifndef LIBPROF_UTIL_SPELLING_H
#define LIBPROF_UTIL_SPELLING_H

#include <stddef.h>

enum {
	GUESSES_MAX = 3
};

/* Set `typed`, zero the rest, and offer each word. Only the nearest are kept, and none that is far. */
struct guesses {
	const char *typed;
	const char *at[GUESSES_MAX]; /* borrowed */
	size_t count;
	size_t mistakes;
};

/* Offers ANSWER, for which SPELLING is one of the things that people type. */
void guesses_offer(struct guesses *guesses, const char *spelling, const char *answer);

/* "; did you mean A or B?" with PREFIX before each, or "" if there is no guess. To free(). */
char *guesses_question(const struct guesses *guesses, const char *prefix);

#endif
