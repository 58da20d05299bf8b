/* Folded stacks, the input of flamegraph.pl and its kin: "root;...;leaf WEIGHT". */
#include <inttypes.h>
#include <string.h>

#include "libprof/query/stacks.h"
#include "tools/print/page.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"

struct folded {
	FILE *out;
	char **labels;
};

/* The format has no escapes. A semicolon would split the frame, and a last word that is a number would be
 * taken for the first of two weights. */
static void make_one_frame(char *label)
{
	char *last_space = strrchr(label, ' ');

	if (last_space && last_space[1 + strspn(last_space + 1, "0123456789.")] == '\0')
		*last_space = '_';
	for (char *at = label; (at = strchr(at, ';'));)
		*at = ':';
}

static void write_stack(const struct stack *stack, void *context)
{
	const struct folded *folded = context;

	for (uint32_t i = 0; i < stack->depth; i++) {
		if (i)
			fputc(';', folded->out);
		fputs(folded->labels[stack->functions[i]], folded->out);
	}
	fprintf(folded->out, " %" PRIu64 "\n", stack->weight);
}

bool write_folded(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct selection *selection = report->selection;
	struct folded folded = { out, stack_labels_new(selection) };

	(void)err;
	for (char **label = folded.labels; *label; label++)
		make_one_frame(*label);
	weights_visit(selection, write_stack, &folded);
	labels_free(folded.labels);
	/* The file has no place for a unit. */
	if (!weighs_stacks(selection) && selection->whole)
		complain("the profile has no samples, so each stack is one function, weighted by %s",
		         weight_phrase(selection));
	return true;
}
