/* tools/report/text.h: --format=text. */
#ifndef TOOLS_REPORT_TEXT_H
#define TOOLS_REPORT_TEXT_H

#include "tools/report/view.h"

bool write_text(const struct report *report, FILE *out, struct prof_error *err);

#endif
