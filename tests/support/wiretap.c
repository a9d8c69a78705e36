#include "tests/support/wiretap.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/support/require.h"

#define IN_PLACE_OF(name) __asm__(#name) __attribute__((visibility("default")))

enum { LARGEST_MESSAGE_BYTES = 64 << 10 };

struct wiretap wiretap;

int tapped_bind(int socket, const struct sockaddr_un *address, socklen_t length) IN_PLACE_OF(bind);
ssize_t tapped_sendmsg(int socket, const struct msghdr *message, int flags) IN_PLACE_OF(sendmsg);

int tapped_bind(int socket, const struct sockaddr_un *address, socklen_t length) {
    REQUIRE(address->sun_family == AF_UNIX && address->sun_path[0] == '\0',
            "a socket has a name that is not abstract");
    if (wiretap.before_bind != NULL)
        wiretap.before_bind();
    if (syscall(SYS_bind, socket, address, length) != 0)
        return -1;
    char name[sizeof address->sun_path];
    snprintf(name, sizeof name, "%.*s", (int)(length - offsetof(struct sockaddr_un, sun_path) - 1),
             address->sun_path + 1);
    if (wiretap.after_bind != NULL)
        wiretap.after_bind(name);
    return 0;
}

static size_t flatten(const struct msghdr *message, unsigned char *data) {
    size_t bytes = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++) {
        const struct iovec *piece = &message->msg_iov[i];
        REQUIRE(bytes + piece->iov_len < LARGEST_MESSAGE_BYTES, "a message is too long to tap");
        memcpy(data + bytes, piece->iov_base, piece->iov_len);
        bytes += piece->iov_len;
    }
    return bytes;
}

ssize_t tapped_sendmsg(int socket, const struct msghdr *message, int flags) {
    const enum wiretap_damage damage =
        wiretap.before_send != NULL ? wiretap.before_send() : WIRETAP_INTACT;
    unsigned char data[LARGEST_MESSAGE_BYTES] = {0};
    const size_t bytes = flatten(message, data);
    for (size_t i = 0; damage == WIRETAP_GARBLED && i < bytes; i++)
        data[i] ^= 0x5a;

    struct msghdr sent = *message;
    sent.msg_iov =
        &(struct iovec){data, bytes - (damage == WIRETAP_SHORT) + (damage == WIRETAP_OVERSIZED)};
    sent.msg_iovlen = 1;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } stray = {.bytes = {0}};
    if (damage == WIRETAP_WRONG_FILES) {
        stray.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&stray.header), &(int){STDERR_FILENO}, sizeof(int));
        sent.msg_control = &stray;
        sent.msg_controllen = message->msg_controllen == 0 ? sizeof stray : 0;
    }
    /* The sender must not notice, or it would be the one to give up. */
    return syscall(SYS_sendmsg, socket, &sent, flags) < 0 ? -1 : (ssize_t)bytes;
}
