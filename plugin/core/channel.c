#include "plugin/core/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "kernels/args.h"
#include "plugin/core/clock.h"
#include "plugin/core/hash.h"

enum { BACKLOG = 2 * LAMPREY_MAX_RANKS };

union file_buffer {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(LAMPREY_MAX_RANKS * sizeof(int))];
};

static int fail_and_close(int socket, int error) {
    close(socket);
    errno = error;
    return -1;
}

static int open_socket(const char *name, bool listening) {
    /* The leading zero byte makes the name abstract. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t name_length = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, name_length);
    const socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name_length);

    const int result = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (result < 0)
        return -1;
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    const bool opened = listening
                            ? bind(result, generic, length) == 0 && listen(result, BACKLOG) == 0
                            : connect(result, generic, length) == 0;
    return opened ? result : fail_and_close(result, errno);
}

static bool is_same_user(int socket) {
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid();
}

static bool await_input(int socket, int64_t deadline) {
    for (;;) {
        const int64_t left = deadline - lamprey_clock_ms();
        struct pollfd request = {.fd = socket, .events = POLLIN};
        const int ready = poll(&request, 1, left > 0 ? (int)left : 0);
        if (ready == 0)
            errno = ETIMEDOUT;
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
}

int lamprey_channel_listen(const char *name) {
    return open_socket(name, true);
}

int lamprey_channel_connect(const char *name) {
    const int socket = open_socket(name, false);
    return socket < 0 || is_same_user(socket) ? socket : fail_and_close(socket, EACCES);
}

int lamprey_channel_accept(int listener, int64_t deadline) {
    do {
        if (!await_input(listener, deadline))
            return -1;
        const int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (socket >= 0 && is_same_user(socket))
            return socket;
        if (socket >= 0)
            close(socket);
        else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
            return -1;
    } while (lamprey_clock_ms() < deadline);
    errno = ETIMEDOUT;
    return -1;
}

bool lamprey_channel_send(int socket, const void *data, size_t bytes, const int *files,
                          int file_count) {
    uint64_t checksum = lamprey_hash(LAMPREY_HASH_SEED, data, bytes);
    struct iovec pieces[] = {{&checksum, sizeof checksum}, {(void *)data, bytes}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 2};
    union file_buffer buffer = {.bytes = {0}};
    if (file_count > 0) {
        const size_t file_bytes = (size_t)file_count * sizeof *files;
        message.msg_control = &buffer;
        message.msg_controllen = CMSG_SPACE(file_bytes);
        buffer.header.cmsg_level = SOL_SOCKET;
        buffer.header.cmsg_type = SCM_RIGHTS;
        buffer.header.cmsg_len = CMSG_LEN(file_bytes);
        memcpy(CMSG_DATA(&buffer.header), files, file_bytes);
    }
    /* One small message is in flight at a time, so there is always room. */
    return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)(sizeof checksum + bytes);
}

bool lamprey_channel_receive(int socket, int64_t deadline, void *data, size_t bytes, int *files,
                             int file_count) {
    uint64_t checksum;
    struct iovec pieces[] = {{&checksum, sizeof checksum}, {data, bytes}};
    union file_buffer buffer;
    struct msghdr message = {.msg_iov = pieces,
                             .msg_iovlen = 2,
                             .msg_control = &buffer,
                             .msg_controllen = sizeof buffer};
    if (!await_input(socket, deadline))
        return false;
    const ssize_t received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (received < 0)
        return false;

    int arrived[LAMPREY_MAX_RANKS];
    int arrived_count = 0;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header != NULL && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        arrived_count = (int)((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
        memcpy(arrived, CMSG_DATA(header), (size_t)arrived_count * sizeof(int));
    }
    const bool is_intact = received == (ssize_t)(sizeof checksum + bytes) &&
                           (message.msg_flags & MSG_TRUNC) == 0 &&
                           checksum == lamprey_hash(LAMPREY_HASH_SEED, data, bytes);
    const bool lost_files = (message.msg_flags & MSG_CTRUNC) != 0;
    const bool expected = is_intact && arrived_count == file_count && !lost_files;
    for (int i = 0; i < arrived_count; i++) {
        if (expected)
            files[i] = arrived[i];
        else
            close(arrived[i]);
    }
    if (received == 0)
        errno = ECONNRESET;
    else if (!expected)
        errno = is_intact && lost_files && arrived_count < file_count ? EMFILE : EBADMSG;
    return expected;
}

void lamprey_channel_close(int socket) {
    shutdown(socket, SHUT_RDWR);
    close(socket);
}
