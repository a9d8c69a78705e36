/*
 * The rendezvous of a team's ranks on one host. Whoever takes the name first is the host, in
 * seat 0, and relays for the others. A rank that fails leaves, which ends everybody's wait.
 */
#ifndef LAMPREY_CORE_MEETING_H
#define LAMPREY_CORE_MEETING_H

#include <stddef.h>

#include "kernels/args.h"
#include "plugin/core/board.h"

struct lamprey_meeting {
    int seat;
    int seats;
    int64_t timeout_ms; /* for each step */
    /* The host has a socket for each guest's seat; a guest has only sockets[0]. */
    int sockets[LAMPREY_MAX_RANKS];
    struct lamprey_board *board;
};

/* Waits for `seats` ranks with the same key. On success the caller must unmap meeting->board. */
bool lamprey_meeting_open(uint64_t key, int seats, int64_t timeout_ms,
                          struct lamprey_meeting *meeting, struct lamprey_reason *why);

/* Gives every rank each seat's `bytes` bytes. It is also a barrier. */
bool lamprey_meeting_gather(struct lamprey_meeting *meeting, const void *own, size_t bytes,
                            void *all, struct lamprey_reason *why);

/* The same for one file from each seat. On success the caller must close all of `all`. */
bool lamprey_meeting_gather_files(struct lamprey_meeting *meeting, int own, int *all,
                                  struct lamprey_reason *why);

bool lamprey_meeting_barrier(struct lamprey_meeting *meeting, struct lamprey_reason *why);

/*
 * Ends the meeting with one verdict for all: true only if every rank was ready. A rank that is not
 * passes its reason in *why; when false, *why is the same on all ranks.
 */
bool lamprey_meeting_conclude(struct lamprey_meeting *meeting, bool ready,
                              struct lamprey_reason *why);

#endif
