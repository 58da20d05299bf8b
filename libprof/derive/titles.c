/* What tells the processes of one program apart: the title that each gave itself, the arguments in which they
 * differ, or their names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/derive/steps.h"
#include "libprof/util/memory.h"
#include "libprof/util/system.h"

enum {
	WORTH_LEAVING_OUT = 16, /* letters that all have in common */
};

/* The first part of the file /proc/PID/NAME that ends in DELIMITER and holds WANTED, to free(); or NULL. */
static char *find_in_proc(uint32_t pid, const char *name, int delimiter, const char *wanted)
{
	AUTO_FREE char *path = prof_format("/proc/%u/%s", pid, name);
	FILE *file = fopen(path, "re");
	char *part = NULL;
	size_t room = 0;
	bool found = false;

	while (file && !found && getdelim(&part, &room, delimiter, file) > 0)
		found = strstr(part, wanted);
	if (file)
		fclose(file);
	if (found)
		return part;
	free(part);
	return NULL;
}

/* The recorder notes a title only at the end. The pid may be another host's or container's, so the process
 * must prove itself by having its profile mapped. */
static void read_live_title(struct profile *p, struct prof_process *process)
{
	AUTO_FREE char *title = find_in_proc(process->pid, "cmdline", '\0', "");

	if (!title || strncmp(process->command, title, strlen(title)) == 0)
		return;

	AUTO_FREE char *mapping = find_in_proc(process->pid, "maps", '\n', path_name(process->path));

	if (mapping)
		process->title = prof_intern(p, title);
}

static const char *without_folder(const char *command)
{
	const char *slash = *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;

	return slash ? slash + 1 : command;
}

static const char *main_thread_name(const struct profile *p, const struct prof_process *process)
{
	for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count; i++)
		if (p->threads[i].tid == process->pid)
			return p->threads[i].name;
	return "";
}

static int compare_commands(const void *left, const void *right)
{
	return strcmp((*(struct prof_process *const *)left)->command,
	              (*(struct prof_process *const *)right)->command);
}

/* The length of the whole words, with their last space, that A and B start with. */
static size_t common_words(const char *a, const char *b)
{
	size_t length = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		length = a[i] == ' ' ? i + 1 : length;
	return length;
}

/* FAMILY is COUNT processes of one program, in the order of their commands. */
static void title_family(struct profile *p, struct prof_process **family, size_t count)
{
	const char *first = family[0]->command, *last = family[count - 1]->command;
	size_t program = strcspn(first, " "), common = first == last ? 0 : common_words(first, last);
	bool names_differ = false;

	for (size_t i = 1; i < count; i++)
		names_differ |= strcmp(main_thread_name(p, family[i]), main_thread_name(p, family[0])) != 0;
	for (size_t i = 0; i < count; i++) {
		const char *command = family[i]->command, *name = main_thread_name(p, family[i]);
		const char *start = without_folder(command);

		if (family[i]->title && *family[i]->title)
			continue;
		if (common > program + WORTH_LEAVING_OUT)
			start = prof_intern_format(p, "%.*s .. %s", (int)(command + program - start), start,
			                           command + common);
		family[i]->title = names_differ && !strstr(command, name)
		                           ? prof_intern_format(p, "%s: %s", name, start)
		                           : prof_intern(p, start);
	}
}

static bool run_same_program(const struct prof_process *a, const struct prof_process *b)
{
	size_t length = strcspn(a->command, " ");

	return length == strcspn(b->command, " ") && strncmp(a->command, b->command, length) == 0;
}

void titles_finish(struct profile *p)
{
	AUTO_FREE struct prof_process **order = prof_alloc(p->process_count, sizeof *order);

	for (uint32_t i = 0; i < p->process_count; i++) {
		order[i] = &p->processes[i];
		if (order[i]->running)
			read_live_title(p, order[i]);
	}
	qsort(order, p->process_count, sizeof *order, compare_commands);
	for (uint32_t first = 0, end = 0; first < p->process_count; first = end) {
		while (end < p->process_count && run_same_program(order[first], order[end]))
			end++;
		title_family(p, order + first, end - first);
	}
}
