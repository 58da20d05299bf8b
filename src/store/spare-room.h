/* src/store/spare-room.h: gives back the room that a process set aside in its profile before it gave up its
 * rights. It cannot do that itself, so it leaves its name in a hidden folder beside the profile, and a later
 * process of the run on the same host cuts the file. Needs the recorder's lock. */
#ifndef SRC_STORE_SPARE_ROOM_H
#define SRC_STORE_SPARE_ROOM_H

#include <stddef.h>
#include <stdint.h>

/* PROFILE, the caller's, has room to spare. The caller must hold its flock. */
void spare_room_announce(const char *profile);

/* Cuts the profiles beside PROFILE whose processes have ended, looking at no more than MOST. */
void spare_room_reclaim(const char *profile, size_t most);

/* Where the records in SIZE BYTES end. One starts at AT. */
size_t records_end(const uint8_t *bytes, size_t at, size_t size);

#endif
