#include "libprof/elf/demangle.h"

#define HAVE_DECL_BASENAME 1

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#undef ARRAY_SIZE /* libiberty has its own */
#include "libprof/util/memory.h"

enum {
	SYMBOL_MAX = 4096,
	NAME_MAX_LENGTH = 64 << 10,
};

struct budget {
	size_t left;
	jmp_buf spent;
};

static void spend(const char *text, size_t length, void *context)
{
	struct budget *budget = context;

	(void)text;
	if (length > budget->left)
		longjmp(budget->spent, 1);
	budget->left -= length;
}

/* Back references let a short symbol stand for gigabytes, so measure before asking for the text. */
static bool is_of_sane_length(const char *symbol)
{
	struct budget budget = { .left = NAME_MAX_LENGTH };
	size_t length = strcspn(symbol, "@");
	char bare[SYMBOL_MAX];

	if (length >= sizeof bare)
		return false;
	memcpy(bare, symbol, length);
	bare[length] = '\0';
	if (setjmp(budget.spent))
		return false;
	if (bare[1] == 'R')
		return rust_demangle_callback(bare, DMGL_PARAMS, spend, &budget);
	return cplus_demangle_v3_callback(bare, DMGL_PARAMS | DMGL_ANSI, spend, &budget);
}

/* What follows an @, as in foo@plt, stays as it is. */
static char *demangle(const char *symbol, int options)
{
	int length = (int)strcspn(symbol, "@");
	AUTO_FREE char *bare = prof_format("%.*s", length, symbol);
	AUTO_FREE char *name = cplus_demangle(bare, options);

	return name ? prof_format("%s%s", name, symbol + length) : NULL;
}

char *demangle_full(const char *symbol)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') || !is_of_sane_length(symbol))
		return NULL;
	return demangle(symbol, DMGL_PARAMS | DMGL_ANSI);
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_word_character(char c)
{
	return c == '_' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || (c & 0x80);
}

/* The length of the operator's name at AT, whose brackets pair with nothing; or 0. */
static size_t operator_length(const char *start, const char *at)
{
	static const char word[] = "operator";
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
		                             ">=",  "->",  "()",  "[]",  "<",  ">" };

	if (!starts_with(at, word) || (at > start && is_word_character(at[-1])))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (starts_with(at + strlen(word), signs[i]))
			return strlen(word) + strlen(signs[i]);
	return is_word_character(at[strlen(word)]) ? 0 : strlen(word);
}

/* The end of the bracketed text that starts at AT. Inside parentheses, < and > may be comparisons. */
static const char *skip_brackets(const char *start, const char *at)
{
	int round = 0, angle = 0;

	do {
		size_t length = operator_length(start, at);

		if (length || starts_with(at, "->")) {
			at += length ? length : 2;
			continue;
		}
		round += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
		if (round == 0)
			angle += (*at == '<') - (*at == '>');
		at++;
	} while (*at && (round > 0 || angle > 0));
	return at;
}

/* The length of the text at AT that is kept whole, or 0. */
static size_t kept_length(const char *start, const char *at)
{
	static const char anonymous[] = "(anonymous namespace)";

	if (starts_with(at, anonymous))
		return strlen(anonymous);
	/* Rust's <Type as Trait>::method. */
	if (*at == '<' && (at == start || at[-1] == ':'))
		return (size_t)(skip_brackets(start, at) - at);
	return operator_length(start, at);
}

/* Copies NAME to OUT without its brackets, and returns the length of its scope. */
static size_t shorten(const char *name, char *out)
{
	size_t length = 0, scope_length = 0;
	bool in_operator = false;

	for (const char *at = name; *at;) {
		size_t kept = kept_length(name, at);

		if (!kept && (*at == '<' || *at == '(' || starts_with(at, "[abi:"))) {
			in_operator &= *at != '(';
			at = skip_brackets(name, at);
			at += starts_with(at, " const::") ? strlen(" const") : 0;
			while (length && out[length - 1] == ' ')
				length--;
			continue;
		}
		in_operator |= operator_length(name, at) != 0;
		if (!in_operator && starts_with(at, "::"))
			scope_length = length;
		kept = kept ? kept : 1;
		memcpy(out + length, at, kept);
		length += kept;
		at += kept;
	}
	out[length] = '\0';
	return scope_length;
}

char *demangle_short(const char *symbol, size_t *scope_length)
{
	AUTO_FREE char *name = demangle(symbol, DMGL_ANSI);
	/* A suffix such as .cold or .isra.0 tells a clone from its original. Rust has dots inside its names.
	 */
	const char *suffix = strchr(symbol, '$') || strchr(symbol, '@') ? NULL : strchr(symbol, '.');

	*scope_length = 0;
	if (!name)
		return prof_format("%s", symbol);

	AUTO_FREE char *brief = prof_alloc(strlen(name) + 1, 1);

	*scope_length = shorten(name, brief);
	return prof_format("%s%s", brief, suffix ? suffix : "");
}
