/* tools/views/html/rows.h: writes the page's data. Rows of the large tables are arrays, in the order in which
 * profile.js takes them apart. */
#ifndef TOOLS_VIEWS_HTML_ROWS_H
#define TOOLS_VIEWS_HTML_ROWS_H

#include "tools/print/json-writer.h"
#include "tools/views/view.h"

/* Writes the members of one row. */
typedef void row_writer(struct json *json, const struct report *report, uint32_t index);

void put_table(struct json *json, const struct report *report, const char *key, uint32_t count,
               row_writer *put_row);

/* NULL is "". Control characters and invalid UTF-8 become \xNN. */
void put_text(struct json *json, const char *key, const char *text);
void put_number(struct json *json, uint64_t value);
/* -1 for PROF_NONE. */
void put_index(struct json *json, uint32_t index);
/* Null if it is not known, a number if it was measured, and [ns, error, whether it is only a bound] if it is
 * an estimate. */
void put_time(struct json *json, struct prof_time time);

/* Members of the outermost object. */
void put_waits_and_files(struct json *json, const struct report *report);
void put_history(struct json *json, const struct report *report);
void put_diff(struct json *json, const struct report *report);

#endif
