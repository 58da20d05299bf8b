#include "src/measure/waits/io.h"

#include "src/base/memory.h"
#include "src/store/process.h"
#include "src/store/store.h"

#include <sys/socket.h>

struct io {
	struct trie node; /* by file and function */
	struct sp_io *record;
};

void io_track_descriptors(const struct finished_syscall *call)
{
	unsigned first = (unsigned)call->arguments[0], second = (unsigned)call->arguments[1];

	if (call->effect == FORGETS_0)
		files_forget(first, first);
	else if (call->result < 0)
		return;
	else if (call->effect == FORGETS_RESULT)
		files_forget((unsigned)call->result, (unsigned)call->result);
	else if (call->effect == ACCEPTS)
		files_note_accepted((int)call->result);
	else if (call->effect == FORGETS_1)
		files_forget(second, second);
	else if (call->effect == FORGETS_0_TO_1)
		files_forget(first, second);
}

static struct io *add_io(struct thread *thread, const struct file *file, const struct function *function)
{
	struct io *io = memory_per_process(sizeof *io);
	sp_ref ref;

	if (!io || !(io->record = store_add(sizeof *io->record, SP_LOST_WAITS, &ref)))
		return NULL;
	io->record->thread = thread->ref;
	io->record->file = file->ref;
	io->record->function = function->ref;
	store_finish(io->record, SP_IO, 0);
	return trie_add(&thread->ios, &io->node, (uintptr_t)file, (uintptr_t)function);
}

/* A child of vfork shares the recorder's memory, but has descriptors of its own. */
static struct file *ask_for_file(struct thread *thread, int fd)
{
	uint64_t signals = sys_block_signals_if_room();

	if (signals == SYS_SIGNALS_UNCHANGED) {
		store_lose(SP_LOST_WAITS);
		return NULL;
	}
	struct stack *room = process_is_caller() ? stack_borrow(thread) : NULL;
	struct file *file = room ? file_find(fd, (char *)room->functions) : NULL;

	stack_return(room);
	sys_restore_signals(signals);
	return file;
}

__attribute__((noinline)) static struct io *find_io(struct thread *thread, struct known_stack *stack, int fd)
{
	struct file *file = file_known_for(fd);

	if (!file && !(file = ask_for_file(thread, fd)))
		return NULL;
	struct io *io = trie_find(&thread->ios, (uintptr_t)file, (uintptr_t)stack->owner);

	return stack->io = io ? io : add_io(thread, file, stack->owner);
}

static void add_transfer(struct thread *thread, struct known_stack *stack, int fd, bool reads, uint64_t bytes,
                         uint64_t ticks)
{
	struct io *io = stack->io;

	if ((!io || io->node.key[0] != (uintptr_t)file_known_for(fd)) && !(io = find_io(thread, stack, fd)))
		return;
	arch_add_local(reads ? &io->record->reads : &io->record->writes, 1);
	arch_add_local(reads ? &io->record->bytes_read : &io->record->bytes_written, bytes);
	arch_add_local(&io->record->ticks, ticks);
}

static uint64_t bytes_moved(const struct finished_syscall *call)
{
	const struct mmsghdr *messages = (const struct mmsghdr *)call->arguments[1];
	uint64_t bytes = 0;

	if (call->effect != READS_MESSAGES && call->effect != WRITES_MESSAGES)
		return call->result > 0 ? (uint64_t)call->result : 0;
	for (long i = 0; i < call->result; i++)
		bytes += messages[i].msg_len;
	return bytes;
}

void io_count(struct thread *thread, struct known_stack *stack, const struct finished_syscall *call)
{
	const uintptr_t *arguments = call->arguments;
	enum syscall_effect effect = call->effect;
	uint64_t bytes = bytes_moved(call);

	if (UNLIKELY(call->result == -EBADF))
		return;
	if (LIKELY(effect < COPIES_1_TO_0)) {
		add_transfer(thread, stack, (int)arguments[0], effect == READS_0 || effect == READS_MESSAGES,
		             bytes, call->ticks);
		return;
	}
	add_transfer(thread, stack, (int)arguments[effect == COPIES_1_TO_0], true, bytes, call->ticks / 2);
	add_transfer(thread, stack, (int)arguments[effect - COPIES_1_TO_0], false, bytes, call->ticks / 2);
}
