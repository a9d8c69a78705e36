/*
 * NCCL's abort flag ends the waits of every communicator that shares it, and NCCL then waits for
 * their streams, which our kernels may hold up. An abort raises it for good. A revoke and a shrink
 * with abort lower it again, and a communicator that had nothing to give up goes on working.
 */
#ifndef LAMPREY_NCCL_INTERRUPTION_H
#define LAMPREY_NCCL_INTERRUPTION_H

#include <nccl.h>

/* All three are about `handle` and its relatives, and accept NULL. */

/* From now on their kernels give up any long wait, as NCCL's do. */
void lamprey_interruption_for_good(ncclComm_t handle);

/* Around NCCL's call. The end waits for their work, and stops those that gave any up. */
void lamprey_interruption_begin(ncclComm_t handle);
void lamprey_interruption_end(ncclComm_t handle);

#endif
