/* libprof/shared/eh-frame.c: the search table, and the headers of CIEs and FDEs. */
#include "libprof/shared/eh-frame.h"

#include "libprof/shared/eh-cursor.h"

enum {
	HEADER_VERSION = 1,
	TABLE_ENCODING = EH_PE_DATAREL | EH_PE_SDATA4,
	TABLE_ENTRY_SIZE = 2 * sizeof(int32_t),
};

/* What a CIE says about its FDEs' layout, beyond what struct eh_fde holds. */
struct fde_layout {
	bool has_augmentation;
	uint8_t lsda_encoding;
};

/* A cursor over the frame's bytes from ADDRESS on, which has failed if that lies outside them. */
static inline struct eh_cursor cursor_at(const struct eh_frame *frame, uintptr_t address)
{
	struct eh_cursor c = { .at = frame->start, .end = frame->end };

	eh_skip(&c, address - (uintptr_t)frame->start);
	return c;
}

bool eh_frame_open(struct eh_frame *frame, const void *header, const void *start, const void *end)
{
	*frame = (struct eh_frame){ .start = start, .end = end, .header = header };
	if (!header || frame->end <= frame->start)
		return false;

	struct eh_cursor c = cursor_at(frame, (uintptr_t)header);
	uint8_t version = eh_u8(&c);
	uint8_t frame_encoding = eh_u8(&c);
	uint8_t count_encoding = eh_u8(&c);
	uint8_t table_encoding = eh_u8(&c);

	if (version != HEADER_VERSION || table_encoding != TABLE_ENCODING || count_encoding & ~EH_PE_FORMAT)
		return false;
	eh_encoded(&c, frame_encoding);

	uint64_t count = eh_encoded(&c, count_encoding);

	if (c.failed || (uintptr_t)c.at % sizeof(int32_t) ||
	    count > (size_t)(c.end - c.at) / TABLE_ENTRY_SIZE)
		return false;
	frame->table = (const void *)c.at;
	frame->count = count;
	return true;
}

size_t eh_frame_rank(const struct eh_frame *frame, uintptr_t pc)
{
	size_t low = 0, high = frame->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (eh_frame_code_at(frame, middle) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The body of the CIE or FDE at ADDRESS. No linker writes the 64-bit form, whose length fails here. */
static inline struct eh_cursor entry_at(const struct eh_frame *frame, uintptr_t address)
{
	struct eh_cursor c = cursor_at(frame, address);
	uint32_t length = eh_u32(&c);

	return eh_take(&c, length);
}

static inline void read_personality(struct eh_cursor *data, struct eh_fde *fde)
{
	uint8_t encoding = eh_u8(data);
	uintptr_t place = encoding & EH_PE_PCREL ? (uintptr_t)data->at : 0;

	fde->personality = place + eh_encoded(data, encoding);
	fde->personality_is_indirect = encoding & EH_PE_INDIRECT;
}

/* LETTERS follow the 'z' and say what DATA holds. */
static inline bool read_augmentation(const uint8_t *letters, struct eh_cursor data, struct eh_fde *fde,
                                     struct fde_layout *layout)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			fde->pointer_encoding = eh_u8(&data);
		else if (*letters == 'L')
			layout->lsda_encoding = eh_u8(&data);
		else if (*letters == 'P')
			read_personality(&data, fde);
		else if (*letters == 'S')
			fde->signal_frame = true;
		else if (*letters != 'B' && *letters != 'G') /* aarch64: the B key, and tagged stack frames */
			return false;
	}
	return !data.failed;
}

static inline bool read_cie(struct eh_cursor c, struct eh_fde *fde, struct fde_layout *layout)
{
	uint32_t id = eh_u32(&c);
	uint8_t version = eh_u8(&c);
	const uint8_t *letters = c.at;

	while (eh_u8(&c))
		continue;
	if (version == 4 && eh_u16(&c) != sizeof(uint64_t)) /* the address size, and no segments */
		return false;
	fde->code_align = (uint32_t)eh_uleb(&c);
	fde->data_align = (int32_t)eh_sleb(&c);

	uint64_t return_register = version == 1 ? eh_u8(&c) : eh_uleb(&c);

	if (c.failed || id != 0 || (version != 1 && version != 3 && version != 4) ||
	    return_register >= EH_REGISTERS)
		return false;
	fde->return_register = (uint8_t)return_register;
	fde->pointer_encoding = EH_PE_ABSPTR;
	fde->signal_frame = fde->personality_is_indirect = false;
	fde->personality = 0;
	*layout = (struct fde_layout){ .has_augmentation = letters[0] != 0, .lsda_encoding = EH_PE_OMIT };
	if (layout->has_augmentation &&
	    (letters[0] != 'z' || !read_augmentation(letters + 1, eh_take(&c, eh_uleb(&c)), fde, layout)))
		return false;
	fde->cie_program = c.at;
	fde->cie_program_end = c.end;
	return true;
}

bool eh_frame_fde_at(const struct eh_frame *frame, size_t index, struct eh_fde *fde)
{
	if (index >= frame->count)
		return false;

	uintptr_t address = (uintptr_t)frame->header + (uintptr_t)(intptr_t)frame->table[2 * index + 1];
	struct eh_cursor c = entry_at(frame, address);
	uintptr_t place = (uintptr_t)c.at;
	uint32_t distance = eh_u32(&c);
	struct fde_layout layout;

	if (distance == 0 || !read_cie(entry_at(frame, place - distance), fde, &layout))
		return false;
	fde->start = eh_pointer(&c, fde->pointer_encoding);
	fde->end = fde->start + eh_encoded(&c, fde->pointer_encoding);
	fde->has_handlers = false;
	if (layout.has_augmentation) {
		struct eh_cursor data = eh_take(&c, eh_uleb(&c));

		if (layout.lsda_encoding != EH_PE_OMIT)
			fde->has_handlers = eh_encoded(&data, layout.lsda_encoding) != 0;
	}
	fde->program = c.at;
	fde->program_end = c.end;
	return !c.failed && fde->start <= fde->end;
}

bool eh_frame_find(const struct eh_frame *frame, uintptr_t pc, struct eh_fde *fde)
{
	size_t rank = eh_frame_rank(frame, pc);

	/* An empty FDE, such as an unreachable function's, can share its address with the one that counts. */
	for (; rank > 0 && eh_frame_fde_at(frame, rank - 1, fde); rank--) {
		if (fde->start != fde->end)
			return fde->start <= pc && pc < fde->end;
	}
	return false;
}
