/*
 * The GPU memory that ranks share. Each allocation is passed as a file descriptor and counted by
 * the driver, so a peer's exit cannot take memory from under a kernel. The team's context must be
 * current for all of these.
 */
#ifndef LAMPREY_CORE_SCRATCH_H
#define LAMPREY_CORE_SCRATCH_H

#include "plugin/core/meeting.h"
#include "plugin/core/plan.h"

/* Starts zeroed but for `device`, and needs lamprey_scratch_release whatever becomes of it. */
struct lamprey_scratch {
    CUdevice device;
    CUdeviceptr by_seat[LAMPREY_MAX_RANKS]; /* 0 until first mapped, and then never changed */
    bool is_mapped[LAMPREY_MAX_RANKS];
    size_t bytes; /* 0 until reserved */
};

/* What the plan takes of the device's memory. It needs no context. */
CUresult lamprey_scratch_size(CUdevice device, const struct lamprey_plan *plan, size_t *bytes);

/* Counts the plan's memory as this process's until the release, unless that would pass `cap`. */
bool lamprey_scratch_reserve(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                             uint64_t cap, struct lamprey_reason *why);

/* Allocates and maps this rank's scratch, and initialises it on `stream`. Close *file after use. */
CUresult lamprey_scratch_create(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                                CUstream stream, int seat, int *file);

/* Maps a peer's scratch, after this rank's own. */
CUresult lamprey_scratch_import(struct lamprey_scratch *scratch, int seat, int file);

/* Both of those for every seat, with the files passed through `meeting`. */
bool lamprey_scratch_share(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                           CUstream stream, struct lamprey_meeting *meeting,
                           struct lamprey_reason *why);

/* Lets go of the memory, and keeps the addresses. */
void lamprey_scratch_unmap(struct lamprey_scratch *scratch);
void lamprey_scratch_release(struct lamprey_scratch *scratch);

#endif
