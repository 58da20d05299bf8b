#include "src/setup/debugger.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"

bool debugger_attached;

static char *read_start(const char *path, char *buffer, size_t size)
{
	int fd = sys_open(path, O_RDONLY, 0);
	long length = fd < 0 ? 0 : SYS(read, fd, buffer, size - 1);

	if (fd >= 0)
		SYS(close, fd);
	buffer[length > 0 ? length : 0] = '\0';
	return buffer;
}

static bool is_traced_by_debugger(void)
{
	static const char field[] = "\nTracerPid:\t";
	char buffer[320], path[40];
	struct text text = TEXT_IN(path);
	const char *tracer = strstr(read_start("/proc/self/status", buffer, sizeof buffer), field);

	if (!tracer || *(tracer += sizeof field - 1) == '0' || !strchr(tracer, '\n'))
		return false;
	TEXT_ADD(&text, "/proc/");
	text_add_bytes(&text, tracer, (size_t)(strchr(tracer, '\n') - tracer));
	TEXT_ADD(&text, "/comm");
	read_start(path, buffer, sizeof buffer);
	return strstr(buffer, "gdb") || strstr(buffer, "lldb");
}

void debugger_detect(void)
{
	const char *preloaded = startup_variable("LD_PRELOAD");

	debugger_attached = is_traced_by_debugger() || (preloaded && strstr(preloaded, "/vgpreload_core"));
	sys_stack_is_watched = debugger_attached;
}
