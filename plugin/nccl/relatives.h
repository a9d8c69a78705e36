/*
 * Communicators that were split or shrunk with shared resources have one abort flag, so stopping
 * one stops the kernels of all. Ours must stop too, or the abort would wait for them.
 */
#ifndef LAMPREY_NCCL_RELATIVES_H
#define LAMPREY_NCCL_RELATIVES_H

#include <nccl.h>

/* Stops those that have work under way. Accepts NULL. */
void lamprey_relatives_stop(ncclComm_t handle);

#endif
