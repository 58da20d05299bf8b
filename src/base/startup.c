#include "src/base/startup.h"

#include "src/base/string.h"

enum {
	VALUE_TYPES = 64
};

struct startup startup;
static uintptr_t values[VALUE_TYPES];

/* glibc's loader passes a constructor the arguments of main. */
__attribute__((constructor(101))) static void remember_arguments(int argc, char **argv, char **envp)
{
	char **end = envp;

	/* The copy in the program's namespace may see an environment that setenv has moved. */
	if (envp != argv + argc + 1)
		return;
	while (*end)
		end++;
	startup = (struct startup){ argc, argv, envp, (Elf64_auxv_t *)(end + 1), 0, false };
	for (const Elf64_auxv_t *entry = startup.auxv; entry->a_type != AT_NULL; entry++)
		if (entry->a_type < VALUE_TYPES)
			values[entry->a_type] = entry->a_un.a_val;
	startup.page_size = startup_value(AT_PAGESZ);

	const char *auditors = startup_variable("LD_AUDIT");

	startup.other_auditors = !auditors || strchr(auditors, ':');
}

const char *startup_variable(const char *name)
{
	size_t length = strlen(name);

	for (char **entry = startup.envp; *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}

uintptr_t startup_value(uint64_t type)
{
	return type < VALUE_TYPES ? values[type] : 0;
}
