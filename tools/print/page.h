/* tools/print/page.h: text for people. Knows how wide the screen is and what it can show. Everything that
 * goes through here is made printable, so text from a profile may be passed as it is. */
#ifndef TOOLS_PRINT_PAGE_H
#define TOOLS_PRINT_PAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum colour_choice {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER
};

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_GOOD,
	STYLE_BAR
};

enum {
	PAGE_MIN_WIDTH = 40,
	PAGE_MAX_WIDTH = 100000
};

struct page {
	FILE *out;
	size_t width;    /* in columns */
	size_t height;   /* in lines; 0 unless on a terminal */
	bool cuts_names; /* the width is a real limit; in a pipe a name stays whole, for grep */
	bool colour;
	bool unicode; /* block characters can be drawn */
	bool written; /* so that a gap is never the first line */
};

/* Takes the character set from the locale, and nothing else. Call once, first. */
void page_set_locale(void);

/* Whether FD is a terminal that can move its cursor, and we are not one of its background jobs. */
bool terminal_is_ours(int fd);

/* A page on OUT, whose bytes end up at descriptor FD. WIDTH is the user's wish, or 0. */
struct page page_open(FILE *out, int fd, size_t width, enum colour_choice colour);

/* Writes TEXT, which must be printable already, without a newline. */
void page_put(struct page *page, enum style style, const char *text);

void page_end_line(struct page *page);

/* An empty line, unless the page is empty. */
void page_gap(struct page *page);

/* A gap, then a title. */
void page_heading(struct page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One line, its middle left out if it must be. */
void page_line(struct page *page, enum style style, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

/* Words wrapped to the page, after LABEL; later lines are indented to match. */
void page_paragraph(struct page *page, enum style style, const char *label, const char *format, ...)
        __attribute__((format(printf, 4, 5)));

/* Returns a bar, to be freed, that fills the FRACTION of COLUMNS. */
char *page_bar(const struct page *page, double fraction, size_t columns);

/* One character whose height shows a FRACTION: a space for exactly 0. */
const char *page_level(const struct page *page, double fraction);

/* Tells the user on stderr, as "soprof-report: ...", on one line. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
