/* A library that runs the recorder's frame walker inside Python, far more often than the kernel's CPU timers
 * allow. Each stack goes to a buffer, as one line of "name@file@first@line;" from the
 * innermost frame outwards. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "src/arch/unwind.h"
#include "src/python/code.h"

extern char PyCode_Type[], PyUnicode_Type[], PyBytes_Type[];

static struct python python;
static struct python_frames frames;
static struct code_batch batch;
static char bytes[64 << 20];
static struct text output = { .bytes = bytes, .capacity = sizeof bytes };
static uintptr_t stack_end;
static timer_t timer;

long epoch; /* the script's count of the code that it has made; each line starts with it */

static void add_frame(const struct python_frame *frame)
{
	size_t offset;
	const struct python_code *code = python_code_of(python.layout, &batch, frame, &offset);

	if (!code)
		return;
	text_add_python(&output, code->name);
	TEXT_ADD(&output, "@");
	text_add_python(&output, code->file);
	TEXT_ADD(&output, "@");
	text_add_number(&output, code->lines.first_line, 10, 1);
	TEXT_ADD(&output, "@");
	text_add_number(&output, python_line_at(python.layout->line_format, code->lines, offset), 10, 1);
	TEXT_ADD(&output, ";");
}

static void walk(uintptr_t sp)
{
	python_walk(python.layout, &frames, sp, stack_end);
	text_add_number(&output, (uint64_t)epoch, 10, 1);
	TEXT_ADD(&output, " ");
	for (size_t i = 0, end = 0; i < frames.count; i++) {
		if (i == end)
			end += python_read_codes(&python, &batch, frames.at + i, frames.count - i);
		add_frame(&frames.at[i]);
	}
	TEXT_ADD(&output, "\n");
}

/* Set anew each time, so that the script gets on however slow the walk is. */
static void wait_for_next(void)
{
	timer_settime(timer, 0,
	              &(struct itimerspec){ .it_value.tv_nsec = 20000 + (long)(output.length % 20000) },
	              NULL);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	struct registers registers;

	arch_registers_from_signal(&registers, context);
	walk(registers.value[ARCH_DWARF_SP]);
	wait_for_next();
}

int prepare(unsigned minor)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;

	python = (struct python){ python_layout_of(minor), (uintptr_t)PyCode_Type, (uintptr_t)PyUnicode_Type,
		                  (uintptr_t)PyBytes_Type };
	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &low, &size);
	stack_end = (uintptr_t)low + size;
	return python.layout != NULL;
}

void start(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
		                  .sigev_signo = SIGPROF,
		                  ._sigev_un._tid = (int)syscall(SYS_gettid) };

	sigaction(SIGPROF,
	          &(struct sigaction){ .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART },
	          NULL);
	timer_create(CLOCK_MONOTONIC, &event, &timer);
	wait_for_next();
}

const char *stop(void)
{
	signal(SIGPROF, SIG_IGN);
	timer_delete(timer);
	return bytes;
}

/* Walks once with the word at ADDRESS replaced by VALUE. */
const char *walk_damaged(uintptr_t *address, uintptr_t value)
{
	uintptr_t old = *address;

	output.length = 0;
	*address = value;
	walk((uintptr_t)__builtin_frame_address(0));
	*address = old;
	return bytes;
}

/* The address of each word that the last walk copied to find its frames. */
size_t words_used(uintptr_t *addresses, size_t room)
{
	size_t count = 0;

	for (size_t i = 0; i < frames.copies.count; i++)
		for (size_t at = 0;
		     frames.copies.used[i] && at < frames.copies.pieces[i].size && count < room; at += 8)
			if (word_at(frames.copies.bytes, frames.copies.offsets[i] + at))
				addresses[count++] = frames.copies.pieces[i].address + at;
	return count;
}

unsigned line_at(const uint8_t *table, size_t size, unsigned first_line, size_t offset)
{
	return python_line_at(python.layout->line_format, (struct line_table){ table, size, first_line },
	                      offset);
}
