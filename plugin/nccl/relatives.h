/* Communicators that were split or shrunk with shared resources have one abort flag in NCCL. */
#ifndef LAMPREY_NCCL_RELATIVES_H
#define LAMPREY_NCCL_RELATIVES_H

#include "plugin/nccl/comm.h"

/* `comm` must have a handle and a team, and keep them during the call. */
bool lamprey_shares_abort_flag(const struct lamprey_comm *comm, ncclComm_t other);

#endif
