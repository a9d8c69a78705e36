/* Our state for one rank of one NCCL communicator. */
#ifndef LAMPREY_NCCL_COMM_H
#define LAMPREY_NCCL_COMM_H

#include <pthread.h>
#include <sys/types.h>

#include "plugin/core/team.h"
#include "plugin/nccl/chain.h"
#include "plugin/nccl/tally.h"

enum lamprey_stage {
    LAMPREY_SILENT,    /* no eligible call has reached us */
    LAMPREY_ANNOUNCED, /* the peers know that our calls do */
    LAMPREY_WAITED,    /* we have given the peers their time to say the same */
    LAMPREY_ACTIVE,    /* the ranks are assigned */
    LAMPREY_REFUSED,
};

/* See chore.h. */
enum lamprey_chore { LAMPREY_NO_CHORE, LAMPREY_DRAIN, LAMPREY_SUSPEND, LAMPREY_RESUME };

struct lamprey_comm {
    /* Fixed once tuner init has returned. */
    uint64_t id;
    int ranks;
    int device; /* -1 when unknown */
    void **context_slot;
    nccl_abi_logger logger;
    struct lamprey_chain *chain;
    pid_t process;
    int cohorts; /* only callers of an earlier cohort are served; see intercept.h */
    /* NULL without a team. It outlives the team, so that a poll needs no lock. */
    struct lamprey_board *board;
    int seat;
    bool is_checked;
    bool is_deterministic;
    bool is_required; /* LAMPREY_REQUIRE applies, with or without a team */
    bool has_fp8;
    struct lamprey_limits limits;
    struct lamprey_reason why_off;         /* valid only without a board */
    struct lamprey_replay_counts *replays; /* a reference, or NULL */
    bool prints_stats;

    /* Under the registry's lock. `handle` and `rank` are set once, by the first call we see. */
    struct lamprey_comm *next;
    ncclComm_t handle;
    _Atomic int rank; /* its store pairs with the load in lamprey_summary_take, without that lock */

    _Atomic int references;
    const char *_Atomic why_unserved;    /* the first reason that turned up after set-up */
    _Atomic uint64_t connected_peers[2]; /* sent to and received from; a bit for peer % 64 */
    _Atomic bool stopped;                /* aborted or revoked: NCCL answers from here on */
    _Atomic bool in_progress; /* the team's batch stays open until NCCL's thread has launched */
    _Atomic bool has_delegated;
    _Atomic bool is_finalized;
    _Atomic bool has_logged_failure;
    _Atomic(ncclComm_t) interrupted_by;      /* see interruption.h */
    _Atomic bool is_suspended;               /* for good, if a resume has failed */
    _Atomic enum lamprey_chore polled_chore; /* due when NCCL's thread has finished */

    /* Guards the rest. It is never held during a call that NCCL could block in. */
    pthread_mutex_t lock;
    struct lamprey_team *team; /* NULL when off, and once NCCL has freed the communicator */
    enum lamprey_stage stage;
    uint64_t eligible_calls;

    /* Owned by the thread whose open group has a call on this communicator. */
    struct lamprey_membership {
        bool joined;
        bool has_fast;
        bool has_delegated;
        size_t calls;
        CUcontext context;
        uint64_t eligible_calls_before;
        struct lamprey_comm *next;
    } group;
    enum lamprey_chore deferred_chore;
    struct lamprey_comm *next_with_chore;

    _Atomic uint64_t issued[LAMPREY_TALLY_CELLS]; /* all-reduces, as enqueued or captured */
};

/* Whether the team's first call waits for every rank, so that none goes to NCCL. */
static inline bool lamprey_comm_insists(const struct lamprey_comm *comm) {
    return comm->board != NULL && (comm->is_deterministic || comm->is_required);
}

/* With one reference, or NULL. */
struct lamprey_comm *lamprey_comm_create(void);

void lamprey_comm_retain(struct lamprey_comm *comm);
/* Accepts NULL. */
void lamprey_comm_release(struct lamprey_comm *comm);

/* Takes the lock and returns the team, or returns NULL without it. */
struct lamprey_team *lamprey_comm_lock_team(struct lamprey_comm *comm);
void lamprey_comm_unlock(struct lamprey_comm *comm);

/* Ends our kernels' waits without taking the lock, which a blocked launch may hold. */
void lamprey_comm_stop(struct lamprey_comm *comm);

/* Waits for the team's work and frees the team. */
void lamprey_comm_close(struct lamprey_comm *comm);

/* Closes a batch left open for NCCL's thread if that has launched. False while it has not. */
bool lamprey_comm_settle(struct lamprey_comm *comm);

/* Waits for NCCL's thread to finish a non-blocking call, and returns its outcome. */
ncclResult_t lamprey_comm_await_nccl(struct lamprey_comm *comm);

/* Closes the team's batch, or leaves that to lamprey_comm_settle if NCCL has yet to launch. */
CUresult lamprey_comm_finish_batch(struct lamprey_comm *comm, bool nccl_in_progress);

#endif
