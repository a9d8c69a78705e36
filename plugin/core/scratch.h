/*
 * The GPU memory that ranks share. Each allocation is passed as a file descriptor and counted by
 * the driver, so a peer's exit cannot take memory from under a kernel. The team's context must be
 * current for all of these.
 */
#ifndef LAMPREY_CORE_SCRATCH_H
#define LAMPREY_CORE_SCRATCH_H

#include "plugin/core/meeting.h"
#include "plugin/core/plan.h"

struct lamprey_scratch {
    CUdeviceptr by_seat[LAMPREY_MAX_RANKS]; /* 0 where not mapped */
    size_t bytes;
};

/*
 * Allocates this rank's scratch, initialises it on `stream`, and maps every seat's. `scratch`
 * starts zeroed, and needs lamprey_scratch_release whatever the outcome.
 */
bool lamprey_scratch_share(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                           CUdevice device, CUstream stream, struct lamprey_meeting *meeting,
                           struct lamprey_reason *why);

void lamprey_scratch_release(struct lamprey_scratch *scratch);

#endif
