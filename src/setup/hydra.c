#include "src/setup/hydra.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"

enum {
	READ_SIZE = 4096,
	GENERATIONS_MAX = 32,
};

/* Reads the start of /proc/PID/NAME, and ends it with two NULs. */
static bool read_about(uint64_t pid, const char *name, char *buffer)
{
	char bytes[48];
	struct text path = TEXT_IN(bytes);

	TEXT_ADD(&path, "/proc/");
	text_add_number(&path, pid, 10, 0);
	TEXT_ADD(&path, "/", name);

	int fd = sys_open(path.bytes, O_RDONLY, 0);

	if (fd < 0)
		return false;
	memset(buffer, 0, READ_SIZE);
	SYS(read, fd, buffer, READ_SIZE - 2);
	SYS(close, fd);
	return true;
}

static uint64_t parent_of(uint64_t pid, char *buffer)
{
	static const char label[] = "\nPPid:\t";
	const char *at = read_about(pid, "status", buffer) ? strstr(buffer, label) : NULL;

	if (!at)
		return 0;
	at += strlen(label);
	return text_take_number(&at);
}

static const char *control_port_in(const char *arguments)
{
	if (!starts_with(file_name_of(arguments), "hydra_pmi_proxy"))
		return NULL;
	for (const char *at = arguments; *at; at += strlen(at) + 1)
		if (strcmp(at, "--control-port") == 0)
			return at + strlen(at) + 1;
	return NULL;
}

/* Each host's ranks descend from a proxy, whose command line tells it where mpiexec listens. */
void hydra_name_job(struct job *job)
{
	char *buffer = memory_map(READ_SIZE);
	uint64_t pid = (uint64_t)SYS(getppid);

	for (unsigned i = 0; buffer && pid && i < GENERATIONS_MAX; i++) {
		const char *port = read_about(pid, "cmdline", buffer) ? control_port_in(buffer) : NULL;

		if (port) {
			job_name_after(job, port);
			break;
		}
		pid = parent_of(pid, buffer);
	}
	memory_unmap(buffer, READ_SIZE);
}
