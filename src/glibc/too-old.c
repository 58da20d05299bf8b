/* src/glibc/too-old.c: the recorder is not tested with loaders before glibc 2.28, so it leaves them alone. */
#include "src/glibc/workarounds.h"

#include "src/base/string.h"
#include "src/base/text.h"
#include "src/glibc/restart.h"
#include "src/objects/symbols.h"

enum {
	OLDEST_MINOR = 28
};

/* Up to 2.33 the loader's file is named after its version. A copy may not be, but the symbol came in 2.27. */
static bool is_too_old(struct object *loader)
{
	static const char prefix[] = "ld-2.";
	const char *name = file_name_of(loader->path);

	if (!starts_with(name, prefix))
		return !symbol_find(loader, "_dl_exception_create");
	name += strlen(prefix);
	return text_take_number(&name) < OLDEST_MINOR;
}

void too_old_leave(struct object *loader)
{
	if (is_too_old(loader))
		restart_without_recorder(
		        "its glibc is older than 2.28; run it on a newer system or in a container");
}
