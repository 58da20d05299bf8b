/* tools/report/formats.h: every value of --format. */
#ifndef TOOLS_REPORT_FORMATS_H
#define TOOLS_REPORT_FORMATS_H

#include "tools/views/view.h"

/* The default comes first; a row with no name ends the table. */
extern const struct view views[];

#endif
