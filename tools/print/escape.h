/* tools/print/escape.h: keeps text from a profile harmless. Symbols, paths and thread names may hold any
 * bytes: escapes for a terminal, quotes, "</script>", broken UTF-8. */
#ifndef TOOLS_PRINT_ESCAPE_H
#define TOOLS_PRINT_ESCAPE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
	UTF8_INVALID = -1
};

/* Decodes the character at TEXT, which is not the NUL, and returns its length in bytes. A byte that starts
 * no well-formed character has length 1 and the code UTF8_INVALID. */
size_t utf8_decode(const char *text, int32_t *code);

/* Returns a copy of TEXT, to be freed, that is valid UTF-8 on one line and only ever draws characters:
 * control and direction-changing characters and invalid bytes appear as \xNN. Applying it twice changes
 * nothing. */
char *printable(const char *text);

/* The terminal columns that printable TEXT takes. */
size_t text_columns(const char *text);

/* Returns a copy of printable TEXT, to be freed, of at most COLUMNS columns: ".." replaces its middle. */
char *text_elided(const char *text, size_t columns);

/* The same, but ".." replaces its end. */
char *text_shortened(const char *text, size_t columns);

/* Writes TEXT in quotes, or null for NULL. The result is also safe inside an HTML <script>. Invalid bytes
 * become U+FFFD. */
void write_json_string(FILE *out, const char *text);

/* Returns TEXT as one word of a shell command, to be freed. */
char *shell_quoted(const char *text);

#endif
