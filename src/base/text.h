/* src/base/text.h: builds a string in a caller's buffer, and says one line on stderr. */
#ifndef SRC_BASE_TEXT_H
#define SRC_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
	char *bytes; /* NUL-terminated after any addition */
	size_t length, capacity;
	bool cut; /* something did not fit */
};

#define TEXT_IN(array) ((struct text){ .bytes = (array), .capacity = sizeof(array) })

void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add_list(struct text *text, const char *const *strings);
/* Pads with zeros to WIDTH digits. */
void text_add_number(struct text *text, uint64_t number, unsigned base, unsigned width);

/* Reads the decimal digits at *TEXT, and moves it past them. */
uint64_t text_take_number(const char **text);

#define TEXT_LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TEXT_ADD(text, ...) text_add_list((text), TEXT_LIST(__VA_ARGS__))

/* Before the program runs: notes which file its stderr is. */
void say_start(void);

/* Writes "soprof: ", the strings (12 at most) and a newline in one call. Raises no signal. It stays silent,
 * and returns false, once another file has taken descriptor 2: that may hold the program's data. */
bool say_list(const char *const *strings);
#define SAY(...) say_list(TEXT_LIST(__VA_ARGS__))

#endif
