/*
 * Having the plugin is not the same as having one's calls reach it. The ranks therefore stay on
 * NCCL until each has seen an eligible call, and then all switch at the same one. The functions
 * take comm->lock; call them in this order for each eligible call.
 */
#ifndef LAMPREY_NCCL_ACTIVATION_H
#define LAMPREY_NCCL_ACTIVATION_H

#include "plugin/nccl/comm.h"

void lamprey_activation_announce(struct lamprey_comm *comm);

/*
 * Numbers the call, and tells whether it is ours. With `may_wait`, the first call gives the peers a
 * moment to announce themselves, so every rank that this thread drives must have done so.
 */
bool lamprey_activation_claim(struct lamprey_comm *comm, bool may_wait);

/* Instead of that if `comm` insists: the call is ours, or fails. The first waits for all ranks. */
ncclResult_t lamprey_activation_insist(struct lamprey_comm *comm);

/* Whether that would not wait, after giving the peers a moment. */
bool lamprey_activation_has_all(struct lamprey_comm *comm);

#endif
