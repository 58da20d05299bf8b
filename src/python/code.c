#include "src/python/code.h"

#include "src/base/string.h"
#include "src/base/sys.h"

/* The objects that a code object points to. */
enum part {
	NAME,
	FILE_NAME,
	LINES,
	PARTS
};

enum {
	CODE_UNIT = 2,
	ESCAPED_BYTES =
	        0xdc00, /* bytes of a file's name that could not be decoded lie from 0x80 above this */
};

static uint8_t *slot_of(struct code_batch *batch, uintptr_t address)
{
	uint8_t i = (uint8_t)(address * 0x9e3779b97f4a7c15ULL >> 56);

	_Static_assert(sizeof batch->slots == 1 << 8, "the index wraps by itself");
	while (batch->slots[i] && batch->codes[batch->slots[i] - 1].address != address)
		i++;
	return &batch->slots[i];
}

static size_t choose_codes(struct code_batch *batch, const struct python_frame *frames, size_t count)
{
	batch->count = 0;
	memset(batch->slots, 0, sizeof batch->slots);
	for (size_t i = 0; i < count; i++) {
		uint8_t *slot = slot_of(batch, frames[i].code);

		if (*slot)
			continue;
		if (batch->count == CODES_IN_BATCH)
			return i;
		batch->codes[batch->count++].address = frames[i].code;
		*slot = (uint8_t)batch->count;
	}
	return count;
}

/* Freeing an object leaves its count of references 0, or puts a pointer there. */
static bool is_live(const uint8_t *object, uintptr_t type)
{
	return word_at(object, PYTHON_OBJECT_TYPE) == type && int_at(object, 0) &&
	       !(uint16_t)int_at(object, 4);
}

static void read_structures(const struct python *python, struct code_batch *batch)
{
	const struct python_layout *layout = python->layout;
	const uint8_t parts[PARTS] = { layout->code.name, layout->code.file, layout->code.lines };
	size_t size = larger(layout->code.lines + sizeof(uintptr_t), layout->code.bytecode);

	for (size_t i = 0; i < batch->count; i++)
		batch->pieces[i] = (struct piece){ batch->codes[i].address, size };
	peek_pieces(batch->bytes, batch->pieces, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		struct python_code *code = &batch->codes[i];
		const uint8_t *copy = batch->bytes + i * size;

		code->sound = is_live(copy, python->code_type);
		code->resumes = int_at(copy, layout->code.flags) & PYTHON_CODE_RESUMES;
		code->lines.first_line = int_at(copy, layout->code.first_line);
		if (layout->index_unit) {
			code->bytecode =
			        (struct piece){ word_at(copy, layout->code.bytecode) + PYTHON_BYTES_DATA, 0 };
		} else {
			code->bytecode = (struct piece){ code->address + layout->code.bytecode,
				                         CODE_UNIT * word_at(copy, PYTHON_OBJECT_SIZE) };
			code->prologue_size = CODE_UNIT * (size_t)int_at(copy, layout->code.first_traceable);
		}
		/* Any readable address will do for code that is not sound. */
		for (size_t part = 0; part < PARTS; part++)
			batch->pieces[PARTS * i + part] =
			        (struct piece){ code->sound ? word_at(copy, parts[part]) : python->code_type,
				                PYTHON_OBJECT_HEAD };
	}
}

/* Turns PIECE from an object's head into SIZE bytes at OFFSET in it, and gives the place of their copy. */
static const uint8_t *plan(struct code_batch *batch, size_t *used, struct piece *piece, size_t offset,
                           size_t size)
{
	*piece = (struct piece){ piece->address + offset, round_up(size, sizeof(uint64_t)) };
	*used += piece->size;
	return batch->bytes + *used - piece->size;
}

static bool is_string(const struct python *python, const uint8_t *head)
{
	unsigned state = head[PYTHON_STRING_STATE], width = state >> PYTHON_STRING_WIDTH_SHIFT & 7;

	return is_live(head, python->string_type) && state & PYTHON_STRING_COMPACT &&
	       (width == 1 || width == 2 || width == 4);
}

static struct python_string plan_string(const struct python_layout *layout, struct code_batch *batch,
                                        size_t *used, size_t index)
{
	const uint8_t *head = batch->heads[index];
	unsigned state = head[PYTHON_STRING_STATE];
	uint32_t length = (uint32_t)smaller(word_at(head, PYTHON_OBJECT_SIZE), PYTHON_STRING_MAX);
	uint32_t width = state >> PYTHON_STRING_WIDTH_SHIFT & 7;
	size_t data = state & PYTHON_STRING_ASCII ? layout->string.ascii_data : layout->string.wide_data;

	return (struct python_string){ plan(batch, used, &batch->pieces[index], data, (size_t)length * width),
		                       length, width };
}

static void plan_parts(const struct python *python, struct code_batch *batch)
{
	size_t used = 0;

	for (size_t i = 0, first = 0; i < batch->count; i++, first += PARTS) {
		struct python_code *code = &batch->codes[i];
		const uint8_t *lines = batch->heads[first + LINES];

		code->sound = code->sound && is_string(python, batch->heads[first + NAME]) &&
		              is_string(python, batch->heads[first + FILE_NAME]) &&
		              is_live(lines, python->bytes_type) &&
		              sizeof batch->bytes - used >= 2 * sizeof(uint32_t) * PYTHON_STRING_MAX;
		if (!code->sound) {
			for (size_t part = 0; part < PARTS; part++)
				batch->pieces[first + part] = (struct piece){ 0 };
			continue;
		}
		code->name = plan_string(python->layout, batch, &used, first + NAME);
		code->file = plan_string(python->layout, batch, &used, first + FILE_NAME);

		/* A huge table is left out: the other frames need room too. */
		size_t size = word_at(lines, PYTHON_OBJECT_SIZE);

		code->lines.size = size < (sizeof batch->bytes - used) / 4 * 3 ? size : 0;
		code->lines.bytes = plan(batch, &used, &batch->pieces[first + LINES], PYTHON_BYTES_DATA,
		                         code->lines.size);
		if (code->lines.size != size)
			code->lines.bytes = NULL;
	}
}

/* BYTES are aligned, and padded with whatever followed them. */
static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t size)
{
	size_t words = size / sizeof hash, rest = size % sizeof hash;

	hash = sp_checksum_add(sp_checksum_step(hash, size), (const uint64_t *)bytes, words);
	return rest ? sp_checksum_step(hash, word_at(bytes, size - rest) << 8 * (sizeof hash - rest)) : hash;
}

static uint64_t hash_string(uint64_t hash, struct python_string string)
{
	return hash_bytes(hash + string.width, string.bytes, (size_t)string.length * string.width);
}

size_t python_read_codes(const struct python *python, struct code_batch *batch,
                         const struct python_frame *frames, size_t count)
{
	count = choose_codes(batch, frames, count);
	read_structures(python, batch);
	peek_pieces(batch->heads, batch->pieces, PARTS * batch->count);
	plan_parts(python, batch);

	bool whole = peek_pieces(batch->bytes, batch->pieces, PARTS * batch->count);

	for (struct python_code *code = batch->codes; code < batch->codes + batch->count; code++) {
		if (!(code->sound &= whole))
			continue;
		code->function_hash = hash_string(
		        hash_string(sp_checksum_step(0, code->lines.first_line), code->name), code->file);
		code->hash = hash_bytes(code->function_hash, code->lines.bytes, code->lines.size);
	}
	return count;
}

const struct python_code *python_code_of(const struct python_layout *layout, struct code_batch *batch,
                                         const struct python_frame *frame, size_t *offset)
{
	const struct python_code *code = &batch->codes[*slot_of(batch, frame->code) - 1];

	*offset = layout->index_unit ? frame->position : frame->position - code->bytecode.address;
	if (!code->sound)
		return NULL;
	/* Python's own tracebacks leave out a frame that is still in its prologue. */
	return layout->index_unit || (*offset < code->bytecode.size &&
	                              (frame->in_generator || *offset >= code->prologue_size))
	               ? code
	               : NULL;
}

static size_t encode(char *bytes, uint32_t character)
{
	size_t size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

	if (character < 0x80 || character - (ESCAPED_BYTES + 0x80) < 0x80) {
		bytes[0] = (char)(character ? character : '?');
		return 1;
	}
	for (size_t i = size - 1; i > 0; i--, character >>= 6)
		bytes[i] = (char)(0x80 | (character & 0x3f));
	bytes[0] = (char)(0xf00 >> size | character);
	return size;
}

void text_add_python(struct text *text, struct python_string string)
{
	for (size_t i = 0; i < string.length; i++) {
		uint32_t character = 0;
		char bytes[4];

		memcpy(&character, string.bytes + i * string.width, string.width);
		text_add_bytes(text, bytes, encode(bytes, character));
	}
}
