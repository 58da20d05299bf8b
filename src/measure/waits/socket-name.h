/* src/measure/waits/socket-name.h: names a socket by the service that it talks to or provides, such as
 * "tcp to 10.0.0.7:5432" or "tcp clients of 127.0.0.1:6379". The other end's port changes with each
 * connection. */
#ifndef SRC_MEASURE_WAITS_SOCKET_NAME_H
#define SRC_MEASURE_WAITS_SOCKET_NAME_H

#include "src/base/text.h"

/* Replaces NAME. False if FD is no socket. ACCEPTED says that it is known to be a server's end. */
bool socket_name(int fd, bool accepted, struct text *name);

#endif
