/* tools/views/text/text.h: --format=text. */
#ifndef TOOLS_VIEWS_TEXT_TEXT_H
#define TOOLS_VIEWS_TEXT_TEXT_H

#include "tools/views/view.h"

bool write_text(const struct report *report, FILE *out, struct prof_error *err);

#endif
