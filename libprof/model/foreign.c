/* Functions that are not machine code in a file. */
#include <string.h>

#include "libprof/model/store.h"

/* No file's code is linked this high. */
static const uint64_t FIRST_MADE_UP_ADDRESS = 1ULL << 48;

const char *prof_language_name(enum prof_language language)
{
	static const char *const names[] = {
		[PROF_NATIVE] = "native", [PROF_PYTHON] = "python", [PROF_JIT] = "jit"
	};

	return names[language];
}

bool prof_is_gil(const struct prof_function *function)
{
	return function->language == PROF_PYTHON && !function->file &&
	       strcmp(function->symbol, SP_GIL_FUNCTION) == 0;
}

const char *prof_module_file(const char *path)
{
	const char *name = basename(path);
	const char *slash = name > path && strncmp(name, "__", 2) == 0
	                            ? memrchr(path, '/', (size_t)(name - 1 - path))
	                            : NULL;

	return slash ? slash + 1 : name;
}

static bool is_installed(const char *file)
{
	return !file[0] || strstr(file, "/site-packages/") || strstr(file, "/dist-packages/") ||
	       strstr(file, "/lib/python3") || strstr(file, "/lib64/python3") ||
	       strncmp(file, "<frozen ", strlen("<frozen ")) == 0;
}

static uint32_t library_of(struct profile *p, enum prof_language language)
{
	struct prof_library python = { .name = SP_PYTHON_LIBRARY,
		                       .flags = SP_LIBRARY_ANONYMOUS | SP_LIBRARY_PYTHON },
	                    jit = { .name = SP_JIT_LIBRARY, .flags = SP_LIBRARY_ANONYMOUS | SP_LIBRARY_JIT };

	return prof_add_library(p, language == PROF_JIT ? &jit : &python);
}

uint32_t prof_add_foreign(struct profile *p, enum prof_language language, const char *name, const char *file,
                          uint32_t line)
{
	const char *key =
	        prof_intern_format(p, "%d %zu %s%s", language, strlen(name), name, file ? file : "");
	uint32_t index = index_map_intern(&p->store->foreign, (uintptr_t)key, line, p->function_count);

	if (index != p->function_count)
		return index;
	prof_add_function(p, library_of(p, language), FIRST_MADE_UP_ADDRESS + index, 0, 0);
	prof_add_name(p, index, name);
	prof_set_watched(p, index, language == PROF_JIT ? "it is generated code" : "it is Python code");

	struct prof_function *f = &p->functions[index];

	f->language = language;
	f->file = file && file[0] ? prof_intern(p, file) : NULL;
	f->line = line;
	f->installed = file && is_installed(file);
	p->has_python |= language == PROF_PYTHON;
	return index;
}

uint32_t prof_add_interpreter(struct profile *p)
{
	uint32_t function = prof_add_function(p, library_of(p, PROF_PYTHON), 0, 0, 0);

	prof_add_name(p, function, "<interpreter>");
	prof_set_watched(p, function, "it stands for the Python interpreter's own code");
	return function;
}
