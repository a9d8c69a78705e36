#include "plugin/core/meeting.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/channel.h"
#include "plugin/core/clock.h"

/* The host's first message, sent with the board's file. The magic changes with the protocol. */
struct welcome {
    uint32_t magic;
    int32_t seat;
};
enum { WELCOME_MAGIC = 0x4c4d5002 };

static void hang_up(struct lamprey_meeting *meeting) {
    for (int seat = 0; seat < LAMPREY_MAX_RANKS; seat++) {
        if (meeting->sockets[seat] >= 0)
            lamprey_channel_close(meeting->sockets[seat]);
        meeting->sockets[seat] = -1;
    }
}

static bool refuse_absent(const struct lamprey_meeting *meeting, struct lamprey_reason *why) {
    return lamprey_refuse(why,
                          "not every rank came to set-up within %" PRId64 " ms; all need the "
                          "plugin enabled, and one host, user and network namespace",
                          meeting->timeout_ms);
}

static bool refuse_system(struct lamprey_reason *why, const char *action) {
    char buffer[64];
    return lamprey_refuse(why, "%s failed: %s", action, strerror_r(errno, buffer, sizeof buffer));
}

static bool refuse_lost(struct lamprey_reason *why) {
    return lamprey_refuse(why, "a rank left or stopped answering during set-up");
}

/* Whether the last failure lay with a message that came, and not with one that did not. */
static bool was_unusable(void) {
    return errno == EBADMSG || errno == EMFILE;
}

static bool refuse_unusable(struct lamprey_reason *why) {
    return errno == EMFILE ? refuse_system(why, "taking a rank's files")
                           : lamprey_refuse(why, "a rank sent a malformed message during set-up; "
                                                 "all need the same Lamprey build");
}

static bool admit_guests(struct lamprey_meeting *meeting, int listener, int64_t deadline,
                         struct lamprey_reason *why) {
    for (int seat = 1; seat < meeting->seats; seat++) {
        meeting->sockets[seat] = lamprey_channel_accept(listener, deadline);
        if (meeting->sockets[seat] < 0)
            return errno == ETIMEDOUT ? refuse_absent(meeting, why)
                                      : refuse_system(why, "accepting a rank");
    }
    return true;
}

static bool welcome_guests(struct lamprey_meeting *meeting, struct lamprey_reason *why) {
    const int file = lamprey_board_create_file();
    if (file < 0)
        return refuse_system(why, "creating shared memory");
    meeting->board = lamprey_board_map(file);
    bool welcomed = meeting->board != NULL || refuse_system(why, "mapping shared memory");
    for (int seat = 1; welcomed && seat < meeting->seats; seat++) {
        const struct welcome welcome = {WELCOME_MAGIC, seat};
        welcomed =
            lamprey_channel_send(meeting->sockets[seat], &welcome, sizeof welcome, &file, 1) ||
            refuse_lost(why);
    }
    close(file);
    return welcomed;
}

static bool await_welcome(struct lamprey_meeting *meeting, int64_t deadline,
                          struct lamprey_reason *why) {
    struct welcome welcome;
    int file;
    if (!lamprey_channel_receive(meeting->sockets[0], deadline, &welcome, sizeof welcome, &file, 1))
        return was_unusable() ? refuse_unusable(why) : refuse_absent(meeting, why);
    if (welcome.magic == WELCOME_MAGIC && welcome.seat > 0 && welcome.seat < meeting->seats) {
        meeting->seat = welcome.seat;
        meeting->board = lamprey_board_map(file);
    }
    close(file);
    return meeting->board != NULL || lamprey_refuse(why, "the ranks run different Lamprey builds");
}

static bool host_or_join(struct lamprey_meeting *meeting, const char *name,
                         struct lamprey_reason *why) {
    const int64_t deadline = lamprey_clock_ms() + meeting->timeout_ms;
    do {
        const int listener = lamprey_channel_listen(name);
        if (listener >= 0) {
            const bool admitted = admit_guests(meeting, listener, deadline, why);
            /* Free the name before anybody moves on: the next team may have the same key. */
            lamprey_channel_close(listener);
            return admitted && welcome_guests(meeting, why);
        }
        if (errno != EADDRINUSE)
            return refuse_system(why, "opening the rendezvous socket");

        meeting->sockets[0] = lamprey_channel_connect(name);
        if (meeting->sockets[0] >= 0)
            return await_welcome(meeting, deadline, why);
        if (errno == EACCES)
            return lamprey_refuse(why, "another user holds the rendezvous socket");
        /* The host has the name but does not listen yet, or has just given up. */
        lamprey_clock_nap();
    } while (lamprey_clock_ms() < deadline);
    return refuse_absent(meeting, why);
}

bool lamprey_meeting_open(uint64_t key, int seats, int64_t timeout_ms,
                          struct lamprey_meeting *meeting, struct lamprey_reason *why) {
    *meeting = (struct lamprey_meeting){.seats = seats, .timeout_ms = timeout_ms};
    for (int seat = 0; seat < LAMPREY_MAX_RANKS; seat++)
        meeting->sockets[seat] = -1;

    char name[64];
    snprintf(name, sizeof name, "lamprey/%u/%016" PRIx64 "/%d", geteuid(), key, seats);
    if (host_or_join(meeting, name, why))
        return true;
    hang_up(meeting);
    lamprey_board_unmap(meeting->board);
    meeting->board = NULL;
    return false;
}

/* One round through the host: `bytes` of data from each seat, and a file if `files` is set. */
struct round {
    const void *own;
    size_t bytes;
    char *all;
    int own_file;
    int *files;
};

static bool relay(const struct lamprey_meeting *meeting, const struct round *round,
                  int64_t deadline) {
    const int files_each = round->files != NULL;
    memcpy(round->all, round->own, round->bytes);
    if (files_each) {
        round->files[0] = fcntl(round->own_file, F_DUPFD_CLOEXEC, 0);
        if (round->files[0] < 0)
            return false;
    }
    int heard = 1;
    while (heard < meeting->seats &&
           lamprey_channel_receive(meeting->sockets[heard], deadline,
                                   round->all + heard * round->bytes, round->bytes,
                                   files_each ? &round->files[heard] : NULL, files_each))
        heard++;

    bool relayed = heard == meeting->seats;
    for (int seat = 1; relayed && seat < meeting->seats; seat++)
        relayed = lamprey_channel_send(meeting->sockets[seat], round->all, round->bytes * heard,
                                       round->files, files_each * heard);
    for (int seat = 0; !relayed && files_each && seat < heard; seat++)
        close(round->files[seat]);
    return relayed;
}

static bool contribute(const struct lamprey_meeting *meeting, const struct round *round,
                       int64_t deadline) {
    const int host = meeting->sockets[0];
    const int files_each = round->files != NULL;
    return lamprey_channel_send(host, round->own, round->bytes, &round->own_file, files_each) &&
           lamprey_channel_receive(host, deadline, round->all, round->bytes * meeting->seats,
                                   round->files, files_each * meeting->seats);
}

static bool run_round(const struct lamprey_meeting *meeting, const struct round *round,
                      struct lamprey_reason *why) {
    const int64_t deadline = lamprey_clock_ms() + meeting->timeout_ms;
    if (meeting->seat == 0 ? relay(meeting, round, deadline) : contribute(meeting, round, deadline))
        return true;
    return was_unusable() ? refuse_unusable(why) : refuse_lost(why);
}

bool lamprey_meeting_gather(struct lamprey_meeting *meeting, const void *own, size_t bytes,
                            void *all, struct lamprey_reason *why) {
    return run_round(meeting, &(struct round){.own = own, .bytes = bytes, .all = all}, why);
}

bool lamprey_meeting_gather_files(struct lamprey_meeting *meeting, int own, int *all,
                                  struct lamprey_reason *why) {
    char tokens[LAMPREY_MAX_RANKS];
    return run_round(meeting, &(struct round){"", 1, tokens, own, all}, why);
}

bool lamprey_meeting_barrier(struct lamprey_meeting *meeting, struct lamprey_reason *why) {
    char tokens[LAMPREY_MAX_RANKS];
    return lamprey_meeting_gather(meeting, "", 1, tokens, why);
}

bool lamprey_meeting_conclude(struct lamprey_meeting *meeting, bool ready,
                              struct lamprey_reason *why) {
    if (ready) {
        lamprey_board_vote(meeting->board);
        /* This only waits for the other votes. The board decides, whatever becomes of it. */
        lamprey_meeting_barrier(meeting, why);
    }
    /* A veto is on the board before the hang-up that sends the others to read it. */
    const bool on = lamprey_board_settle(meeting->board, meeting->seat, meeting->seats, why);
    hang_up(meeting);
    return on;
}
