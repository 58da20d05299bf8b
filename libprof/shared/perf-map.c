#include "libprof/shared/perf-map.h"

enum {
	FILE_TIME_STEP_NS = 1000000000 /* on the coarsest file systems */
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static int digit_value(char c)
{
	return c >= '0' && c <= '9' ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

/* Takes a number and the blanks after it. */
static bool take_number(const char **text, uint64_t *number)
{
	const char *first = *text + ((*text)[0] == '0' && ((*text)[1] | 32) == 'x' ? 2 : 0), *at = first;

	for (*number = 0; digit_value(*at) >= 0 && !(*number >> 60); at++)
		*number = *number << 4 | (uint64_t)digit_value(*at);
	if (at == first || !is_blank(*at))
		return false;
	while (is_blank(*at))
		at++;
	*text = at;
	return true;
}

size_t perf_map_rank(const uint64_t *addresses, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (addresses[middle] < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static void end_line(struct perf_map_reader *reader)
{
	const char *text = reader->line;
	uint64_t start, size;

	while (reader->length && is_blank(reader->line[reader->length - 1]))
		reader->length--;
	reader->line[reader->length] = 0;
	reader->length = 0;
	while (is_blank(*text))
		text++;
	if (!take_number(&text, &start) || !take_number(&text, &size) || !*text || size > UINT32_MAX ||
	    start + size < start)
		return;

	size_t first = perf_map_rank(reader->addresses, reader->count, start);

	if (first < reader->count && reader->addresses[first] - start < size)
		reader->found(reader->context, &(struct perf_map_entry){ start, (uint32_t)size, text });
}

void perf_map_feed(struct perf_map_reader *reader, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '\n')
			end_line(reader);
		else if (reader->length < PERF_MAP_LINE_MAX)
			reader->line[reader->length++] = bytes[i];
	}
}

static void sift_down(uint64_t *heap, size_t count, size_t at, uint64_t value)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1] > heap[child];
		if (heap[child] <= value)
			break;
		heap[at] = heap[child];
	}
	heap[at] = value;
}

/* The recorder has no qsort. */
void perf_map_sort(uint64_t *addresses, size_t count)
{
	for (size_t i = count / 2; i-- > 0;)
		sift_down(addresses, count, i, addresses[i]);
	while (count-- > 1) {
		uint64_t last = addresses[count];

		addresses[count] = addresses[0];
		sift_down(addresses, count, 0, last);
	}
}

const char *perf_map_objection(uint32_t owner, uint64_t size, uint64_t written_ns, uint32_t user,
                               uint64_t start_ns)
{
	if (owner != user)
		return "it belongs to another user";
	if (written_ns + FILE_TIME_STEP_NS < start_ns)
		return "it is older than the process";
	return size > PERF_MAP_SIZE_MAX ? "it is larger than 256 MB" : NULL;
}
