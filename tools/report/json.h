/* tools/report/json.h: --format=json, whose fields docs/reports.md lists. */
#ifndef TOOLS_REPORT_JSON_H
#define TOOLS_REPORT_JSON_H

#include "tools/report/json-writer.h"
#include "tools/report/view.h"

bool write_json(const struct report *report, FILE *out, struct prof_error *err);

/* Writes the member "diff" into the open object. */
void json_diff(struct json *json, const struct diff *diff);

#endif
