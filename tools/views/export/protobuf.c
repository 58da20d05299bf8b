#include "tools/views/export/protobuf.h"

#include <stdlib.h>

#include "libprof/util/memory.h"

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
	WIRE_TYPE_BITS = 3,
	VARINT_BITS = 7,
	VARINT_MORE = 1 << VARINT_BITS,
};

void message_varint(struct message *m, uint64_t value)
{
	for (; value >= VARINT_MORE; value >>= VARINT_BITS)
		*PROF_APPEND(m->bytes, m->size) = (uint8_t)(value | VARINT_MORE);
	*PROF_APPEND(m->bytes, m->size) = (uint8_t)value;
}

void message_number(struct message *m, unsigned field, uint64_t value)
{
	message_varint(m, field << WIRE_TYPE_BITS | WIRE_VARINT);
	message_varint(m, value);
}

void message_bytes(struct message *m, unsigned field, const void *bytes, size_t size)
{
	message_varint(m, field << WIRE_TYPE_BITS | WIRE_BYTES);
	message_varint(m, size);
	for (size_t i = 0; i < size; i++)
		*PROF_APPEND(m->bytes, m->size) = ((const uint8_t *)bytes)[i];
}

void message_nest(struct message *m, unsigned field, struct message *inner)
{
	message_bytes(m, field, inner->bytes, inner->size);
	free(inner->bytes);
	*inner = (struct message){ 0 };
}
