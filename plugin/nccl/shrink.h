/*
 * NCCL gives all shrinks of one parent the same id, and two that run at once would meet. The
 * wrapper leaves a note of who was excluded, for the tuner init that follows on another thread.
 */
#ifndef LAMPREY_NCCL_SHRINK_H
#define LAMPREY_NCCL_SHRINK_H

#include "plugin/nccl/comm.h"

/* False when out of memory. */
bool lamprey_shrink_leave_note(const struct lamprey_comm *parent, const int *excluded, int count);

/*
 * The oldest note for a new communicator of this device and size, as a key; or 0. Taking the wrong
 * one only makes the ranks miss each other, and stay on NCCL.
 */
uint64_t lamprey_shrink_take_note(int device, int ranks);

#endif
