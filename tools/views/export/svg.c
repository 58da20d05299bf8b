/* A flame graph as a picture. It has no script, so it shows wherever an image may. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/flame.h"
#include "libprof/util/memory.h"
#include "tools/print/escape.h"
#include "tools/print/units.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"

/* In pixels. */
enum {
	WIDTH = 1200,
	MARGIN = 10,
	HEADING = 56,
	ROW = 16,
	FONT = 12,
	PADDING = 3,
};
static const double LETTER_WIDTH = 0.61 * FONT, NARROWEST = 0.1;

enum {
	FEWEST_LETTERS = 4
};

struct picture {
	FILE *out;
	const struct profile *profile;
	const struct selection *selection;
	char **labels;
	uint64_t whole;
	uint32_t rows;
};

/* Writes at most COLUMNS of TEXT. XML has no way to write U+FFFE and U+FFFF. */
static void write_text(FILE *out, const char *text, size_t columns)
{
	AUTO_FREE char *safe = printable(text);
	AUTO_FREE char *fitted = text_shortened(safe, columns);

	for (const char *at = fitted; *at;) {
		int32_t code;
		size_t length = utf8_decode(at, &code);

		if (code == '<' || code == '>' || code == '&')
			fputs(code == '<' ? "&lt;" : code == '>' ? "&gt;" : "&amp;", out);
		else if (code == 0xfffe || code == 0xffff)
			fputs("&#xfffd;", out);
		else
			fwrite(at, 1, length, out);
		at += length;
	}
}

static double pixels(const struct picture *picture, uint64_t weight)
{
	return (WIDTH - 2 * MARGIN) * (double)weight / (double)picture->whole;
}

static struct figure show_weight(const struct picture *picture, uint64_t weight)
{
	return weights_are_calls(picture->selection) ? show_amount(weight, "call") : show_duration(weight);
}

/* A library has one colour, and the runtime is grey. */
static const char *colour_of(const struct profile *profile, const struct prof_function *function)
{
	static const char *const colours[] = { "#f6a55f", "#f3cf63", "#ee8c7e", "#b9d277",
		                               "#e6a8cf", "#8fcdbb", "#d9b38c" };

	if (!function ||
	    profile->libraries[function->library].flags & (SP_LIBRARY_RUNTIME | SP_LIBRARY_RECORDER))
		return "#d0d0d0";
	return colours[function->library % ARRAY_SIZE(colours)];
}

static void write_frame(const struct picture *picture, const struct flame_frame *frame)
{
	FILE *out = picture->out;
	const struct prof_function *function =
	        frame->function == PROF_NONE ? NULL : &picture->profile->functions[frame->function];
	double x = MARGIN + pixels(picture, frame->start), width = pixels(picture, frame->weight);
	uint32_t y = HEADING + (picture->rows - 1 - frame->depth) * ROW;
	size_t letters = (size_t)(MAX(width - 2 * PADDING, 0) / LETTER_WIDTH);
	AUTO_FREE char *tip = prof_format(
	        "%s (%s, %s%s%s)", function ? picture->labels[frame->function] : "all",
	        show_weight(picture, frame->weight).text, show_share(frame->weight, picture->whole).text,
	        function ? ", " : "", function ? picture->profile->libraries[function->library].name : "");

	fputs("<g><title>", out);
	write_text(out, tip, SIZE_MAX);
	fprintf(out, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>", x, y,
	        width, ROW - 1, colour_of(picture->profile, function));
	if (letters >= FEWEST_LETTERS) {
		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + PADDING, y + FONT);
		write_text(out, function ? function->short_name : "all", letters);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void write_heading(const struct picture *picture)
{
	const struct profile *profile = picture->profile;
	FILE *out = picture->out;
	uint32_t height = HEADING + picture->rows * ROW + MARGIN;
	size_t letters = (size_t)((WIDTH - 2 * MARGIN) / LETTER_WIDTH);
	AUTO_FREE char *title = profile_title(profile);
	AUTO_FREE char *caption =
	        picture->whole
	                ? prof_format("%s: %s. Callees stand on their callers, in the order of the alphabet.",
	                              weight_phrase(picture->selection),
	                              show_weight(picture, picture->whole).text)
	                : prof_format("Nothing to show: %s.",
	                              profile->empty ? profile->empty_message : "no stack is left");

	fprintf(out,
	        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
	        "font-family=\"monospace\" font-size=\"%d\">\n"
	        "<style>g rect { stroke: #fff; stroke-width: .3 } g:hover rect { stroke: #000; stroke-width: "
	        "1 }</style>\n"
	        "<path d=\"M0 0H%dV%uH0z\" fill=\"#fff\"/>\n",
	        WIDTH, height, WIDTH, height, FONT, WIDTH, height);
	fprintf(out, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">", MARGIN, MARGIN + FONT);
	write_text(out, title, letters);
	fprintf(out, "</text>\n<text x=\"%d\" y=\"%d\" fill=\"#555\">", MARGIN, MARGIN + FONT + ROW);
	write_text(out, caption, letters);
	fputs("</text>\n", out);
}

bool write_svg(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct selection *selection = report->selection;
	struct picture picture = { out, report->profile, selection, stack_labels_new(selection), 0, 0 };
	struct flame flame = { 0 };

	(void)err;
	weights_visit(selection, flame_add, &flame);
	flame_lay_out(&flame, report->profile);
	picture.whole = flame.count ? flame.frames[0].weight : 0;
	for (uint32_t i = 0; i < flame.count; i++)
		if (pixels(&picture, flame.frames[i].weight) >= NARROWEST)
			picture.rows = MAX(picture.rows, flame.frames[i].depth + 1);
	write_heading(&picture);
	for (uint32_t i = 0; i < flame.count; i++)
		if (pixels(&picture, flame.frames[i].weight) >= NARROWEST)
			write_frame(&picture, &flame.frames[i]);
	fputs("</svg>\n", out);
	flame_free(&flame);
	labels_free(picture.labels);
	return true;
}
