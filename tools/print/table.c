#include "tools/print/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/util/memory.h"
#include "tools/print/escape.h"

enum {
	COLUMNS_MAX = 20,
	GAP = 2,
	NAME_ROOM_NEEDED = 32, /* spare columns go until names have this much */
	NAME_ROOM_WANTED = 56, /* on a wide page */
	NAME_ROOM_LEAST = 16,
	NOTE_INDENT = 2,
};

struct row {
	char **cells; /* printable, or NULL; no array at all for a rule */
	char *note;
	size_t indent;
	enum style style;
};

struct table {
	struct column columns[COLUMNS_MAX];
	size_t column_count;
	struct row *rows;
	size_t row_count;
};

/* Widths by column, 0 for those left out. */
struct layout {
	size_t widths[COLUMNS_MAX];
	size_t name_start;
	size_t longest_name; /* with its indent */
	size_t name_room;
};

struct table *table_new(const struct column *columns, size_t count)
{
	struct table *table = prof_alloc(1, sizeof *table);

	if (count > COLUMNS_MAX)
		abort();
	memcpy(table->columns, columns, count * sizeof *columns);
	table->column_count = count;
	return table;
}

void table_require(struct table *table, size_t column)
{
	table->columns[column].spare = 0;
}

static struct row *last_row(struct table *table)
{
	return &table->rows[table->row_count - 1];
}

void table_rule(struct table *table)
{
	PROF_APPEND(table->rows, table->row_count)->cells = NULL;
}

void table_row(struct table *table, enum style style)
{
	table_rule(table);
	last_row(table)->cells = prof_alloc(table->column_count, sizeof(char *));
	last_row(table)->style = style;
}

__attribute__((format(printf, 2, 0))) static void set_text(char **slot, const char *format, va_list arguments)
{
	AUTO_FREE char *text = prof_vformat(format, arguments);

	free(*slot);
	*slot = *text ? printable(text) : NULL;
}

void table_cell(struct table *table, size_t column, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_text(&last_row(table)->cells[column], format, arguments);
	va_end(arguments);
}

void table_figure(struct table *table, size_t column, struct figure figure)
{
	table_cell(table, column, "%s", figure.text);
}

void table_note(struct table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_text(&last_row(table)->note, format, arguments);
	va_end(arguments);
}

void table_indent(struct table *table, size_t columns)
{
	last_row(table)->indent = columns;
}

static size_t widest_cell(const struct table *table, size_t column)
{
	bool is_name = table->columns[column].kind == COLUMN_NAME;
	size_t widest = 0;

	for (size_t i = 0; i < table->row_count; i++) {
		const struct row *row = &table->rows[i];
		if (row->cells && row->cells[column])
			widest = MAX(widest, text_columns(row->cells[column]) + (is_name ? row->indent : 0));
	}
	return widest;
}

/* Returns the column after the group that starts at FIRST, and the width that it spans. */
static size_t measure_group(const struct table *table, const struct layout *layout, size_t first,
                            size_t *span)
{
	const char *group = table->columns[first].group;
	size_t end = first + 1;

	*span = layout->widths[first];
	for (; group && table->columns[end].group && strcmp(table->columns[end].group, group) == 0; end++)
		*span += layout->widths[end] ? GAP + layout->widths[end] : 0;
	return end;
}

/* Makes room for the groups' titles and finds where the names start. */
static struct layout with_groups(const struct table *table, struct layout layout)
{
	layout.name_start = 0;
	for (size_t i = 0, end, span; i < table->column_count - 1; i = end) {
		end = i + 1;
		if (!layout.widths[i])
			continue;
		end = measure_group(table, &layout, i, &span);
		size_t title = table->columns[i].group ? strlen(table->columns[i].group) : 0;
		if (title > span)
			layout.widths[i] += title - span;
		layout.name_start += MAX(title, span) + GAP;
	}
	return layout;
}

static bool drop_a_column(const struct table *table, struct layout *layout)
{
	unsigned highest = 0;
	size_t chosen = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		if (layout->widths[i] && table->columns[i].spare > highest) {
			highest = table->columns[i].spare;
			chosen = i;
		}
	}
	if (highest)
		layout->widths[chosen] = 0;
	return highest != 0;
}

static struct layout lay_out(const struct table *table, const struct page *page)
{
	size_t last = table->column_count - 1;
	struct layout bare = { .longest_name =
		                       MAX(widest_cell(table, last), strlen(table->columns[last].title)) };

	for (size_t i = 0; i < last; i++) {
		size_t widest = widest_cell(table, i);

		if (table->columns[i].kind == COLUMN_TEXT)
			widest = MIN(widest, page->width * 3 / 8);
		bare.widths[i] = widest ? MAX(widest, strlen(table->columns[i].title)) : 0;
	}

	size_t wanted =
	        MAX(NAME_ROOM_NEEDED, page->cuts_names ? MIN(NAME_ROOM_WANTED, page->width * 2 / 5) : 0);
	struct layout layout = with_groups(table, bare);
	while (layout.name_start + MIN(wanted, layout.longest_name) > page->width &&
	       drop_a_column(table, &bare))
		layout = with_groups(table, bare);

	layout.name_room = SIZE_MAX / 2;
	if (page->cuts_names)
		layout.name_room =
		        MAX(page->width, layout.name_start + MIN(NAME_ROOM_LEAST, layout.longest_name)) -
		        layout.name_start;
	return layout;
}

/* Spaces are owed until something follows them, so that no line ends in one. */
struct line {
	struct page *page;
	size_t owed;
};

static void put_text(struct line *line, enum style style, const char *text)
{
	if (!*text)
		return;
	fprintf(line->page->out, "%*s", (int)line->owed, "");
	line->owed = 0;
	page_put(line->page, style, text);
}

static void put_cell(struct line *line, enum style style, enum column_kind kind, const char *text,
                     size_t width)
{
	AUTO_FREE char *fitted = text_elided(text ? text : "", line->page->cuts_names ? width : SIZE_MAX);
	size_t padding = width - MIN(width, text_columns(fitted));

	if (kind == COLUMN_NUMBER)
		line->owed += padding;
	put_text(line, kind == COLUMN_BAR ? STYLE_BAR : style, fitted);
	line->owed += GAP + (kind == COLUMN_NUMBER ? 0 : padding);
}

/* Puts TITLE in the middle of SPAN columns, with dashes that show how far it reaches. */
static void put_group(struct line *line, const char *title, size_t span)
{
	AUTO_FREE char *text = prof_alloc(span + 1, 1);
	size_t length = strlen(title);
	size_t start = (span - length) / 2;

	if (span < length + strlen("-  -")) {
		put_cell(line, STYLE_FAINT, COLUMN_NUMBER, title, span);
		return;
	}
	memset(text, '-', span);
	memset(text + start - 1, ' ', length + 2);
	mempcpy(text + start, title, length);
	put_cell(line, STYLE_FAINT, COLUMN_TEXT, text, span);
}

static void print_groups(const struct table *table, const struct layout *layout, struct page *page)
{
	struct line line = { page, 0 };
	bool any = false;

	for (size_t i = 0, end, span; i < table->column_count - 1; i = end) {
		end = i + 1;
		if (!layout->widths[i])
			continue;
		end = measure_group(table, layout, i, &span);
		if (table->columns[i].group)
			put_group(&line, table->columns[i].group, span);
		else
			line.owed += span + GAP;
		any |= table->columns[i].group != NULL;
	}
	if (any)
		page_end_line(page);
}

static void print_titles(const struct table *table, const struct layout *layout, struct page *page)
{
	struct line line = { page, 0 };

	for (size_t i = 0; i < table->column_count - 1; i++) {
		if (layout->widths[i])
			put_cell(&line, STYLE_FAINT, table->columns[i].kind, table->columns[i].title,
			         layout->widths[i]);
	}
	put_text(&line, STYLE_FAINT, table->columns[table->column_count - 1].title);
	page_end_line(page);
}

/* On a line of its own a note may reach left of the names, if they have little room. */
static void put_note_below(struct line *line, const char *note, size_t start, size_t end)
{
	AUTO_FREE char *fitted =
	        text_elided(note, MIN(end, MAX(end - start, NAME_ROOM_NEEDED + NOTE_INDENT)) - NOTE_INDENT);

	page_end_line(line->page);
	line->owed = MIN(start + NOTE_INDENT, end - text_columns(fitted));
	put_text(line, STYLE_FAINT, fitted);
}

static void put_name(struct line *line, const struct row *row, const char *name, const struct layout *layout)
{
	size_t indent = MIN(row->indent, layout->name_room - MIN(layout->name_room, NAME_ROOM_LEAST));
	size_t room = layout->name_room - indent;
	AUTO_FREE char *fitted = text_elided(name ? name : "", room);

	line->owed += indent;
	put_text(line, row->style, fitted);
	if (!row->note)
		return;
	if (text_columns(fitted) + 1 + text_columns(row->note) > room) {
		put_note_below(line, row->note, layout->name_start + indent,
		               layout->name_start + layout->name_room);
		return;
	}
	line->owed += *fitted != '\0';
	put_text(line, STYLE_FAINT, row->note);
}

static void print_rule(const struct layout *layout, struct page *page)
{
	size_t width = MIN(page->width, layout->name_start + layout->longest_name);
	AUTO_FREE char *rule = prof_alloc(width + 1, 1);

	page_put(page, STYLE_FAINT, memset(rule, '-', width));
}

static void print_row(const struct table *table, const struct layout *layout, const struct row *row,
                      struct page *page)
{
	struct line line = { page, 0 };
	size_t last = table->column_count - 1;

	if (row->cells) {
		for (size_t i = 0; i < last; i++) {
			if (layout->widths[i])
				put_cell(&line, row->style, table->columns[i].kind, row->cells[i],
				         layout->widths[i]);
		}
		put_name(&line, row, row->cells[last], layout);
	} else {
		print_rule(layout, page);
	}
	page_end_line(page);
}

void table_finish(struct table *table, struct page *page)
{
	struct layout layout = lay_out(table, page);

	if (table->row_count) {
		print_groups(table, &layout, page);
		print_titles(table, &layout, page);
	}
	for (size_t i = 0; i < table->row_count; i++) {
		struct row *row = &table->rows[i];

		print_row(table, &layout, row, page);
		for (size_t j = 0; row->cells && j < table->column_count; j++)
			free(row->cells[j]);
		free(row->cells);
		free(row->note);
	}
	free(table->rows);
	free(table);
}
