/* tools/print/table.h: tables that fit the page. A column with nothing in it is left out; on a narrow page
 * the least needed ones go too, and names are shortened. Cells may hold any bytes. */
#ifndef TOOLS_PRINT_TABLE_H
#define TOOLS_PRINT_TABLE_H

#include "tools/print/page.h"
#include "tools/print/units.h"

enum column_kind {
	COLUMN_NUMBER, /* aligned to the right */
	COLUMN_TEXT,   /* to the left, and cut if it takes much of the page */
	COLUMN_BAR,
	COLUMN_NAME, /* the last column, which gets the room that is left */
};

struct column {
	const char *group; /* a title over this column and its neighbours of the same group, or NULL */
	const char *title;
	enum column_kind kind;
	unsigned spare; /* 0: always shown; otherwise the highest goes first when room is short */
};

struct table;

/* COLUMNS is copied; the last is a COLUMN_NAME. */
struct table *table_new(const struct column *columns, size_t count);

/* Keeps COLUMN even on a narrow page. */
void table_require(struct table *table, size_t column);

/* Starts a row, which the calls below fill in any order. */
void table_row(struct table *table, enum style style);
void table_cell(struct table *table, size_t column, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
void table_figure(struct table *table, size_t column, struct figure figure);

/* Words after the row's name. They move to a line of their own if the name leaves no room. */
void table_note(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Moves the row's name to the right by COLUMNS, as far as there is room. */
void table_indent(struct table *table, size_t columns);

/* A line across the table. */
void table_rule(struct table *table);

/* Prints the table, unless it has no row, and frees it. */
void table_finish(struct table *table, struct page *page);

#endif
