#include "src/glibc/restart.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/setup/environment.h"
#include "src/store/store.h"

#include <linux/limits.h>
#include <sys/prctl.h>

/* A restart adds two variables at the environment's end: the tunable, and this one with the value
 * PID:NOTE:LENGTH:NAMEPATH, where LENGTH is that of the process's NAME and PATH is its AT_EXECFN. */
#define MARKER "SOPROF_RESTARTED="
#define TUNABLES "GLIBC_TUNABLES="
#define PROGRAM "/proc/self/exe"

enum {
	NAME_SIZE = 16,
	FIRST_READ = 64 << 10,
	ADDED_SIZE = PATH_MAX + 256,
};

static size_t count_variables(void)
{
	size_t count = 0;

	while (startup.envp[count])
		count++;
	return count;
}

/* Reads a number as glibc reads a tunable, and the colon after it. */
static uint64_t take_number(const char **text)
{
	const char *at = *text;
	unsigned base = at[0] != '0' ? 10 : (at[1] | 0x20) == 'x' ? 16 : 8;
	uint64_t value = 0;

	for (at += base == 16 ? 2 : 0;; at++) {
		unsigned digit = *at <= '9' ? (unsigned)(*at - '0') : (unsigned)((*at | 0x20) - 'a') + 10;

		if (digit >= base)
			break;
		value = value * base + digit;
	}
	*text = at + (*at == ':');
	return value;
}

/* Not startup_value(), which keeps what the kernel gave to an earlier restart. */
static Elf64_auxv_t *path_entry(void)
{
	for (Elf64_auxv_t *entry = startup.auxv; entry->a_type != AT_NULL; entry++)
		if (entry->a_type == AT_EXECFN)
			return entry;
	return NULL;
}

static void restore_names(const char *names, size_t name_length)
{
	char name[NAME_SIZE] = { 0 };

	if (name_length >= NAME_SIZE || name_length > strlen(names))
		return;
	SYS(prctl, PR_SET_NAME, memcpy(name, names, name_length));
	if (path_entry())
		path_entry()->a_un.a_val = (uintptr_t)(names + name_length);
}

/* qemu-user, which runs containers of another CPU, hands over the environment back to front. If the marker
 * went unseen there, the program would start again for ever. */
static void undo_reversal(size_t count)
{
	char **first = startup.envp, **last = first + count - 1;

	while (first < last && !(starts_with(first[0], MARKER) && starts_with(first[1], TUNABLES)))
		first++;
	for (; first < last; first++, last--) {
		char *moved = *first;

		*first = *last;
		*last = moved;
	}
}

uint64_t restart_hide(void)
{
	size_t count = count_variables();

	if (count >= 2 && !starts_with(startup.envp[count - 1], MARKER))
		undo_reversal(count);
	if (count < 2 || !starts_with(startup.envp[count - 1], MARKER))
		return 0;

	const char *at = startup.envp[count - 1] + strlen(MARKER);
	bool is_ours = take_number(&at) == (uint64_t)SYS(getpid); /* else copied from /proc/PID/environ */
	uint64_t note = take_number(&at);
	size_t name_length = take_number(&at);

	if (!is_ours)
		return 0;
	restore_names(at, name_length);
	/* Runtimes that look for the auxiliary vector past the environment find one more entry in it. */
	startup.envp[count - 2] = NULL;
	startup.envp[count - 1] = (char *)AT_IGNORE;
	return note;
}

uint64_t restart_tunable(const char *tunable, uint64_t usual)
{
	const char *at = startup_variable("GLIBC_TUNABLES");

	while (at && (at = strstr(at, tunable))) {
		at += strlen(tunable);
		if (*at == '=') {
			at++;
			usual = take_number(&at);
		}
	}
	return usual;
}

/* Unlike argv, this still has the loader and its options where that was run by hand. */
static long read_command_line(char **bytes)
{
	for (size_t room = FIRST_READ;; room *= 4) {
		int fd = sys_open("/proc/self/cmdline", O_RDONLY, 0);
		size_t size = 0;
		long got = -ENOMEM;

		if (fd < 0)
			return fd;
		*bytes = memory_map(room);
		while (*bytes && (got = SYS(read, fd, *bytes + size, room - size)) > 0)
			size += (size_t)got;
		SYS(close, fd);
		if (size < room)
			return got < 0 ? got : (long)size;
		memory_unmap(*bytes, room);
	}
}

static char **split_arguments(char *bytes, size_t size)
{
	size_t count = 0;

	for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
		count++;

	char **arguments = memory_inherited((count + 1) * sizeof *arguments);

	for (size_t i = 0; arguments && i < count; i++, bytes += strlen(bytes) + 1)
		arguments[i] = bytes;
	return arguments;
}

static void add_field(struct text *text, uint64_t number)
{
	text_add_number(text, number, 10, 0);
	TEXT_ADD(text, ":");
}

static char *make_marker(uint64_t note)
{
	struct text marker = { .bytes = memory_inherited(ADDED_SIZE), .capacity = ADDED_SIZE };
	const char *path = path_entry() ? (const char *)path_entry()->a_un.a_val : "";
	char name[NAME_SIZE] = { 0 };

	if (!marker.bytes)
		return NULL;
	SYS(prctl, PR_GET_NAME, name);
	TEXT_ADD(&marker, MARKER);
	add_field(&marker, (uint64_t)SYS(getpid));
	add_field(&marker, note);
	add_field(&marker, strlen(name));
	TEXT_ADD(&marker, name, path);
	return marker.bytes;
}

/* glibc reads every GLIBC_TUNABLES in turn, so the user's own stays as it is. */
static char **make_environment(const char *tunable, uint64_t value, uint64_t note)
{
	size_t count = count_variables();
	char **environment = memory_inherited((count + 3) * sizeof *environment);
	struct text setting = { .bytes = memory_inherited(ADDED_SIZE), .capacity = ADDED_SIZE };

	if (!environment || !setting.bytes)
		return NULL;
	TEXT_ADD(&setting, TUNABLES, tunable, "=");
	text_add_number(&setting, value, 10, 0);
	memcpy(environment, startup.envp, count * sizeof *environment);
	environment[count] = setting.bytes;
	environment[count + 1] = make_marker(note);
	return environment[count + 1] ? environment : NULL;
}

/* The arguments for PROGRAM. */
static long read_arguments(char ***arguments)
{
	char *command_line = NULL;
	long result = SYS(faccessat, AT_FDCWD, PROGRAM, X_OK);

	if (result == 0)
		result = read_command_line(&command_line);
	if (result <= 0 || !command_line)
		return result < 0 ? result : -ENOENT;
	*arguments = split_arguments(command_line, (size_t)result);
	return *arguments ? 0 : -ENOMEM;
}

long restart_with(const char *tunable, uint64_t value, uint64_t note)
{
	char **arguments;
	long result = read_arguments(&arguments);

	if (result != 0)
		return result;

	char **environment = make_environment(tunable, value, note);

	if (!environment)
		return -ENOMEM;
	store_discard();
	result = SYS(execve, PROGRAM, arguments, environment);
	SAY("cannot execute " PROGRAM
	    " to make room for thread-local data, so this process leaves no profile. ",
	    "Under qemu-user, register the emulator with binfmt_misc");
	return result;
}

/* The kernel puts a script's interpreter, and perhaps one option, before the arguments that exec was given.
 */
static char **arguments_given(const char *path)
{
	char start[2] = { 0 };
	int fd = sys_open(path, O_RDONLY, 0);

	if (fd >= 0) {
		SYS(read, fd, start, sizeof start);
		SYS(close, fd);
	}
	for (int i = 1; memcmp(start, "#!", sizeof start) == 0 && i < startup.argc; i++)
		if (strcmp(startup.argv[i], path) == 0)
			return startup.argv + i;
	return startup.argv;
}

/* No recorder will be there to restore the process's name, so this repeats the exec as it was made. */
void restart_without_recorder(const char *reason)
{
	const char *path = (const char *)startup_value(AT_EXECFN);
	size_t size = environment_copy_size(startup.envp);
	void *room = size ? memory_inherited(size) : NULL;
	bool loader_run_by_hand = !startup_value(AT_BASE);
	char **arguments;

	if (!room)
		return;
	if (path && !loader_run_by_hand && SYS(faccessat, AT_FDCWD, path, X_OK) == 0)
		arguments = arguments_given(path);
	else if (read_arguments(&arguments) == 0)
		path = PROGRAM;
	else
		return;
	SAY(startup.argc ? startup.argv[0] : path, " and its children run unprofiled: ", reason);
	store_discard();
	SYS(execve, path, arguments, environment_drop_recorder(startup.envp, room));
}
