/*
 * Messages and file descriptors between processes of one user, over abstract Unix sockets, which
 * leave nothing in the file system. Deadlines are in lamprey_clock_ms time.
 */
#ifndef LAMPREY_CORE_CHANNEL_H
#define LAMPREY_CORE_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These three return a socket, or -1 with errno set. */

/* EADDRINUSE when somebody else has the name. */
int lamprey_channel_listen(const char *name);
/* EACCES when another user listens. */
int lamprey_channel_connect(const char *name);
/* Passes over other users' connections. */
int lamprey_channel_accept(int listener, int64_t deadline);

/* At most LAMPREY_MAX_RANKS files go with a message. */
bool lamprey_channel_send(int socket, const void *data, size_t bytes, const int *files,
                          int file_count);

/*
 * Fails, keeping no file, unless the next message is intact and has exactly this size and this many
 * files. errno is EBADMSG for any other message, and EMFILE if there was no room for its files.
 */
bool lamprey_channel_receive(int socket, int64_t deadline, void *data, size_t bytes, int *files,
                             int file_count);

/* The other end sees the close even if a forked child still holds the socket. */
void lamprey_channel_close(int socket);

#endif
