/* The process's communicators, and which of NCCL's handles is which. Safe from any thread. */
#ifndef LAMPREY_NCCL_REGISTRY_H
#define LAMPREY_NCCL_REGISTRY_H

#include "plugin/nccl/comm.h"

/* Takes over the caller's reference. NULL records that a communicator has no entry. */
void lamprey_registry_add(struct lamprey_comm *comm);
/* Hands that reference back. */
void lamprey_registry_remove(struct lamprey_comm *comm);

/* A new reference, or NULL for a handle that is null or not ready. */
struct lamprey_comm *lamprey_registry_find(ncclComm_t handle);

/* How much of the memory at a bound handle is known to be NCCL's communicator. */
size_t lamprey_registry_known_bytes(const struct lamprey_comm *comm);

bool lamprey_registry_is_empty(void);

/* While a communicator is being visited, neither its team nor its handle is freed. */
typedef void lamprey_visitor(struct lamprey_comm *comm, void *context);
void lamprey_registry_visit(lamprey_visitor *visit, void *context);

/* Skipped if the registry is being changed, as it may have been at a fork. */
void lamprey_registry_try_visit(lamprey_visitor *visit, void *context);

#endif
