#include "src/base/text.h"

#include "src/base/string.h"
#include "src/base/sys.h"

#include <signal.h>
#include <sys/uio.h>
#include <time.h>

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
	size_t room = text->capacity - text->length - 1;

	if (count > room) {
		count = room;
		text->cut = true;
	}
	memcpy(text->bytes + text->length, bytes, count);
	text->length += count;
	text->bytes[text->length] = '\0';
}

void text_add_list(struct text *text, const char *const *strings)
{
	for (; *strings; strings++)
		text_add_bytes(text, *strings, strlen(*strings));
}

void text_add_number(struct text *text, uint64_t number, unsigned base, unsigned width)
{
	char digits[24];
	size_t count = 0;

	do {
		digits[sizeof digits - ++count] = "0123456789abcdef"[number % base];
		number /= base;
	} while ((number || count < width) && count < sizeof digits);
	text_add_bytes(text, digits + sizeof digits - count, count);
}

uint64_t text_take_number(const char **text)
{
	uint64_t number = 0;

	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (uint64_t)(**text - '0');
	return number;
}

static void discard_signal(int signal)
{
	uint64_t set = 1ULL << (signal - 1);
	struct timespec now = { 0 };

	SYS(rt_sigtimedwait, &set, NULL, &now, sizeof set);
}

static struct identity {
	uint64_t device, inode;
	bool known;
} first_stderr;

static struct identity identify_stderr(void)
{
	struct stat status = { 0 };

	SYS(fstat, 2, &status);
	return (struct identity){ status.st_dev, status.st_ino, true };
}

void say_start(void)
{
	if (!first_stderr.known)
		first_stderr = identify_stderr();
}

static bool has_stderr(void)
{
	struct identity now = identify_stderr();

	say_start();
	return now.device == first_stderr.device && now.inode == first_stderr.inode;
}

bool say_list(const char *const *strings)
{
	struct iovec parts[14];
	size_t count = 0;

	if (!has_stderr())
		return false;
	parts[count++] = (struct iovec){ "soprof: ", 8 };
	for (; *strings && count < ARRAY_SIZE(parts) - 1; strings++)
		parts[count++] = (struct iovec){ (char *)*strings, strlen(*strings) };
	parts[count++] = (struct iovec){ "\n", 1 };

	uint64_t mask = sys_block_signals();
	long result = SYS(writev, 2, parts, count);

	if (result == -EPIPE || result == -EFBIG)
		discard_signal(result == -EPIPE ? SIGPIPE : SIGXFSZ);
	sys_restore_signals(mask);
	return result > 0;
}
