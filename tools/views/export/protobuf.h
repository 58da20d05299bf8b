/* tools/views/export/protobuf.h: the two wire types of Protocol Buffers that pprof needs. */
#ifndef TOOLS_VIEWS_EXPORT_PROTOBUF_H
#define TOOLS_VIEWS_EXPORT_PROTOBUF_H

#include <stddef.h>
#include <stdint.h>

/* Starts as all zeros; free `bytes` at the end. */
struct message {
	uint8_t *bytes;
	size_t size;
};

/* A bare number: an element of a packed list. */
void message_varint(struct message *m, uint64_t value);

void message_number(struct message *m, unsigned field, uint64_t value);
void message_bytes(struct message *m, unsigned field, const void *bytes, size_t size);

/* Adds INNER, a message or a packed list, as a field, and frees it. */
void message_nest(struct message *m, unsigned field, struct message *inner);

#endif
