#include "tests/support/world_fork.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tools/support/require.h"

enum { MAX_RANKS = 16 };

static struct shared {
    _Atomic int arrivals;
    char data[256];
} * shared;

void world_barrier(void) {
    /* Each increment pairs with the other ranks' loads, and publishes `data`. */
    const int goal = (shared->arrivals++ / world.ranks + 1) * world.ranks;
    while (shared->arrivals < goal)
        lamprey_clock_nap();
}

void world_broadcast(void *data, size_t bytes) {
    if (world.rank == 0)
        memcpy(shared->data, data, bytes);
    world_barrier();
    memcpy(data, shared->data, bytes);
    world_barrier();
}

static pid_t start_rank(int rank, int ranks, void (*body)(void)) {
    fflush(NULL);
    const pid_t child = fork();
    REQUIRE(child >= 0, "cannot fork");
    if (child > 0)
        return child;
    /* Check's handlers would signal the whole process group. */
    signal(SIGALRM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    world = (struct world){.rank = rank, .ranks = ranks};
    body();
    _exit(0);
}

bool world_fork(int ranks, int doomed, void (*body)(void)) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t children[MAX_RANKS] = {0};
    for (int rank = 0; rank < ranks; rank++)
        children[rank] = start_rank(rank, ranks, body);

    bool passed = true;
    for (int left = ranks; left > 0; left--) {
        int status;
        const pid_t child = wait(&status);
        for (int rank = 0; rank < ranks; rank++) {
            if (children[rank] != child)
                continue;
            children[rank] = 0;
            const bool as_planned = rank == doomed ? WIFSIGNALED(status) : status == 0;
            if (passed && !as_planned)
                fprintf(stderr, "rank %d ended with wait status %#x\n", rank, status);
            passed &= as_planned;
        }
        for (int rank = 0; !passed && rank < ranks; rank++)
            if (children[rank] != 0)
                kill(children[rank], SIGKILL);
    }
    munmap(shared, sizeof *shared);
    return passed;
}
