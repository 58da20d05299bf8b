/* tools/views/html/html.h: --format=html, one page that works offline. It is page.html with the style sheet,
 * the profile and the scripts filled in. */
#ifndef TOOLS_VIEWS_HTML_HTML_H
#define TOOLS_VIEWS_HTML_HTML_H

#include "tools/views/view.h"

bool write_html(const struct report *report, FILE *out, struct prof_error *err);

/* The profile as the JSON that profile.js reads. */
void write_html_data(const struct report *report, FILE *out);

/* The build makes these from the files in this folder. */
extern const unsigned char html_page[], html_style[], html_script[];

#endif
