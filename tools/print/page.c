#include "tools/print/page.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libprof/util/memory.h"
#include "tools/print/escape.h"

enum {
	TERMINAL_WIDTH = 80, /* of one that does not tell */
	TERMINAL_HEIGHT = 24,
	PIPE_WIDTH = 132,
	PARAGRAPH_WIDTH = 100, /* longer lines of prose are hard to follow */
	EIGHTHS = 8,
};

static bool locale_is_utf8;

void page_set_locale(void)
{
	locale_is_utf8 = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	/* Names are UTF-8 whatever the locale, and wcwidth() has to measure them. */
	if (!locale_is_utf8 && !setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "C");
}

static size_t width_from_environment(void)
{
	const char *text = getenv("COLUMNS");
	unsigned long columns = text ? strtoul(text, NULL, 10) : 0;

	return columns <= PAGE_MAX_WIDTH ? columns : 0;
}

static bool terminal_is_dumb(void)
{
	const char *terminal = getenv("TERM");

	return !terminal || strcmp(terminal, "dumb") == 0;
}

static bool terminal_wants_colour(void)
{
	const char *refusal = getenv("NO_COLOR");

	return !(refusal && *refusal) && !terminal_is_dumb();
}

bool terminal_is_ours(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return isatty(fd) && !terminal_is_dumb() && (foreground <= 0 || foreground == getpgrp());
}

struct page page_open(FILE *out, int fd, size_t width, enum colour_choice colour)
{
	struct winsize size = { 0 };
	bool terminal = ioctl(fd, TIOCGWINSZ, &size) == 0;

	if (!width)
		width = size.ws_col ? size.ws_col : width_from_environment();
	if (!width && terminal)
		width = TERMINAL_WIDTH;
	if (width && width < PAGE_MIN_WIDTH)
		width = PAGE_MIN_WIDTH;
	return (struct page){
		.out = out,
		.width = width ? width : PIPE_WIDTH,
		.height = terminal && !size.ws_row ? TERMINAL_HEIGHT : size.ws_row,
		.cuts_names = width != 0,
		.colour =
		        colour == COLOUR_AUTO ? terminal && terminal_wants_colour() : colour == COLOUR_ALWAYS,
		.unicode = terminal && locale_is_utf8,
	};
}

void page_put(struct page *page, enum style style, const char *text)
{
	static const char *const codes[] = {
		[STYLE_BOLD] = "1", [STYLE_FAINT] = "2", [STYLE_WARNING] = "33",
		[STYLE_BAD] = "31", [STYLE_GOOD] = "32", [STYLE_BAR] = "36",
	};

	if (page->colour && style != STYLE_PLAIN && *text)
		fprintf(page->out, "\033[%sm%s\033[0m", codes[style], text);
	else
		fputs(text, page->out);
}

void page_end_line(struct page *page)
{
	fputc('\n', page->out);
	page->written = true;
}

void page_gap(struct page *page)
{
	if (page->written)
		page_end_line(page);
}

__attribute__((format(printf, 1, 0))) static char *format_printable(const char *format, va_list arguments)
{
	AUTO_FREE char *text = prof_vformat(format, arguments);

	return printable(text);
}

void page_line(struct page *page, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = format_printable(format, arguments);
	va_end(arguments);

	AUTO_FREE char *fitted = text_elided(text, page->cuts_names ? page->width : SIZE_MAX);
	page_put(page, style, fitted);
	page_end_line(page);
}

/* Cuts TEXT after the last word that fits in ROOM, or after the first, and returns the rest. */
static char *split_line(char *text, size_t room)
{
	char *last_fitting = NULL;

	for (char *end = text;; end++) {
		end = strchrnul(end, ' ');
		char ending = *end;
		*end = '\0';
		bool fits = text_columns(text) <= room;
		*end = ending;
		if (fits || !last_fitting)
			last_fitting = end;
		if (!fits || !ending)
			break;
	}
	char *rest = last_fitting + strspn(last_fitting, " ");
	*last_fitting = '\0';
	return rest;
}

static void put_wrapped(struct page *page, enum style style, const char *label, char *text)
{
	size_t indent = text_columns(label);
	size_t width = page->width < PARAGRAPH_WIDTH ? page->width : PARAGRAPH_WIDTH;

	/* In a pipe a sentence stays on one line, where grep can find it. */
	if (!page->cuts_names)
		width = SIZE_MAX;
	page_put(page, style, label);
	for (;;) {
		char *rest = split_line(text, width - indent);

		page_put(page, style, text);
		page_end_line(page);
		if (!*rest)
			return;
		fprintf(page->out, "%*s", (int)indent, "");
		text = rest;
	}
}

void page_paragraph(struct page *page, enum style style, const char *label, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = format_printable(format, arguments);
	va_end(arguments);
	put_wrapped(page, style, label, text);
}

void page_heading(struct page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = format_printable(format, arguments);
	va_end(arguments);
	page_gap(page);
	put_wrapped(page, STYLE_BOLD, "", text);
}

static double clamped(double fraction)
{
	return fraction > 1 ? 1 : fraction > 0 ? fraction : 0;
}

char *page_bar(const struct page *page, double fraction, size_t columns)
{
	static const char *const blocks[EIGHTHS + 1] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	size_t eighths = lround(clamped(fraction) * (double)(columns * EIGHTHS));
	char *bar = prof_alloc(columns + 1, strlen(blocks[EIGHTHS]));
	char *end = bar;

	for (; eighths >= EIGHTHS; eighths -= EIGHTHS)
		end = stpcpy(end, page->unicode ? blocks[EIGHTHS] : "#");
	if (page->unicode)
		stpcpy(end, blocks[eighths]);
	else if (eighths >= EIGHTHS / 2)
		*end = '#';
	return bar;
}

const char *page_level(const struct page *page, double fraction)
{
	static const char *const blocks[EIGHTHS + 1] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const letters[EIGHTHS + 1] = { " ", ".", ":", "-", "=", "+", "*", "%", "#" };
	size_t level = lround(clamped(fraction) * EIGHTHS);

	if (level == 0 && fraction > 0)
		level = 1;
	return page->unicode ? blocks[level] : letters[level];
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = format_printable(format, arguments);
	va_end(arguments);
	fprintf(stderr, "soprof-report: %s\n", text);
}
