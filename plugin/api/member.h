/* What lies behind a lamprey_team_t: one rank, and the core's team if it is accelerated. */
#ifndef LAMPREY_API_MEMBER_H
#define LAMPREY_API_MEMBER_H

#include "plugin/api/status.h"
#include "plugin/core/team.h"

enum lamprey_counter {
    LAMPREY_COUNT_FAST,
    LAMPREY_COUNT_ZERO_COPY,
    LAMPREY_COUNT_FALLBACK,
    LAMPREY_COUNT_NOT_SERVED,
    LAMPREY_COUNTERS
};

struct lamprey_member {
    /* Fixed once it is made. */
    struct lamprey_team *team;
    struct lamprey_reason why_off;
    CUcontext context;
    char *buffer; /* the team's, or else an allocation of our own */
    size_t buffer_bytes;
    int rank;
    int ranks;
    CUdevice retained; /* whose primary context we hold, or -1 */
    bool is_checked;
    bool is_deterministic;

    _Atomic bool is_aborted;
    _Atomic uint64_t counts[LAMPREY_COUNTERS];

    /* Guards the fallback and the team's calls. */
    pthread_mutex_t lock;
    lamprey_fallback_t fallback;
    void *fallback_context;
};

/* Zeroed but for its lock and `retained`; or NULL. */
struct lamprey_member *lamprey_member_make(void);

/* Refuses NULL, and a call from within the member's own fallback. */
lamprey_status_t lamprey_member_lock(struct lamprey_member *member);
void lamprey_member_unlock(struct lamprey_member *member);

#endif
