/* Shortens a demangled C++ name. */
#include "libprof/elf/demangle-parts.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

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

void cxx_shorten(const char *name, struct demangled *names)
{
	static const char thunk_words[] = "thunk to ";
	char *brief = prof_alloc(strlen(name) + 1, 1);
	size_t scope_end = shorten(name, brief);
	/* "non-virtual thunk to ns::f" belongs to ns. */
	const char *thunk = strstr(brief, thunk_words);
	size_t scope_start = thunk ? u64_min((size_t)(thunk - brief) + strlen(thunk_words), scope_end) : 0;

	names->short_name = brief;
	names->scope = prof_format("%.*s", (int)(scope_end - scope_start), brief + scope_start);
}
