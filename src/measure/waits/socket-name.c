#include "src/measure/waits/socket-name.h"

#include "src/base/string.h"
#include "src/base/sys.h"

#include <netinet/in.h>
#include <sys/socket.h>
/* <sys/un.h> would bring in <string.h>. */
#include <linux/un.h>

struct endpoint {
	union {
		sa_family_t family;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
	};
	socklen_t size; /* 0 if there is none */
};

static void read_endpoint(long call, int fd, struct endpoint *end)
{
	*end = (struct endpoint){ .size = sizeof end->local };
	if (sys_call(call, fd, (long)end, (long)&end->size, 0, 0, 0) != 0)
		end->size = 0;
}

static unsigned port_of(const struct endpoint *end)
{
	return __builtin_bswap16(end->v4.sin_port);
}

static void add_ipv4(struct text *name, const uint8_t *bytes)
{
	for (int i = 0; i < 4; i++) {
		TEXT_ADD(name, i ? "." : "");
		text_add_number(name, bytes[i], 10, 0);
	}
}

/* The first run of zeros is left out. */
static void add_ipv6(struct text *name, const uint16_t *groups)
{
	int gap = 0, after_gap;

	while (gap < 8 && groups[gap])
		gap++;
	for (after_gap = gap; after_gap < 8 && !groups[after_gap];)
		after_gap++;
	TEXT_ADD(name, "[");
	for (int i = 0; i < 8; i++) {
		TEXT_ADD(name, i == gap ? "::" : (i && i < gap) || i > after_gap ? ":" : "");
		if (i < gap || i >= after_gap)
			text_add_number(name, __builtin_bswap16(groups[i]), 16, 0);
	}
	TEXT_ADD(name, "]");
}

static void add_address(struct text *name, const struct endpoint *end)
{
	static const uint8_t ipv4_prefix[12] = { [10] = 0xff, [11] = 0xff };
	const uint8_t *v6 = end->v6.sin6_addr.s6_addr;

	if (end->family == AF_INET)
		add_ipv4(name, (const uint8_t *)&end->v4.sin_addr);
	else if (memcmp(v6, ipv4_prefix, sizeof ipv4_prefix) == 0)
		add_ipv4(name, v6 + sizeof ipv4_prefix);
	else
		add_ipv6(name, end->v6.sin6_addr.s6_addr16);
	TEXT_ADD(name, ":");
	text_add_number(name, port_of(end), 10, 0);
}

static void name_internet(int fd, bool accepted, const struct endpoint *own, const struct endpoint *peer,
                          struct text *name)
{
	int type = SOCK_STREAM;
	socklen_t size = sizeof type;

	if (!accepted)
		SYS(getsockopt, fd, SOL_SOCKET, SO_TYPE, &type, &size);
	TEXT_ADD(name, type == SOCK_STREAM ? "tcp " : type == SOCK_DGRAM ? "udp " : "ip ");
	/* Where the accept was not seen, the lower port is taken for the service's. */
	bool serves = accepted || !peer->size || (port_of(own) < port_of(peer) && port_of(own) < 32768);

	TEXT_ADD(name, !peer->size ? "at " : serves ? "clients of " : "to ");
	add_address(name, serves ? own : peer);
}

static bool has_path(const struct endpoint *end)
{
	return end->size > offsetof(struct sockaddr_un, sun_path) + 1;
}

static void name_local(const struct endpoint *own, const struct endpoint *peer, struct text *name)
{
	const struct endpoint *end = has_path(peer) ? peer : own;
	const char *path = end->local.sun_path;
	size_t start = !path[0], length = start;

	if (!has_path(end)) {
		TEXT_ADD(name, "unix socket pair");
		return;
	}
	while (length < sizeof end->local.sun_path && path[length])
		length++;
	TEXT_ADD(name, end == peer ? "unix socket to " : "unix clients of ", start ? "@" : "");
	text_add_bytes(name, path + start, length - start);
}

bool socket_name(int fd, bool accepted, struct text *name)
{
	struct endpoint own, peer;

	read_endpoint(SYS_getsockname, fd, &own);
	if (!own.size)
		return false;
	read_endpoint(SYS_getpeername, fd, &peer);
	/* A client may be gone by the first read. */
	peer.size = accepted && own.family != AF_UNIX ? own.size : peer.size;
	name->length = 0;
	if (own.family == AF_INET || own.family == AF_INET6)
		name_internet(fd, accepted, &own, &peer, name);
	else if (own.family == AF_UNIX)
		name_local(&own, &peer, name);
	else
		TEXT_ADD(name, own.family == AF_NETLINK ? "netlink socket" : "socket");
	return true;
}
