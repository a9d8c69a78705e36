#include "tools/support/world_fork.h"

#include <sched.h>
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

/* Ranks that arrive within this many looks leave a barrier within microseconds of each other. */
enum { LOOKS_BEFORE_NAPPING = 2000 };

static struct shared {
    _Atomic long arrivals;
    char messages[WORLD_MAX_RANKS][WORLD_MESSAGE_BYTES];
} * shared;

void world_barrier(void) {
    /* Each increment pairs with the other ranks' loads, and publishes `messages`. */
    const long goal = (shared->arrivals++ / world.ranks + 1) * world.ranks;
    for (long looks = 0; shared->arrivals < goal; looks++) {
        if (looks < LOOKS_BEFORE_NAPPING)
            sched_yield();
        else
            lamprey_clock_nap();
    }
}

static void exchange(const void *own, size_t bytes, void *all, int senders) {
    REQUIRE(bytes <= WORLD_MESSAGE_BYTES, "a message of %zu bytes is too long", bytes);
    memcpy(shared->messages[world.rank], own, bytes);
    world_barrier();
    for (int rank = 0; rank < senders; rank++)
        memcpy((char *)all + rank * bytes, shared->messages[rank], bytes);
    world_barrier();
}

void world_broadcast(void *data, size_t bytes) {
    exchange(data, bytes, data, 1);
}

void world_gather(const void *own, size_t bytes, void *all) {
    exchange(own, bytes, all, world.ranks);
}

double world_max(double value) {
    double all[WORLD_MAX_RANKS] = {0};
    world_gather(&value, sizeof value, all);
    for (int rank = 0; rank < world.ranks; rank++)
        value = all[rank] > value ? all[rank] : value;
    return value;
}

int world_create_file(void) {
    const int file = memfd_create("lamprey-world", MFD_CLOEXEC);
    REQUIRE(file >= 0 && ftruncate(file, sizeof *shared) == 0, "cannot create shared memory");
    return file;
}

static pid_t start_rank(int rank, int ranks, void (*body)(void)) {
    fflush(NULL);
    const pid_t child = fork();
    REQUIRE(child >= 0, "cannot fork");
    if (child > 0)
        return child;
    /* The parent's handlers are not for a rank. */
    signal(SIGALRM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    world = (struct world){.rank = rank, .ranks = ranks};
    body();
    _exit(0);
}

/* `children` goes by rank, with 0 for those that are not ours. */
static bool await_ranks(pid_t *children, int left, int doomed) {
    bool passed = true;
    while (left > 0) {
        int status;
        const pid_t child = wait(&status);
        passed &= child > 0;
        for (int rank = 0; rank < WORLD_MAX_RANKS; rank++) {
            if (children[rank] != child)
                continue;
            children[rank] = 0;
            left--;
            if (passed && rank != doomed && WIFSIGNALED(status))
                fprintf(stderr, "rank %d ended: %s\n", rank, strsignal(WTERMSIG(status)));
            passed &= rank == doomed ? WIFSIGNALED(status) : status == 0;
        }
        for (int rank = 0; !passed && rank < WORLD_MAX_RANKS; rank++)
            if (children[rank] != 0)
                kill(children[rank], SIGKILL);
    }
    return passed;
}

bool world_fork_share(const struct world_share *share, void (*body)(void)) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, share->file, 0);
    REQUIRE(shared != MAP_FAILED, "cannot map shared memory");
    /* Left ignored by whoever started us, it would leave nothing to wait for. */
    signal(SIGCHLD, SIG_DFL);
    pid_t children[WORLD_MAX_RANKS] = {0};
    for (int rank = share->first; rank < share->first + share->count; rank++)
        children[rank] = start_rank(rank, share->ranks, body);
    const bool passed = await_ranks(children, share->count, share->doomed);
    munmap(shared, sizeof *shared);
    return passed;
}

bool world_fork(int ranks, int doomed, void (*body)(void)) {
    const struct world_share share = {world_create_file(), ranks, 0, ranks, doomed};
    const bool passed = world_fork_share(&share, body);
    close(share.file);
    return passed;
}
