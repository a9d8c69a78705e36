/* A world of processes on one machine, which meet in shared memory. */
#ifndef LAMPREY_TOOLS_WORLD_FORK_H
#define LAMPREY_TOOLS_WORLD_FORK_H

#include "tools/support/world.h"

enum { WORLD_MAX_RANKS = 16, WORLD_MESSAGE_BYTES = 256 };

/* An empty file for a world to meet in. It can serve one world after another while all pass. */
int world_create_file(void);

/* The ranks that this process starts. Other processes with the same file start the rest. */
struct world_share {
    int file;
    int ranks;
    int first;
    int count;
    int doomed; /* a rank that must die by a signal, or -1 */
};

/*
 * Runs `body` in a child for each rank, and tells whether all returned from it. A failure ends the
 * other children, and so does a signal that interrupts the wait.
 */
bool world_fork_share(const struct world_share *share, void (*body)(void));

/* The same for a whole world. */
bool world_fork(int ranks, int doomed, void (*body)(void));

double world_max(double value);

#endif
