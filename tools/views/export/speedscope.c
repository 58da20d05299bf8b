/* The JSON of speedscope, as one "sampled" profile. */
#include "libprof/query/stacks.h"
#include "libprof/util/memory.h"
#include "tools/print/json-writer.h"
#include "tools/views/export/export.h"
#include "tools/views/export/labels.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct speedscope {
	struct json json;
	uint64_t total;
};

static void write_frames(struct json *json, const struct selection *selection)
{
	const struct profile *p = selection->profile;
	char **labels = stack_labels_new(selection);

	json_begin_object(json, "shared");
	json_begin_array(json, "frames");
	for (uint32_t i = 0; i < p->function_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", labels[i]);
		json_string(json, "file",
		            p->functions[i].source_place ? p->functions[i].file
		                                         : p->libraries[p->functions[i].library].name);
		if (p->functions[i].source_place)
			json_uint(json, "line", p->functions[i].line);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
	labels_free(labels);
}

static void write_sample(const struct stack *stack, void *context)
{
	struct speedscope *s = context;

	json_begin_array(&s->json, NULL);
	for (uint32_t i = 0; i < stack->depth; i++)
		json_uint(&s->json, NULL, stack->functions[i]);
	json_end_array(&s->json);
}

static void write_weight(const struct stack *stack, void *context)
{
	struct speedscope *s = context;

	json_uint(&s->json, NULL, stack->weight);
	s->total += stack->weight;
}

static void write_profile(struct speedscope *s, const struct selection *selection, const char *title)
{
	struct json *json = &s->json;
	AUTO_FREE char *name = prof_format("%s: %s", title, weight_phrase(selection));

	json_begin_object(json, NULL);
	json_string(json, "type", "sampled");
	json_string(json, "name", name);
	json_string(json, "unit", weights_are_calls(selection) ? "none" : "nanoseconds");
	json_begin_array(json, "samples");
	weights_visit(selection, write_sample, s);
	json_end_array(json);
	json_begin_array(json, "weights");
	weights_visit(selection, write_weight, s);
	json_end_array(json);
	json_uint(json, "startValue", 0);
	json_uint(json, "endValue", s->total);
	json_end_object(json);
}

bool write_speedscope(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct profile *p = report->profile;
	AUTO_FREE char *title = profile_title(p);
	struct speedscope s = { .json = { .out = out } };

	(void)err;
	json_begin_object(&s.json, NULL);
	json_string(&s.json, "$schema", SCHEMA);
	json_string(&s.json, "exporter", "soprof@" PACKAGE_VERSION);
	json_string(&s.json, "name", title);
	write_frames(&s.json, report->selection);
	json_begin_array(&s.json, "profiles");
	write_profile(&s, report->selection, title);
	json_end_array(&s.json);
	json_end_object(&s.json);
	return true;
}
