/* A copy of all that the statistics say about a communicator. */
#ifndef LAMPREY_NCCL_SUMMARY_H
#define LAMPREY_NCCL_SUMMARY_H

#include "plugin/nccl/comm.h"

struct lamprey_counts {
    uint64_t issued[LAMPREY_TALLY_CELLS];
    uint64_t captured[LAMPREY_TALLY_CELLS]; /* of those, the ones whose replays are counted */
    uint64_t replayed[LAMPREY_TALLY_CELLS];
};

struct lamprey_summary {
    uint64_t id;
    int rank; /* -1 if no call has reached us */
    int ranks;
    bool has_ended;
    bool counts_replays;
    struct lamprey_limits limits;
    struct lamprey_reason why_none; /* why no call was fast; empty if one was, or for no reason */
    struct lamprey_counts counts;
};

/* Safe from any thread, and never waits. */
void lamprey_summary_take(struct lamprey_comm *comm, struct lamprey_summary *summary);

void lamprey_summary_add(struct lamprey_counts *sum, const struct lamprey_counts *part);

/* Of the fast cells, or of the others. */
uint64_t lamprey_summary_total(const uint64_t cells[LAMPREY_TALLY_CELLS], bool fast);

#endif
