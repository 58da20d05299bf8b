#include "tools/views/html/html.h"

#include <string.h>

/* Writes the page from AT up to MARKER, and returns what follows the marker. */
static const char *write_up_to(FILE *out, const char *at, const char *marker)
{
	const char *found = strstr(at, marker);

	fwrite(at, 1, (size_t)(found - at), out);
	return found + strlen(marker);
}

bool write_html(const struct report *report, FILE *out, struct prof_error *err)
{
	const char *at = (const char *)html_page;

	(void)err;
	at = write_up_to(out, at, "/* STYLE */");
	fputs((const char *)html_style, out);
	at = write_up_to(out, at, "\"DATA\"");
	write_html_data(report, out);
	at = write_up_to(out, at, "/* SCRIPT */");
	fputs((const char *)html_script, out);
	fputs(at, out);
	return true;
}
