/* tools/views/export/export.h: the formats that other programs read; docs/exports.md describes them. Each
 * function is the `write` of a row in tools/report/formats.c. */
#ifndef TOOLS_VIEWS_EXPORT_EXPORT_H
#define TOOLS_VIEWS_EXPORT_EXPORT_H

#include "tools/views/view.h"

bool write_callgrind(const struct report *report, FILE *out, struct prof_error *err);
bool write_csv(const struct report *report, FILE *out, struct prof_error *err);
bool write_dot(const struct report *report, FILE *out, struct prof_error *err);
bool write_folded(const struct report *report, FILE *out, struct prof_error *err);
bool write_gmon(const struct report *report, FILE *out, struct prof_error *err);
bool write_pprof(const struct report *report, FILE *out, struct prof_error *err);
bool write_speedscope(const struct report *report, FILE *out, struct prof_error *err);
bool write_svg(const struct report *report, FILE *out, struct prof_error *err);
bool write_trace(const struct report *report, FILE *out, struct prof_error *err);

#endif
