/* A range is listed in the bucket of each megabyte that it touches, so a look-up stays short among thousands
 * of libraries. An entry is never unlinked, only emptied and used again. */
#include "src/objects/places.h"

#include "src/base/memory.h"
#include "src/base/sys.h"

enum {
	BUCKET_SHIFT = 20,
	BUCKETS = 512,
};

struct place_entry {
	struct place_entry *next_in_bucket, *next_of_object;
	struct address_range range; /* an end of 0 marks a free entry */
	struct place place;
};

static struct place_entry *buckets[BUCKETS];

static struct place_entry *free_entry(struct place_entry **bucket)
{
	struct place_entry *entry = *bucket;

	while (entry && entry->range.end)
		entry = entry->next_in_bucket;
	if (!entry && (entry = memory_inherited(sizeof *entry))) {
		entry->next_in_bucket = *bucket;
		PUBLISH(*bucket, entry);
	}
	return entry;
}

static void remove_entries_until(struct object *object, const struct place_entry *kept)
{
	for (struct place_entry *entry; (entry = object->places) != kept;) {
		object->places = entry->next_of_object;
		PUBLISH(entry->range.end, 0);
	}
}

bool objects_add_place(struct address_range range, struct place place)
{
	const struct place_entry *earlier = place.object->places;
	uintptr_t first = range.start >> BUCKET_SHIFT, last = (range.end - 1) >> BUCKET_SHIFT;

	for (uintptr_t i = first; i <= last && i < first + BUCKETS; i++) {
		struct place_entry *entry = free_entry(&buckets[i % BUCKETS]);

		if (!entry) {
			remove_entries_until(place.object, earlier);
			return false;
		}
		entry->place = place;
		entry->range.start = range.start;
		PUBLISH(entry->range.end, range.end);
		entry->next_of_object = place.object->places;
		place.object->places = entry;
	}
	return true;
}

bool objects_add_segments(struct object *object)
{
	const struct place place = { object, NULL };
	struct address_range adjoining = { 0 };
	bool added = true;

	for (size_t i = 0; i < object->segment_count && added; i++) {
		const Elf64_Phdr *segment = &object->segments[i];
		struct address_range pages = object_segment_pages(object, segment);

		if (segment->p_type != PT_LOAD || !segment->p_memsz)
			continue;
		if (adjoining.end && pages.start >= adjoining.start && pages.start <= adjoining.end) {
			adjoining.end = larger(adjoining.end, pages.end);
			continue;
		}
		added = !adjoining.end || objects_add_place(adjoining, place);
		adjoining = pages;
	}
	if (added && adjoining.end && objects_add_place(adjoining, place))
		return true;
	objects_remove_places(object);
	return false;
}

void objects_remove_places(struct object *object)
{
	remove_entries_until(object, NULL);
}

struct place objects_place_at(uintptr_t address)
{
	const struct place_entry *entry = LOAD(buckets[(address >> BUCKET_SHIFT) % BUCKETS]);

	for (; entry; entry = entry->next_in_bucket)
		if (address < LOAD(entry->range.end) && address >= entry->range.start)
			return entry->place;
	return (struct place){ 0 };
}
